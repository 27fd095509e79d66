// The types of IR values.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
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

/// The lengths of a view's axes, where code may rely on them. Any other is 0.
using ShortExtents = std::array<std::uint8_t, 8>;
constexpr int longest_short_axis = 64;

constexpr std::uint8_t as_short_extent(std::int64_t length) {
  return length > 0 && length <= longest_short_axis ? static_cast<std::uint8_t>(length) : 0;
}

enum class RecordId : std::uint32_t {};

/// Names the cases of a type, which are defined below in this order.
enum class TypeKind : std::uint8_t {
  None,
  Number,
  Text,
  String,
  Tuple,
  FixedList,
  List,
  View,
  Array,
  Struct,
  Object,
  Located,
  Extrema,
  Team,
  RangePolicy,
  MDRangePolicy,
  TeamPolicy,
  Timer,
  RandomPool,
  Philox,
  BinOp,
  BinSort,
};

/// One of the cases below. Types are immutable, and cheap to copy.
class Type {
 public:
  Type();  // None.

  template <class Case>
  requires std::is_same_v<decltype(Case::kind), const TypeKind> Type(
      const Case& value);  // NOLINT(google-explicit-constructor): every case is a type.

  static Type number(Scalar scalar, bool weak = false);
  static Type view(Scalar element, int rank);
  static Type array(Scalar element, int rank, Layout layout);

  TypeKind kind() const { return kind_; }
  bool is(TypeKind other) const { return kind_ == other; }
  bool is(Scalar other) const;  // Whether it is that Number.
  bool is_policy() const { return kind_ >= TypeKind::RangePolicy && kind_ <= TypeKind::TeamPolicy; }
  bool is_weak() const;     // Whether it is a weak Number, and no boolean.
  bool is_pythons() const;  // Likewise, or Python's own boolean.
  bool is_atomic() const;   // Whether it is an atomic View or Array.
  bool is_half() const;
  bool is_small_array() const;  // Whether it is a FixedList that is NumPy's.

  template <class Case>
  const Case* as() const {
    return is(Case::kind) ? static_cast<const Case*>(case_.get()) : nullptr;
  }

  // Asking a case for what it lacks is a fault of the compiler, and throws std::logic_error.

  template <class Case>
  const Case& get() const {
    if (!is(Case::kind)) lacks("such fields");
    return *as<Case>();
  }
  Scalar scalar() const;        // Of a Number, Located or Extrema, or a View or Array of Numbers.
  int rank() const;             // Of a View, Array or MDRangePolicy.
  const Type& element() const;  // Of a View, Array, FixedList or List.
  const std::vector<Type>& items() const;  // Of a Tuple.
  Space space() const;                     // Of a policy.
  RecordId record() const;                 // Of a Struct or Object.

  /// The types that it is made of: its items, its element, or none.
  std::vector<Type> parts() const;
  Type with_parts(std::vector<Type> parts) const;

  /// The same policy in another space.
  Type with_space(Space space) const;

  /// The same View or Array, with its elements updated atomically or not.
  Type with_atomic(bool atomic) const;
  /// Of a View or Array. Any other type has none.
  ShortExtents extents() const;
  Type with_extents(const ShortExtents& extents) const;

  bool operator==(const Type& other) const;

 private:
  [[noreturn]] void lacks(const char* what) const;

  TypeKind kind_ = TypeKind::None;
  std::shared_ptr<const void> case_;
};

struct NoneType {
  static constexpr TypeKind kind = TypeKind::None;
};

struct NumberType {
  static constexpr TypeKind kind = TypeKind::Number;
  Scalar scalar;

  /// One of Python's own numbers, which in NumPy's promotion takes the other operand's width.
  /// It is stored like any other, so nothing after the frontend needs to know. Of a boolean,
  /// it only decides what `~` does.
  bool weak = false;
  /// A float16: as a value, a Float32 that is rounded after each operation; as the element of a
  /// View, the UInt16 of its bits.
  bool half = false;
};

/// A string literal in a kernel.
struct TextType {
  static constexpr TypeKind kind = TypeKind::Text;
};

/// A string on the host.
struct StringType {
  static constexpr TypeKind kind = TypeKind::String;
};

/// A value.
struct TupleType {
  static constexpr TypeKind kind = TypeKind::Tuple;
  std::vector<Type> items;
};

/// A list or a small array in a kernel; a value.
struct FixedListType {
  static constexpr TypeKind kind = TypeKind::FixedList;
  Type element;
  int length;
  bool is_array = false;  // Of numbers or of such arrays. This concerns the frontend alone.
};

/// A list on the host, shared by reference.
struct ListType {
  static constexpr TypeKind kind = TypeKind::List;
  Type element;
  std::optional<int> length = std::nullopt;  // If it is known, and never changes.
};

/// A kernel's window on an array, of any layout.
struct ViewType {
  static constexpr TypeKind kind = TypeKind::View;
  Type element;  // Any type for which is_plain_value holds.
  int rank;
  bool atomic = false;  // Its elements are updated atomically. This concerns the frontend alone.
  ShortExtents extents = {};  // A launcher checks those of its parameters.
  bool is_list = false;       // The copy of one, which has no arithmetic.
  /// Whether it keeps a local array alive. A Dense one is in row-major order, with no gaps.
  enum class Holding : std::uint8_t { None, Dense, Strided };
  Holding holding = Holding::None;
};

/// An array as host code holds it, shared by reference.
struct ArrayType {
  static constexpr TypeKind kind = TypeKind::Array;
  Type element;
  int rank;
  Layout layout;
  bool atomic = false;
  ShortExtents extents = {};  // As it was made.
};

/// An object in a kernel; a value.
struct StructType {
  static constexpr TypeKind kind = TypeKind::Struct;
  RecordId record;
  std::string name = {};  // Of its class, for messages.
};

/// An object on the host, shared by reference.
struct ObjectType {
  static constexpr TypeKind kind = TypeKind::Object;
  RecordId record;
  std::string name = {};  // Of its class, for messages.
};

/// The fields val and loc, which is an int64.
struct LocatedType {
  static constexpr TypeKind kind = TypeKind::Located;
  Scalar scalar;
};

/// The fields min_val, min_loc, max_val and max_loc.
struct ExtremaType {
  static constexpr TypeKind kind = TypeKind::Extrema;
  Scalar scalar;
};

/// A member of a team.
struct TeamType {
  static constexpr TypeKind kind = TypeKind::Team;
};

struct RangePolicyType {
  static constexpr TypeKind kind = TypeKind::RangePolicy;
  Space space = Space::Chosen;
};

struct MDRangePolicyType {
  static constexpr TypeKind kind = TypeKind::MDRangePolicy;
  int rank;
  Space space = Space::Chosen;
};

struct TeamPolicyType {
  static constexpr TypeKind kind = TypeKind::TeamPolicy;
  bool has_vector_length = false;
  Space space = Space::Chosen;
};

struct TimerType {
  static constexpr TypeKind kind = TypeKind::Timer;
};

struct RandomPoolType {
  static constexpr TypeKind kind = TypeKind::RandomPool;
  int state_bits;  // Of one generator: 64 or 1024.
};

/// A counter-based generator of random numbers; a value.
struct PhiloxType {
  static constexpr TypeKind kind = TypeKind::Philox;
};

struct BinOpType {
  static constexpr TypeKind kind = TypeKind::BinOp;
  Scalar key;
  int dimensions;  // How many are binned: 1 or 3.
};

struct BinSortType {
  static constexpr TypeKind kind = TypeKind::BinSort;
  BinOpType bins;
};

/// Calls `visitor` with the case that `type` is.
template <class Visitor>
decltype(auto) visit(const Visitor& visitor, const Type& type) {
  switch (type.kind()) {
    case TypeKind::None: break;
    case TypeKind::Number: return visitor(*type.as<NumberType>());
    case TypeKind::Text: return visitor(*type.as<TextType>());
    case TypeKind::String: return visitor(*type.as<StringType>());
    case TypeKind::Tuple: return visitor(*type.as<TupleType>());
    case TypeKind::FixedList: return visitor(*type.as<FixedListType>());
    case TypeKind::List: return visitor(*type.as<ListType>());
    case TypeKind::View: return visitor(*type.as<ViewType>());
    case TypeKind::Array: return visitor(*type.as<ArrayType>());
    case TypeKind::Struct: return visitor(*type.as<StructType>());
    case TypeKind::Object: return visitor(*type.as<ObjectType>());
    case TypeKind::Located: return visitor(*type.as<LocatedType>());
    case TypeKind::Extrema: return visitor(*type.as<ExtremaType>());
    case TypeKind::Team: return visitor(*type.as<TeamType>());
    case TypeKind::RangePolicy: return visitor(*type.as<RangePolicyType>());
    case TypeKind::MDRangePolicy: return visitor(*type.as<MDRangePolicyType>());
    case TypeKind::TeamPolicy: return visitor(*type.as<TeamPolicyType>());
    case TypeKind::Timer: return visitor(*type.as<TimerType>());
    case TypeKind::RandomPool: return visitor(*type.as<RandomPoolType>());
    case TypeKind::Philox: return visitor(*type.as<PhiloxType>());
    case TypeKind::BinOp: return visitor(*type.as<BinOpType>());
    case TypeKind::BinSort: return visitor(*type.as<BinSortType>());
  }
  return visitor(NoneType{});
}

inline Type bool_type() { return Type::number(Scalar::Bool, true); }
inline Type int_type() { return Type::number(Scalar::Int64, true); }
inline Type float_type() { return Type::number(Scalar::Float64, true); }

inline Type half_type() { return NumberType{Scalar::Float32, false, true}; }
inline Type half_bits_type() { return NumberType{Scalar::UInt16, false, true}; }

/// The lengths of a FixedList and of those in it, and what the innermost holds.
std::vector<int> shape_of(const Type& type);
const Type& innermost_of(const Type& type);
Type small_array_type(const Type& element, const std::vector<int>& shape);

/// Whether it is a Number, Struct, Located or Extrema, or a Tuple or FixedList of such: what an
/// array may hold.
bool is_plain_value(const Type& type);

/// Whether the two are one C++ type: equal but for what only guides the translation, such as
/// `weak`, `atomic` and the length of a List.
bool same_storage(const Type& a, const Type& b);

/// In the user's terms: "int", "View2D[float64]", "tuple[int, float]".
std::string to_string(const Type& type);

/// A text that only equal types share.
std::string key_of(const Type& type);

}  // namespace pk2cpp::ir
