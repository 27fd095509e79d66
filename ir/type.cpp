#include "ir/type.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pk2cpp::ir {

int bit_width(Scalar scalar) {
  constexpr std::array widths = {1, 8, 16, 32, 64, 8, 16, 32, 64, 32, 64, 64, 128};
  return widths[static_cast<std::size_t>(scalar)];
}

std::string_view name_of(Scalar scalar) {
  constexpr std::array names = {"bool",    "int8",      "int16",     "int32",  "int64",
                                "uint8",   "uint16",    "uint32",    "uint64", "float32",
                                "float64", "complex64", "complex128"};
  return names[static_cast<std::size_t>(scalar)];
}

Type Type::number(Scalar scalar, bool weak) {
  Type type{TypeKind::Number, scalar};
  type.weak = weak && scalar != Scalar::Bool;
  return type;
}

Type Type::sequence(TypeKind kind, std::vector<Type> items, int length) {
  Type type{kind};
  type.items = std::move(items);
  type.rank = length;
  return type;
}

bool same_storage(const Type& a, const Type& b) {
  return a.kind == b.kind && a.scalar == b.scalar && a.layout == b.layout && a.space == b.space &&
         a.record == b.record &&
         (a.rank == b.rank || a.is(TypeKind::List) || a.is(TypeKind::TeamPolicy)) &&
         std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), same_storage);
}

std::string to_string(const Type& type) {
  std::string items;
  for (const Type& item : type.items) items += (items.empty() ? "" : ", ") + to_string(item);
  switch (type.kind) {
    case TypeKind::None: return "None";
    case TypeKind::Number:
      if (!type.weak || is_unsigned(type.scalar)) return std::string(name_of(type.scalar));
      return is_integer(type.scalar) ? "int" : (is_float(type.scalar) ? "float" : "complex");
    case TypeKind::Text:
    case TypeKind::String: return "str";
    case TypeKind::Tuple: return fmt::format("tuple[{}]", items);
    case TypeKind::FixedList: return fmt::format("list[{}] of {}", items, type.rank);
    case TypeKind::List: return fmt::format("list[{}]", items);
    case TypeKind::View:
    case TypeKind::Array: return fmt::format("View{}D[{}]", type.rank, name_of(type.scalar));
    case TypeKind::Struct:
    case TypeKind::Object: return "object";
    case TypeKind::Located:
    case TypeKind::Extrema: return fmt::format("Acc[{}]", name_of(type.scalar));
    case TypeKind::Team: return "TeamMember";
    case TypeKind::RangePolicy: return "RangePolicy";
    case TypeKind::MDRangePolicy: return "MDRangePolicy";
    case TypeKind::TeamPolicy: return "TeamPolicy";
    case TypeKind::Timer: return "Timer";
    case TypeKind::RandomPool: return "random pool";
    case TypeKind::BinOp: return "BinOp";
    case TypeKind::BinSort: return "BinSort";
  }
  return "";
}

}  // namespace pk2cpp::ir
