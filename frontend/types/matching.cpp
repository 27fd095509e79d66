#include "frontend/types/matching.hpp"

#include <algorithm>

#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {

std::optional<Type> annotated_type(const Type& annotation, const Type& actual) {
  if (annotation.is(TypeKind::None) || (annotation == any_object() && actual.is(TypeKind::Struct)))
    return actual;
  if (annotation.is(TypeKind::Struct))
    return annotation == actual ? std::optional(actual) : std::nullopt;
  if (annotation.is(Scalar::Bool) && actual.is(Scalar::Bool)) return actual;
  if (annotation.is(TypeKind::Number) && actual.is(TypeKind::Number)) return annotation;
  if (annotation.is(TypeKind::Philox))
    return annotation == actual ? std::optional(actual) : std::nullopt;
  const bool is_view = actual.is(TypeKind::View) || actual.is(TypeKind::Array);
  if (annotation.is(TypeKind::View) && actual.is_small_array()) return actual;
  if (annotation.is(TypeKind::View)) {
    if (is_view && actual.element().is_half() != annotation.element().is_half())
      return std::nullopt;
    const bool stored_as_bytes =
        annotation.scalar() == Scalar::Bool && actual.scalar() == Scalar::UInt8;
    return is_view && annotation.rank() == actual.rank() &&
                   (annotation.scalar() == actual.scalar() || stored_as_bytes)
               ? std::optional(actual)
               : std::nullopt;
  }
  // A list that is passed to a kernel arrives as a view.
  if (annotation.is(TypeKind::FixedList) && (is_view || actual.is_small_array())) return actual;
  const bool lists = annotation.is(TypeKind::FixedList) && actual.is(TypeKind::List);
  const std::vector<Type> wanted = annotation.parts();
  std::vector<Type> parts = actual.parts();
  if ((annotation.kind() != actual.kind() && !lists) || wanted.size() != parts.size())
    return std::nullopt;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Type> part = annotated_type(wanted[i], parts[i]);
    if (!part) return std::nullopt;
    parts[i] = *part;
  }
  return actual.with_parts(std::move(parts));
}

std::optional<Type> as_small_array(const Type& view) {
  if (!view.is(TypeKind::View) || view.rank() == 0 || view.element().is_half()) return std::nullopt;
  const ir::ShortExtents extents = view.extents();
  const std::vector<int> lengths(extents.begin(), extents.begin() + view.rank());
  if (std::ranges::count(lengths, 0) > 0) return std::nullopt;
  return ir::small_array_type(view.element(), lengths);
}

Type any_object() { return ir::StructType{static_cast<ir::RecordId>(UINT32_MAX)}; }

Type as_declared(const Type& number) {
  if (number.is_half()) return number;
  return Type::number(number.scalar(), number.is_pythons() && number.scalar() < Scalar::Float32);
}

std::optional<Type> as_kernel_argument(const Type& type) {
  if (type.is(TypeKind::Number) || type.is(TypeKind::RandomPool)) return type;
  // On the host, only a type of the user's C++ is a Struct.
  if (type.is(TypeKind::Struct) && type != any_object()) return type;
  if (const auto* array = type.as<ir::ArrayType>())
    return ir::ViewType{array->element, array->rank, array->atomic};
  if (const auto* view = type.as<ir::ViewType>())  // An array function's.
    return ir::ViewType{view->element, view->rank, view->atomic, {}, view->is_list};
  if (type.is(TypeKind::List)) {
    const std::optional<Type> item =
        type.element().is(TypeKind::Array) ? std::nullopt : as_kernel_argument(type.element());
    const bool numeric = item && (item->is(TypeKind::Number) ||
                                  (item->is(TypeKind::View) && item->rank() < limits::rank));
    if (!numeric) return std::nullopt;
    return ir::ViewType{Type::number(item->scalar()),
                        item->is(TypeKind::View) ? item->rank() + 1 : 1,
                        false,
                        {},
                        true};
  }
  const bool plain =
      type.is(TypeKind::Tuple) && std::ranges::all_of(type.items(), [](const Type& item) {
        return !item.is(TypeKind::View) && as_kernel_argument(item) == item;
      });
  return plain ? std::optional(type) : std::nullopt;
}

}  // namespace pk2cpp::frontend
