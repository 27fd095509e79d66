#include "frontend/dialects/numpy/whole/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/dialects/numpy/small_arrays.hpp"
#include "frontend/dialects/numpy/whole/creation.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/lower/whole/stores.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using whole::Array;
using whole::array_of;
using whole::as_value;

std::vector<std::size_t> all_axes(std::size_t rank) {
  std::vector<std::size_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// Axis i of the result is axis `order[i]` of the array. One that is left out has the index 0.
Array in_order_of(const Array& array, const std::vector<std::size_t>& order) {
  Shape shape;
  for (const std::size_t axis : order) shape.push_back(array.shape[axis]);
  return whole::rearranged(array, shape,
                           [order, rank = array.rank(), span = array.span](const Indices& at) {
                             Indices own(rank, ir::integer(0, span));
                             for (std::size_t axis = 0; axis < order.size(); ++axis)
                               own[order[axis]] = at[axis];
                             return own;
                           });
}

/// What follows a method's array, as in a.reshape(2, 3), or is given as one tuple.
Value rest_of(Invocation& call, std::string_view keyword) {
  const Value named = call.take(keyword);
  const Values& given = call.variadic(1);
  if (given.size() < 3) return given.size() == 2 ? given[1] : named;
  return tuple_of(call.cx, {given.begin() + 1, given.end()}, call.span());
}

Value transpose(Invocation& call) {
  const Value axes = rest_of(call, "axes");
  const Array array = array_of(call.cx, call.arguments.positional[0]);
  std::vector<std::size_t> order = axes_in(call.cx, axes, array.rank());
  if (axes.is("None")) std::ranges::reverse(order);
  if (order.size() != array.rank())
    call.cx.refuse(Diag::RankMismatch, axes.span,
                   "these are not all the axes of an array of rank {}", array.rank());
  return as_value(call.cx, in_order_of(array, order));
}

Value move_axis(Invocation& call) {
  const bool swaps = call.name() == "swapaxes";
  const Values given =
      swaps ? call.bind({"a", "axis1", "axis2"}, 3) : call.bind({"a", "source", "destination"}, 3);
  const Array array = array_of(call.cx, given[0]);
  const std::size_t from = axis_in(call.cx, given[1], array.rank());
  const std::size_t to = axis_in(call.cx, given[2], array.rank());
  std::vector<std::size_t> order = all_axes(array.rank());
  if (swaps) {
    std::swap(order[from], order[to]);
  } else {
    std::erase(order, from);
    order.insert(order.begin() + static_cast<std::ptrdiff_t>(to), from);
  }
  return as_value(call.cx, in_order_of(array, order));
}

Value flip(Invocation& call) {
  const Values given = call.bind({"m", "axis"}, 1);
  const Array array = array_of(call.cx, given[0]);
  const auto map = [shape = array.shape,
                    axes = axes_in(call.cx, given[1], array.rank())](Indices at) {
    for (const std::size_t axis : axes)
      at[axis] = whole::tidy(ir::minus(ir::plus(shape[axis], -1), at[axis]));
    return at;
  };
  return as_value(call.cx, whole::rearranged(array, array.shape, map));
}

/// The rank must be known, so a length that the call does not decide is taken not to be 1.
Array without_ones(Context& cx, const Array& array, Span span) {
  const Expr one = ir::integer(1, span);
  std::vector<std::size_t> order;
  for (std::size_t axis = 0; axis < array.rank(); ++axis) {
    const Expr& extent = array.shape[axis];
    const bool is_decided = cx.round.live_call != nullptr || ir::integer_value(extent);
    if (is_decided && whole::are_equal(cx, extent, one)) continue;
    order.push_back(axis);
    whole::raise_if(
        cx, compare(cx, BinaryOp::Equal, extent, one, span), {"ValueError"}, span,
        [](FormatBuilder& text) {
          text.add_text(
              "NumPy drops an axis of length 1 here, but the rank was fixed at compilation");
        });
  }
  return in_order_of(array, order);
}

Value squeeze(Invocation& call) {
  const Values given = call.bind({"a", "axis"}, 1);
  const Array array = array_of(call.cx, given[0]);
  if (given[1].is("None")) return as_value(call.cx, without_ones(call.cx, array, call.span()));
  std::vector<std::size_t> order = all_axes(array.rank());
  for (const std::size_t axis : axes_in(call.cx, given[1], array.rank())) {
    whole::require_equal(call.cx, array.shape[axis], ir::integer(1, call.span()),
                         "cannot squeeze this axis of the shape", {array.shape}, call.span());
    std::erase(order, axis);
  }
  return as_value(call.cx, in_order_of(array, order));
}

Array expanded(const Array& array, std::size_t axis) {
  std::vector<bool> is_new(array.rank() + 1);
  is_new[axis] = true;
  return with_new_axes(array, is_new);
}

Value diagonal_of(Invocation& call) {
  const Array array = array_of(call.cx, call.variadic(1, 1)[0]);
  if (array.rank() != 2) call.cx.unsupported(call.span(), "the diagonal of anything but a matrix");
  const Expr length = whole::are_equal(call.cx, array.shape[0], array.shape[1])
                          ? array.shape[0]
                          : whole::size_of(call.cx, ir::smaller(array.shape[0], array.shape[1]));
  return as_value(call.cx, whole::rearranged(array, {length}, [](const Indices& at) {
                    return Indices{at[0], at[0]};
                  }));
}

// ---- Reshaping ----

Shape completed(Context& cx, const Value& given, const Array& array, Span span) {
  Shape shape = common::extents_of(cx, given);
  const Expr count = whole::size_of(cx, whole::count_of(array.shape, span));
  const auto open = std::ranges::find_if(shape, [&](const Expr& extent) {
    const std::optional<Expr> size = whole::known_size(cx, extent);
    return size && ir::integer_value(*size) == -1;
  });
  const Shape asked = shape;
  if (open != shape.end()) {
    *open = ir::integer(1, span);
    const Expr others = whole::count_of(shape, span);
    *open =
        ir::integer_value(others) == 1 ? count : ir::binary(BinaryOp::FloorDivide, count, others);
  }
  const bool has_open = open != shape.end();
  shape = shape_in(cx, tuple_of(cx, {shape.begin(), shape.end()}, given.span));
  whole::require_equal(cx, count, whole::size_of(cx, whole::count_of(shape, span)),
                       "cannot reshape between the shapes", {array.shape, has_open ? asked : shape},
                       span);
  return shape;
}

/// If the shapes differ only in axes of length 1.
std::optional<Array> with_other_ones(Context& cx, const Array& array, const Shape& shape) {
  const auto is_one = [](const Expr& extent) { return ir::integer_value(extent) == 1; };
  std::vector<std::size_t> kept = all_axes(array.rank());
  std::erase_if(kept, [&](std::size_t axis) { return is_one(array.shape[axis]); });
  if (std::ssize(shape) - std::ranges::count_if(shape, is_one) != std::ssize(kept))
    return std::nullopt;
  std::vector<bool> is_new;
  auto next = kept.begin();
  for (const Expr& extent : shape) {
    is_new.push_back(is_one(extent));
    if (!is_new.back() && !whole::are_equal(cx, extent, array.shape[*next++])) return std::nullopt;
  }
  return with_new_axes(in_order_of(array, kept), is_new);
}

Array reshaped(Context& cx, const Array& given, const Shape& shape, bool may_have_gaps, Span span) {
  if (std::optional<Array> same = may_have_gaps ? with_other_ones(cx, given, shape) : std::nullopt)
    return *same;
  if (given.rank() == 1 && may_have_gaps) {
    return whole::rearranged(given, shape, [shape](const Indices& at) {
      Expr position = at[0];
      for (std::size_t axis = 1; axis < at.size(); ++axis)
        position = ir::plus(ir::times(position, shape[axis]), at[axis]);
      return Indices{position};
    });
  }
  const Type type = ir::ViewType{.element = given.type,
                                 .rank = static_cast<int>(shape.size()),
                                 .holding = ir::ViewType::Holding::Dense};
  const auto window_on = [&](const Expr& view) {
    std::vector<Expr> operands = shape;
    operands.insert(operands.begin(), view);
    return ir::intrinsic(Builtin::DenseWindow, type, span, std::move(operands));
  };
  const Array array = whole::in_memory(cx, given);
  const Expr view = whole::as_view(cx, array);
  const Expr result = whole::name_window(cx, window_on(view), view, shape);
  if (view.type().get<ir::ViewType>().holding != ir::ViewType::Holding::Dense) {
    const Expr is_dense = ir::intrinsic(Builtin::IsDense, ir::bool_type(), span, {view});
    cx.emit(ir::only_if(negation(is_dense), cx.collect([&] {
      cx.emit(ir::Assign{result, window_on(*whole::copy_of(cx, array).storage)}, span);
    }),
                        span));
  }
  return whole::all_of(cx, result, shape);
}

Value reshape_whole(Invocation& call) {
  Context& cx = call.cx;
  const Value wanted =
      call.name() == "reshape" ? rest_of(call, "shape") : ir::integer(-1, call.span());
  if (call.name() != "reshape") call.variadic(1, 1);
  Array array = array_of(cx, call.arguments.positional[0]);
  if (call.name() == "flatten") array.kind = Array::Kind::Computed;
  const bool may_have_gaps = call.name() != "ravel" || !array.is_in_memory();
  return as_value(cx, reshaped(cx, array, completed(cx, wanted, array, call.span()), may_have_gaps,
                               call.span()));
}

// ---- Joining ----

Value joined_along(Context& cx, const std::vector<Array>& parts, std::size_t axis, Span span) {
  Shape shape = parts[0].shape;
  Type type = parts[0].type;
  shape[axis] = ir::integer(0, span);
  for (const Array& part : parts) {
    if (part.rank() != shape.size())
      cx.refuse(Diag::RankMismatch, part.span, "arrays of ranks {} and {} cannot be joined",
                shape.size(), part.rank());
    for (std::size_t other = 0; other < shape.size(); ++other) {
      if (other != axis)
        whole::require_equal(cx, shape[other], part.shape[other],
                             "cannot join arrays of the shapes", {parts[0].shape, part.shape},
                             span);
    }
    shape[axis] = whole::tidy(ir::plus(shape[axis], part.shape[axis]));
    if (type != part.type) type = promote_elements(type, part.type);
  }
  const Array result = whole::allocate(cx, "joined", shape, type, span);
  Expr start = ir::integer(0, span);
  for (const Array& part : parts) {
    for_each_index(cx, part.shape, span, [&](const Indices& at) {
      Indices place = at;
      place[axis] = whole::tidy(ir::plus(start, at[axis]));
      cx.emit(ir::Assign{result.at(place), convert(cx, part.at(at), result.type)}, span);
    });
    start = ir::plus(start, part.shape[axis]);
  }
  return as_value(cx, result);
}

Value join_arrays(Invocation& call) {
  Context& cx = call.cx;
  const std::string_view name = call.name();
  const bool has_axis = name == "concatenate" || name == "stack";
  const bool names_axis = call.arguments.positional.size() + call.arguments.keywords.size() > 1;
  const Values given = has_axis ? call.bind({"arrays", "axis"}, 1) : call.bind({"tup"}, 1);
  const std::optional<Values> items = items_of(cx, given[0]);
  if (!items || items->empty())
    cx.unsupported(given[0].span, "joining an unknown number of arrays");
  const Value axis = has_axis && !given[1].is("None") ? given[1] : ir::integer(0, call.span());
  std::vector<Array> parts;
  for (const Value& item : *items) {
    const bool flattens = name == "concatenate" && names_axis && given[1].is("None");
    Array part = array_of(
        cx,
        flattens ? frontend::call(cx, {Named{"np.ravel"}, item.span}, {item.span, {item}}) : item);
    part.type = as_element(part.type);
    if (name == "stack") part = expanded(part, axis_in(cx, axis, part.rank() + 1));
    const std::size_t least = has_axis ? 0 : name == "hstack" ? 1 : 2;
    while (part.rank() < least) part = expanded(part, name == "column_stack" ? part.rank() : 0);
    parts.push_back(part);
  }
  const bool sideways = name == "column_stack" || (name == "hstack" && parts[0].rank() > 1);
  return joined_along(cx, parts, sideways ? 1 : axis_in(cx, axis, parts[0].rank()), call.span());
}

void add_measures(Catalogue& catalogue) {
  const auto shape_of = [](Invocation& call) {
    return array_of(call.cx, call.variadic(1, 1)[0]).shape;
  };
  catalogue.add_for_array_functions({"np.shape", "array attribute.shape"}, [=](Invocation& call) {
    const Shape shape = shape_of(call);
    return tuple_of(call.cx, {shape.begin(), shape.end()}, call.span());
  });
  catalogue.add_for_array_functions(
      {"np.size", "array attribute.size"},
      [=](Invocation& call) -> Value { return whole::count_of(shape_of(call), call.span()); });
  catalogue.add_for_array_functions({"array attribute.dtype"}, [](Invocation& call) -> Value {
    return {Named{"np." + ir::to_string(whole::array_in(call.variadic(1, 1)[0])->type)},
            call.span()};
  });
  catalogue.add_for_array_functions({"array of items"}, [](Invocation& call) {
    return frontend::call(call.cx, {Named{"np.stack"}, call.span()}, call.arguments);
  });
  catalogue.add_for_array_functions({"np.ndim"}, [=](Invocation& call) -> Value {
    return ir::integer(shape_of(call).size(), call.span());
  });
  catalogue.add_for_array_functions(
      {"array attribute.real", "array attribute.imag"}, [](Invocation& call) {
        const Value& array = call.arguments.positional[0];
        const std::string part(call.name());
        if (part == "real" && !ir::is_complex(whole::array_in(array)->type.scalar())) return array;
        return whole::map(call.cx, {array}, call.span(), [&cx = call.cx, part](const Values& x) {
          return attribute(cx, x[0], part, x[0].span);
        });
      });
}

}  // namespace

std::size_t axis_in(Context& cx, const Value& given, std::size_t rank) {
  const std::optional<Integer> axis = whole::constant_of(cx, integer_of(cx, given, "an axis"));
  return axis_of(cx, axis ? ir::integer(*axis, given.span) : given, rank);
}

std::vector<std::size_t> axes_in(Context& cx, const Value& given, std::size_t rank) {
  if (given.is("None")) return all_axes(rank);
  const Values items = items_of(cx, given).value_or(Values{given});
  std::vector<std::size_t> axes;
  for (const Value& item : items) {
    axes.push_back(axis_in(cx, item, rank));
    if (std::ranges::count(axes, axes.back()) > 1)
      cx.refuse(Diag::BadCall, item.span, "this axis is given twice");
  }
  return axes;
}

Array with_new_axes(const Array& array, const std::vector<bool>& is_new) {
  Shape shape;
  auto next = array.shape.begin();
  for (const bool added : is_new) shape.push_back(added ? ir::integer(1, array.span) : *next++);
  return whole::rearranged(array, shape, [is_new](const Indices& at) {
    Indices own;
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (!is_new[axis]) own.push_back(at[axis]);
    }
    return own;
  });
}

void add_whole_shapes(Catalogue& catalogue) {
  add_measures(catalogue);
  catalogue.add_for_array_functions({"np.transpose", "array.transpose", "array attribute.T"},
                                    transpose);
  catalogue.add_for_array_functions({"np.swapaxes", "array.swapaxes", "np.moveaxis"}, move_axis);
  catalogue.add_for_array_functions({"np.flip"}, flip);
  catalogue.add_for_array_functions({"np.squeeze", "array.squeeze"}, squeeze);
  catalogue.add_for_array_functions({"np.expand_dims"}, [](Invocation& call) {
    const Values given = call.bind({"a", "axis"}, 2);
    const Array array = array_of(call.cx, given[0]);
    return as_value(call.cx, expanded(array, axis_in(call.cx, given[1], array.rank() + 1)));
  });
  catalogue.add_for_array_functions({"np.broadcast_to"}, [](Invocation& call) {
    const Values given = call.bind({"array", "shape"}, 2);
    return as_value(call.cx, whole::broadcast_to(call.cx, array_of(call.cx, given[0]),
                                                 shape_in(call.cx, given[1]), call.span()));
  });
  catalogue.add_for_array_functions({"np.diagonal", "array.diagonal"}, diagonal_of);
  catalogue.add_for_array_functions(
      {"np.reshape", "array.reshape", "np.ravel", "array.ravel", "array.flatten"}, reshape_whole);
  catalogue.add_for_array_functions(
      {"np.concatenate", "np.stack", "np.hstack", "np.vstack", "np.column_stack"}, join_arrays);
}

}  // namespace pk2cpp::frontend::numpy
