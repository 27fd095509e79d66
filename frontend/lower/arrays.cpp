#include "frontend/lower/arrays.hpp"

#include <algorithm>
#include <span>

#include "frontend/lower/array_subscripts.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

bool is_whole_axis(const Expr& index) {
  return index.is(Builtin::Slice) && index.operands().empty();
}

/// The layout of what remains of an array once it is indexed.
ir::Layout layout_after(const ir::ArrayType& array, std::vector<Expr> indices) {
  if (array.layout == ir::Layout::Left) std::reverse(indices.begin(), indices.end());
  const auto first = std::find_if(indices.begin(), indices.end(),
                                  [](const Expr& index) { return index.is(Builtin::Slice); });
  const bool contiguous =
      first->operands().size() < 3 && std::all_of(first + 1, indices.end(), is_whole_axis);
  return contiguous && (array.layout != ir::Layout::Default || array.rank == 1)
             ? array.layout
             : ir::Layout::Stride;
}

/// The host's arrays can be resized, so only a view's length is ever a constant.
Expr extent_of(const Expr& array, int axis) {
  const int length = array.type().extents().at(axis);
  if (length != 0 && array.type().is(TypeKind::View)) return ir::integer(length, array.span());
  return ir::intrinsic(Builtin::Extent, ir::int_type(), array.span(),
                       {array, ir::integer(axis, array.span())});
}

bool holds_halves(const Type& type) {
  return type.is_half() ||
         (!type.parts().empty() && std::ranges::all_of(type.parts(), holds_halves));
}

ir::ShortExtents extents_after(const Context& cx, const Type& array,
                               const std::vector<Expr>& indices) {
  ir::ShortExtents kept = {};
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    if (!indices[axis].is(Builtin::Slice)) continue;
    const int length = array.extents().at(axis);
    const auto chosen = length != 0 ? constant_slice(cx, indices[axis], length) : std::nullopt;
    kept.at(rank++) = chosen ? ir::as_short_extent(static_cast<std::int64_t>((*chosen)[2])) : 0;
  }
  return kept;
}

}  // namespace

bool is_array(const Type& type) { return type.is(TypeKind::View) || type.is(TypeKind::Array); }

Expr ArrayValue::Axis::position(Context& cx, const Expr& given) const {
  const Span span = given.span();
  Expr index = is_window && cx.known_integer(given).value_or(-1) < 0
                   ? ir::intrinsic(Builtin::WrapIndex, ir::int_type(), span, {given, *extent})
                   : given;
  if (ir::integer_value(start) == 0 && ir::integer_value(step) == 1) return index;
  const Expr sum = arithmetic(cx, BinaryOp::Add, start,
                              arithmetic(cx, BinaryOp::Multiply, step, index, span), span);
  return has_side_effects(sum) ? sum : simplified(cx, sum);
}

ArrayValue ArrayValue::whole(const Expr& storage, const std::vector<Expr>& shape) {
  ArrayValue array{storage};
  for (const Expr& extent : shape)
    array.axes.push_back({ir::integer(0, extent.span()), ir::integer(1, extent.span()), extent});
  return array;
}

ArrayValue ArrayValue::whole(const Expr& storage) {
  std::vector<Expr> shape;
  for (int axis = 0; axis < storage.type().rank(); ++axis)
    shape.push_back(extent_of(storage, axis));
  return whole(storage, shape);
}

ArrayValue ArrayValue::behind(const Expr& array) {
  const std::span<const Expr> subscripts = ir::subscripts_of(array);
  const auto has_bounds = [](const Expr& index) {
    return index.is(Builtin::Slice) && !is_whole_axis(index);
  };
  if (!array.is(Builtin::Subview) || std::ranges::any_of(subscripts, has_bounds))
    return whole(array);
  ArrayValue row = whole(array[0]);
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    if (!is_whole_axis(subscripts[axis]))
      row.axes[axis] = {subscripts[axis], row.axes[axis].step, std::nullopt};
  }
  return row;
}

std::vector<Expr> ArrayValue::shape() const {
  std::vector<Expr> extents;
  for (const Axis& axis : axes) {
    if (axis.extent) extents.push_back(*axis.extent);
  }
  return extents;
}

ArrayValue ArrayValue::with_rank(Context& cx, std::size_t wanted) const {
  ArrayValue fitted = *this;
  for (Axis& axis : fitted.axes) {
    if (fitted.rank() > wanted && axis.extent && cx.known_integer(*axis.extent) == 1)
      axis.extent.reset();
  }
  if (wanted == 1 && fitted.rank() == 0) fitted.axes.back().extent = ir::integer(1, storage.span());
  return fitted;
}

ArrayValue ArrayValue::held(Context& cx, const std::string& temporary) const {
  ArrayValue result = *this;
  result.storage = hold(cx, storage, temporary);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    std::optional<Expr>& extent = result.axes[i].extent;
    if (extent && extent->is(Builtin::Extent))
      extent = extent_of(result.storage, static_cast<int>(i));
  }
  return result;
}

Expr ArrayValue::part(Context& cx, const std::vector<Expr>& subscripts, Span span) const {
  std::vector<Expr> places;
  auto next = subscripts.begin();
  for (const Axis& axis : axes) {
    if (!axis.extent) {
      places.push_back(axis.start);
    } else if (next == subscripts.end()) {
      places.push_back(ir::intrinsic(Builtin::Slice, {}, span));
    } else {
      places.push_back(axis.position(cx, *next++));
    }
  }
  const auto rank = static_cast<int>(
      std::ranges::count_if(places, [](const Expr& place) { return place.is(Builtin::Slice); }));
  if (rank == 0) {
    const Expr element = ir::element(storage, std::move(places), span);
    return element_type().is_half()
               ? ir::intrinsic(Builtin::FromHalf, ir::half_type(), span, {element})
               : element;
  }
  const ir::ShortExtents extents = extents_after(cx, storage.type(), places);
  const auto* array = storage.type().as<ir::ArrayType>();
  const Type type =
      array != nullptr
          ? Type(ir::ArrayType{element_type(), rank, layout_after(*array, places), false, extents})
          : ir::ViewType{element_type(), rank, false, extents,
                         storage.type().get<ir::ViewType>().is_list};
  places.insert(places.begin(), storage);
  return ir::intrinsic(Builtin::Subview, type.with_atomic(storage.type().is_atomic()), span,
                       std::move(places));
}

Expr ArrayValue::element(Context& cx, const std::vector<Expr>& indices, Span span) const {
  ArrayValue here = *this;
  here.storage = {storage.operation(), storage.type(), span, storage.operands()};
  return here.part(cx, indices, span);
}

void for_each_index(Context& cx, const std::vector<Expr>& shape, Span span,
                    const std::function<void(const std::vector<Expr>&)>& body) {
  std::vector<Expr> indices;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string name(1, static_cast<char>('i' + axis));
    indices.push_back(cx.module.variable(cx.add_temporary(name, ir::int_type(), span), span));
  }
  ir::Block nest = cx.collect([&] { body(indices); });
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    ir::For loop{indices[axis].as<ir::Variable>()->symbol,
                 ir::integer(0, span),
                 shape[axis],
                 ir::integer(1, span),
                 std::move(nest),
                 true};
    nest = {{std::move(loop), span}};
  }
  cx.splice(std::move(nest));
}

void fill(Context& cx, const ArrayValue& array, const Expr& value, Span span) {
  Expr stored = convert(cx, value, array.element_type());
  if (array.rank() > 0) stored = hold(cx, stored);
  for_each_index(cx, array.shape(), span, [&](const std::vector<Expr>& indices) {
    cx.emit(ir::Assign{array.element(cx, indices, span), stored}, span);
  });
}

Expr to_array(Context& cx, const Expr& source, const std::optional<Type>& wanted) {
  const auto halves = [&](Builtin builtin, const Expr& array, const Type& element) {
    return ir::intrinsic(builtin,
                         ir::ArrayType{element, array.type().rank(), ir::Layout::Right, false,
                                       array.type().extents()},
                         source.span(), {array});
  };
  if (source.type().is(TypeKind::Array) && source.type().element().is_half())
    return to_array(cx, halves(Builtin::FromHalves, source, Type::number(Scalar::Float32)),
                    wanted.value_or(ir::half_type()));
  if (wanted ? wanted->is_half() : holds_halves(source.type()))
    return halves(Builtin::ToHalves, to_array(cx, source, ir::float_type()), ir::half_bits_type());
  const std::optional<Scalar> element = wanted ? std::optional(wanted->scalar()) : std::nullopt;
  const Expr data = as_indexable(cx, source);
  Type item = data.type();
  int rank = 0;
  for (; item.is(TypeKind::List); ++rank) item = Type(item.element());
  const bool is_array = rank == 0 && item.is(TypeKind::Array);
  if (!is_array && (rank == 0 || rank > limits::rank || !item.is(TypeKind::Number)))
    cx.unsupported(source.span(), fmt::format("an array made of {}", describe(source)));
  if (ir::is_complex(item.scalar()) && element && !ir::is_complex(*element))
    cx.unsupported(source.span(), "dropping imaginary parts");
  const Type type = Type::array(element.value_or(item.scalar()), is_array ? item.rank() : rank,
                                ir::Layout::Right);
  return ir::intrinsic(Builtin::ToArray, as_made(cx, type, extents_on_host(data.type())),
                       source.span(), {data});
}

}  // namespace pk2cpp::frontend
