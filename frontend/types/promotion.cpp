#include "frontend/types/promotion.hpp"

#include <algorithm>
#include <utility>

namespace pk2cpp::frontend {
namespace {

int category(Scalar scalar) { return ir::is_complex(scalar) ? 2 : (ir::is_float(scalar) ? 1 : 0); }

bool is_single_precision(const Type& type) {
  return type.is(Scalar::Float32) || type.is(Scalar::Complex64) ||
         ir::bit_width(type.scalar()) <= 16;
}

std::optional<Type> join_numbers(const Type& a, const Type& b) {
  if (a.is(Scalar::Bool) && b.is(Scalar::Bool)) return ir::bool_type();
  if (a.is(Scalar::Bool)) return b;
  if (b.is(Scalar::Bool)) return a;
  if (a.is_half() && (b.is_half() || ir::bit_width(b.scalar()) == 8)) return a;
  if (b.is_half() && ir::bit_width(a.scalar()) == 8) return b;
  Scalar scalar = std::max(a.scalar(), b.scalar());
  if (ir::is_integer(scalar)) {
    if (ir::is_signed(a.scalar()) != ir::is_signed(b.scalar())) {
      if (scalar == Scalar::UInt64) return std::nullopt;
      scalar = Scalar::Int64;
    }
  } else if (!is_single_precision(a) || !is_single_precision(b)) {
    scalar = ir::is_complex(scalar) ? Scalar::Complex128 : Scalar::Float64;
  }
  const auto decides = [&](const Type& type) { return !type.is_weak() && type.scalar() == scalar; };
  return Type::number(scalar, (a.is_weak() || b.is_weak()) && !decides(a) && !decides(b));
}

std::optional<Type> join_sequences(const Type& a, const Type& b) {
  std::vector<Type> parts = a.parts();
  const std::vector<Type> others = b.parts();
  if (parts.size() != others.size()) return std::nullopt;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Type> part = join(parts[i], others[i]);
    if (!part) return std::nullopt;
    parts[i] = *part;
  }
  if (a.with_parts(parts) == b.with_parts(parts)) return a.with_parts(parts);
  // Only a host list can leave its length open.
  return a.is(TypeKind::List) ? std::optional<Type>(ir::ListType{parts[0]}) : std::nullopt;
}

std::optional<Type> join_arrays(const Type& a, const Type& b) {
  if (a.element() != b.element() || a.rank() != b.rank()) return std::nullopt;
  ir::ShortExtents extents = a.extents();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents.at(axis) != b.extents().at(axis)) extents.at(axis) = 0;
  }
  const Type joined =
      ir::same_storage(a, b) ? a : ir::ArrayType{a.element(), a.rank(), ir::Layout::Stride};
  return joined.with_atomic(a.is_atomic() || b.is_atomic()).with_extents(extents);
}

/// A store into an array of integers cuts off a fraction, so one of floats cannot stand in for it.
bool store_alike(const Type& first, const Type& second) {
  const auto kind = [](const Type& array) {
    return category(
        (array.is(TypeKind::View) ? array.element() : ir::innermost_of(array)).scalar());
  };
  return kind(first) == kind(second);
}

/// A variable that may be a row or a small array holds a copy of the row.
std::optional<Type> join_with_row(const Type& array, const Type& view) {
  if (!view.is(TypeKind::View) || std::cmp_not_equal(view.rank(), ir::shape_of(array).size()) ||
      !store_alike(array, view))
    return std::nullopt;
  const std::optional<Type> element =
      join(ir::innermost_of(array), view.element().is_half() ? ir::half_type() : view.element());
  return element ? std::optional(ir::small_array_type(*element, ir::shape_of(array)))
                 : std::nullopt;
}

}  // namespace

Type promote(const Type& first, const Type& second) {
  const Type a = first.is(Scalar::Bool) ? ir::int_type() : first;
  const Type b = second.is(Scalar::Bool) ? ir::int_type() : second;
  const Scalar wider = std::max(a.scalar(), b.scalar());
  if (a.is_weak() && b.is_weak()) return Type::number(wider, true);
  if (a.is_weak() || b.is_weak()) {
    const Type& weak = a.is_weak() ? a : b;
    const Type& strong = a.is_weak() ? b : a;
    if (weak.is(Scalar::UInt64) && ir::is_signed(strong.scalar())) return weak;
    if (category(weak.scalar()) <= category(strong.scalar())) return strong;
    return Type::number(strong.is(Scalar::Float32) ? Scalar::Complex64 : weak.scalar());
  }
  return join(a, b).value_or(Type::number(Scalar::Float64));
}

Type truth_of_both(const Type& a, const Type& b) {
  return Type::number(Scalar::Bool, a.is_pythons() && b.is_pythons());
}

Type promote_elements(const Type& a, const Type& b) {
  Type common = promote(a, b);
  if (!common.is(Scalar::Int64) || a.is_weak() || b.is_weak() || a.is(Scalar::Bool) ||
      b.is(Scalar::Bool))
    return common;
  const auto signed_width = [](const Type& type) {
    return ir::bit_width(type.scalar()) * (ir::is_signed(type.scalar()) ? 1 : 2);
  };
  const int width = std::max(signed_width(a), signed_width(b));
  return Type::number(width == 16 ? Scalar::Int16 : width == 32 ? Scalar::Int32 : Scalar::Int64);
}

std::optional<Type> join(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.kind() != b.kind() && (a.is_small_array() || b.is_small_array()))
    return a.is_small_array() ? join_with_row(a, b) : join_with_row(b, a);
  if (a.kind() != b.kind() || (a.is_small_array() && b.is_small_array() && !store_alike(a, b)))
    return std::nullopt;
  switch (a.kind()) {
    case TypeKind::Number: return join_numbers(a, b);
    case TypeKind::Tuple:
    case TypeKind::FixedList:
    case TypeKind::List: return join_sequences(a, b);
    case TypeKind::View:
    case TypeKind::Array: return join_arrays(a, b);
    case TypeKind::TeamPolicy:
      if (a.space() != b.space()) return std::nullopt;
      return ir::TeamPolicyType{true, a.space()};
    default: return std::nullopt;
  }
}

}  // namespace pk2cpp::frontend
