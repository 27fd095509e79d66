// The types of IR values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/space.hpp"

namespace pk2cpp::ir {

enum class Scalar : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

constexpr bool is_signed(Scalar s) { return s >= Scalar::Int8 && s <= Scalar::Int64; }
constexpr bool is_unsigned(Scalar s) { return s >= Scalar::UInt8 && s <= Scalar::UInt64; }
constexpr bool is_integer(Scalar s) { return is_signed(s) || is_unsigned(s); }
constexpr bool is_float(Scalar s) { return s == Scalar::Float32 || s == Scalar::Float64; }
constexpr bool is_complex(Scalar s) { return s >= Scalar::Complex64; }
int bit_width(Scalar scalar);

/// As NumPy spells it: "int32".
std::string_view name_of(Scalar scalar);

enum class Layout : std::uint8_t {
  Right,
  Left,
  Stride,
  Default,  // The one that the program's default space prefers.
};

enum class TypeKind : std::uint8_t {
  None,
  Number,       // `scalar`
  Text,         // A string literal in a kernel.
  String,       // A string on the host.
  Tuple,        // `items`; a value.
  FixedList,    // `rank` values of `items[0]` in a kernel; a value.
  List,         // A host list of `items[0]`, shared by reference. `rank` is its length, or -1.
  View,         // `scalar`, `rank`: a kernel's window on an array, of any layout.
  Array,        // `scalar`, `rank`, `layout`: an array as host code holds it, shared by reference.
  Struct,       // `record`: an object in a kernel; a value.
  Object,       // `record`: an object on the host, shared by reference.
  Located,      // The fields val (`scalar`) and loc (int64).
  Extrema,      // The fields min_val (`scalar`), min_loc (int64), max_val and max_loc.
  Team,         // A member of a team.
  RangePolicy,  // `space`
  MDRangePolicy,  // `space`, `rank`
  TeamPolicy,     // `space`; `rank` is 1 if a vector length was given, else 0.
  Timer,
  RandomPool,  // `rank` is the size of a generator's state in bits: 64 or 1024.
  BinOp,       // `scalar` of the keys; `rank` is the number of binned dimensions: 1 or 3.
  BinSort,     // As BinOp.
};

enum class RecordId : std::uint32_t {};

/// Members that a kind does not mention keep their defaults, so types compare member by member.
struct Type {
  TypeKind kind = TypeKind::None;
  Scalar scalar = Scalar::Bool;
  int rank = 0;
  Layout layout = Layout::Right;
  Space space = Space::Program;
  RecordId record = {};
  std::vector<Type> items = {};

  /// One of Python's own numbers, which in NumPy's promotion takes the other operand's width.
  /// It is stored like any other, so nothing after the frontend needs to know.
  bool weak = false;

  /// A view or array whose elements are updated atomically. This too concerns the frontend alone.
  bool atomic = false;

  static Type number(Scalar scalar, bool weak = false);
  static Type view(Scalar scalar, int rank) { return {TypeKind::View, scalar, rank}; }
  static Type array(Scalar scalar, int rank, Layout layout) {
    return {TypeKind::Array, scalar, rank, layout};
  }
  static Type sequence(TypeKind kind, std::vector<Type> items, int length = 0);

  bool is(TypeKind other) const { return kind == other; }
  bool is(Scalar other) const { return is(TypeKind::Number) && scalar == other; }
  bool is_policy() const { return kind >= TypeKind::RangePolicy && kind <= TypeKind::TeamPolicy; }

  bool operator==(const Type&) const = default;
};

inline Type bool_type() { return Type::number(Scalar::Bool); }
inline Type int_type() { return Type::number(Scalar::Int64, true); }
inline Type float_type() { return Type::number(Scalar::Float64, true); }

/// Whether the two are one C++ type: equal but for `weak`, `atomic` and the length of a List.
bool same_storage(const Type& a, const Type& b);

/// In the user's terms: "int", "View2D[float64]", "tuple[int, float]".
std::string to_string(const Type& type);

}  // namespace pk2cpp::ir
