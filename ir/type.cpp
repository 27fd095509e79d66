#include "ir/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <stdexcept>

#include "ir/overloaded.hpp"
#include "ir/text.hpp"

namespace pk2cpp::ir {
namespace {

/// A case's fields other than its parts: those that decide its C++ type, and those that do not.
struct Details {
  std::array<int, 2> stored = {};
  std::int64_t remembered = 0;

  bool operator==(const Details&) const = default;
};

std::int64_t packed(const ShortExtents& extents, bool atomic, bool is_list = false) {
  std::int64_t bits = 0;
  for (const std::uint8_t extent : extents) bits = bits * (longest_short_axis + 1) + extent;
  return bits * 4 + (atomic ? 2 : 0) + (is_list ? 1 : 0);
}

template <class Enumeration>
int code(Enumeration enumerator) {
  return static_cast<int>(enumerator);
}

template <class Case>
requires std::is_empty_v<Case> Details details(const Case& /*type*/) { return {}; }
Details details(const TupleType& /*type*/) { return {}; }
Details details(const NumberType& t) {
  return {{code(t.scalar)}, (t.half ? 2 : 0) + (t.weak ? 1 : 0)};
}
Details details(const FixedListType& t) { return {{t.length}, t.is_array}; }
Details details(const ListType& t) { return {{}, t.length.value_or(-1)}; }
Details details(const ViewType& t) {
  return {{t.rank}, packed(t.extents, t.atomic, t.is_list) * 3 + code(t.holding)};
}
Details details(const ArrayType& t) {
  return {{t.rank, code(t.layout)}, packed(t.extents, t.atomic)};
}
Details details(const StructType& t) { return {{code(t.record)}}; }
Details details(const ObjectType& t) { return {{code(t.record)}}; }
Details details(const LocatedType& t) { return {{code(t.scalar)}}; }
Details details(const ExtremaType& t) { return {{code(t.scalar)}}; }
Details details(const RangePolicyType& t) { return {{code(t.space)}}; }
Details details(const MDRangePolicyType& t) { return {{code(t.space), t.rank}}; }
Details details(const TeamPolicyType& t) { return {{code(t.space)}, t.has_vector_length}; }
Details details(const RandomPoolType& t) { return {{t.state_bits}}; }
Details details(const BinOpType& t) { return {{code(t.key), t.dimensions}}; }
Details details(const BinSortType& t) { return details(t.bins); }

Details details_of(const Type& type) {
  return visit([](const auto& t) { return details(t); }, type);
}

/// The parts of `type` where they lie.
std::span<const Type> parts_in(const Type& type) {
  return visit(
      [](const auto& t) -> std::span<const Type> {
        if constexpr (requires { t.items; }) return t.items;
        if constexpr (requires { t.element; }) return {&t.element, 1};
        return {};
      },
      type);
}

/// A copy of `type` after `change`, which takes the cases that it applies to.
template <class Change>
std::optional<Type> changed(const Type& type, const Change& change) {
  return visit(
      [&]<class Case>(const Case& original) -> std::optional<Type> {
        if constexpr (std::is_invocable_v<Change, Case&>) {
          Case copy = original;
          change(copy);
          return copy;
        }
        return std::nullopt;
      },
      type);
}

}  // namespace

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

Type::Type() = default;

template <class Case>
requires std::is_same_v<decltype(Case::kind), const TypeKind> Type::Type(const Case& value)
    : kind_(Case::kind), case_(std::make_shared<const Case>(value)) {}

// Instantiated here alone, which spares every other file the work.
template Type::Type(const NoneType&);
template Type::Type(const NumberType&);
template Type::Type(const TextType&);
template Type::Type(const StringType&);
template Type::Type(const TupleType&);
template Type::Type(const FixedListType&);
template Type::Type(const ListType&);
template Type::Type(const ViewType&);
template Type::Type(const ArrayType&);
template Type::Type(const StructType&);
template Type::Type(const ObjectType&);
template Type::Type(const LocatedType&);
template Type::Type(const ExtremaType&);
template Type::Type(const TeamType&);
template Type::Type(const RangePolicyType&);
template Type::Type(const MDRangePolicyType&);
template Type::Type(const TeamPolicyType&);
template Type::Type(const TimerType&);
template Type::Type(const RandomPoolType&);
template Type::Type(const PhiloxType&);
template Type::Type(const BinOpType&);
template Type::Type(const BinSortType&);

Type Type::number(Scalar scalar, bool weak) { return NumberType{scalar, weak}; }

Type Type::view(Scalar element, int rank) { return ViewType{number(element), rank}; }

Type Type::array(Scalar element, int rank, Layout layout) {
  return ArrayType{number(element), rank, layout};
}

void Type::lacks(const char* what) const {
  throw std::logic_error(fmt::format("the type {} has no {}", to_string(*this), what));
}

bool Type::is(Scalar other) const { return is(TypeKind::Number) && scalar() == other; }

bool Type::is_weak() const {
  return is(TypeKind::Number) && get<NumberType>().weak && !is(Scalar::Bool);
}

bool Type::is_pythons() const { return is(TypeKind::Number) && get<NumberType>().weak; }

bool Type::is_atomic() const {
  if (const auto* view = as<ViewType>()) return view->atomic;
  return is(TypeKind::Array) && get<ArrayType>().atomic;
}

bool Type::is_half() const { return is(TypeKind::Number) && get<NumberType>().half; }

bool Type::is_small_array() const {
  return is(TypeKind::FixedList) && get<FixedListType>().is_array;
}

ShortExtents Type::extents() const {
  if (const auto* view = as<ViewType>()) return view->extents;
  return is(TypeKind::Array) ? get<ArrayType>().extents : ShortExtents{};
}

Type Type::with_extents(const ShortExtents& extents) const {
  return changed(*this, [&](auto& t) -> decltype(void(t.extents)) { t.extents = extents; })
      .value_or(*this);
}

std::vector<int> shape_of(const Type& type) {
  std::vector<int> shape;
  for (const Type* level = &type; level->is(TypeKind::FixedList); level = &level->element())
    shape.push_back(level->get<FixedListType>().length);
  return shape;
}

const Type& innermost_of(const Type& type) {
  return type.is(TypeKind::FixedList) ? innermost_of(type.element()) : type;
}

Type small_array_type(const Type& element, const std::vector<int>& shape) {
  Type type = element;
  for (const int length : shape | std::views::reverse) type = FixedListType{type, length, true};
  return type;
}

Scalar Type::scalar() const {
  if (const auto* number = as<NumberType>()) return number->scalar;
  if (const auto* located = as<LocatedType>()) return located->scalar;
  if (const auto* extrema = as<ExtremaType>()) return extrema->scalar;
  if (!is(TypeKind::View) && !is(TypeKind::Array)) lacks("scalar");
  return element().get<NumberType>().scalar;
}

int Type::rank() const {
  if (const auto* view = as<ViewType>()) return view->rank;
  if (const auto* array = as<ArrayType>()) return array->rank;
  return get<MDRangePolicyType>().rank;
}

const Type& Type::element() const {
  if (is(TypeKind::Tuple) || parts_in(*this).empty()) lacks("element");
  return parts_in(*this).front();
}

const std::vector<Type>& Type::items() const { return get<TupleType>().items; }

Space Type::space() const {
  if (const auto* range = as<RangePolicyType>()) return range->space;
  if (const auto* range = as<MDRangePolicyType>()) return range->space;
  return get<TeamPolicyType>().space;
}

RecordId Type::record() const {
  return is(TypeKind::Struct) ? get<StructType>().record : get<ObjectType>().record;
}

std::vector<Type> Type::parts() const {
  const std::span<const Type> found = parts_in(*this);
  return {found.begin(), found.end()};
}

Type Type::with_parts(std::vector<Type> parts) const {
  if (is(TypeKind::Tuple)) return TupleType{std::move(parts)};
  return changed(*this, [&](auto& t) -> decltype(void(t.element)) { t.element = parts.at(0); })
      .value_or(*this);
}

Type Type::with_space(Space space) const {
  if (!is_policy()) lacks("space");
  return *changed(*this, [&](auto& t) -> decltype(void(t.space)) { t.space = space; });
}

Type Type::with_atomic(bool atomic) const {
  if (!is(TypeKind::View) && !is(TypeKind::Array)) lacks("elements to update");
  return *changed(*this, [&](auto& t) -> decltype(void(t.atomic)) { t.atomic = atomic; });
}

bool Type::operator==(const Type& other) const {
  return kind_ == other.kind_ &&
         (case_ == other.case_ || (details_of(*this) == details_of(other) &&
                                   std::ranges::equal(parts_in(*this), parts_in(other))));
}

bool is_plain_value(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Number:
    case TypeKind::Struct:
    case TypeKind::Located:
    case TypeKind::Extrema: return true;
    case TypeKind::Tuple:
    case TypeKind::FixedList: return std::ranges::all_of(parts_in(type), is_plain_value);
    default: return false;
  }
}

bool same_storage(const Type& a, const Type& b) {
  return a.kind() == b.kind() && details_of(a).stored == details_of(b).stored &&
         std::ranges::equal(parts_in(a), parts_in(b), same_storage);
}

std::string to_string(const Type& type) {
  const std::string parts =
      separated(parts_in(type), ", ", [](const Type& part) { return to_string(part); });
  switch (type.kind()) {
    case TypeKind::None: return "None";
    case TypeKind::Number: {
      const Scalar scalar = type.scalar();
      if (type.is_half()) return "float16";
      if (!type.is_weak() || is_unsigned(scalar)) return std::string(name_of(scalar));
      return is_integer(scalar) ? "int" : (is_float(scalar) ? "float" : "complex");
    }
    case TypeKind::Text:
    case TypeKind::String: return "str";
    case TypeKind::Tuple: return fmt::format("tuple[{}]", parts);
    case TypeKind::FixedList:
      if (type.is_small_array()) {
        return fmt::format(
            "array[{}] of {}", to_string(innermost_of(type)),
            separated(shape_of(type), " x ", [](int length) { return std::to_string(length); }));
      }
      return fmt::format("list[{}] of {}", parts, type.get<FixedListType>().length);
    case TypeKind::List: return fmt::format("list[{}]", parts);
    case TypeKind::View:
    case TypeKind::Array: return fmt::format("View{}D[{}]", type.rank(), parts);
    case TypeKind::Struct:
    case TypeKind::Object: {
      const std::string& name =
          type.is(TypeKind::Struct) ? type.get<StructType>().name : type.get<ObjectType>().name;
      return name.empty() ? "object" : name;
    }
    case TypeKind::Located:
    case TypeKind::Extrema: return fmt::format("Acc[{}]", name_of(type.scalar()));
    case TypeKind::Team: return "TeamMember";
    case TypeKind::RangePolicy: return "RangePolicy";
    case TypeKind::MDRangePolicy: return "MDRangePolicy";
    case TypeKind::TeamPolicy: return "TeamPolicy";
    case TypeKind::Timer: return "Timer";
    case TypeKind::RandomPool: return "random pool";
    case TypeKind::Philox: return "Philox";
    case TypeKind::BinOp: return "BinOp";
    case TypeKind::BinSort: return "BinSort";
  }
  return "";
}

std::string key_of(const Type& type) {
  const Details details = details_of(type);
  return fmt::format("{}.{}.{}.{}({})", static_cast<int>(type.kind()), details.stored[0],
                     details.stored[1], details.remembered, separated(parts_in(type), "", key_of));
}

}  // namespace pk2cpp::ir
