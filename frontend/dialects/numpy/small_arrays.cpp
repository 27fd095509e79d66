#include "frontend/dialects/numpy/small_arrays.hpp"
#include "frontend/dialects/numpy/arrays.hpp"

#include <algorithm>
#include <numeric>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/array_stores.hpp"
#include "frontend/lower/array_subscripts.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/analysis/affine.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

Type dtype_or(Invocation& call, const Value& dtype, const Type& fallback) {
  return as_element(common::named_dtype(call.cx, dtype).value_or(fallback));
}

Expr constant_extent(Context& cx, const Expr& extent) {
  const std::optional<Integer> length = constant_size(cx, extent);
  if (!length) {
    cx.refuse(Diag::NotConstant, extent.span(),
              "the size of an array in a kernel must be a constant, or the length of a view's axis "
              "of at most {}",
              ir::longest_short_axis);
  }
  return ir::integer(*length, extent.span());
}

Shape constant_shape(Context& cx, const Value& given) {
  Shape shape = common::extents_of(cx, given);
  for (Expr& extent : shape) extent = constant_extent(cx, extent);
  return shape;
}

Value made(Invocation& call, Shape shape, const Type& type,
           std::function<Expr(const Indices&)> at) {
  if (shape.empty()) return convert(call.cx, at({}), type);
  return small_array_of(call.cx, {std::move(shape), type, std::move(at), call.span()});
}

Value filled_with(Invocation& call, Shape shape, const Type& type, const Value& value) {
  Context& cx = call.cx;
  Expr number = hold(cx, convert(cx, number_of(cx, value), type), "value");
  const std::optional<std::vector<int>> lengths = fixed_lengths(cx, shape);
  if (value.as<Expr>() != nullptr && ir::integer_value(*value.as<Expr>()) == 0 && lengths &&
      !shape.empty() && !cx.declaring)
    return ir::zero(ir::small_array_type(type, *lengths), call.span());
  return made(call, std::move(shape), type, [number](const Indices&) { return number; });
}

Expr uniform_value(const Invocation& call) {
  return ir::integer(call.name().starts_with("ones") ? 1 : 0, call.span());
}

Value uniform(Invocation& call) {
  const Values given = call.bind({"shape", "dtype"}, 1);
  return filled_with(call, constant_shape(call.cx, given[0]),
                     dtype_or(call, given[1], ir::float_type()), uniform_value(call));
}

Value full(Invocation& call) {
  const Values given = call.bind({"shape", "fill_value", "dtype"}, 2);
  return filled_with(call, constant_shape(call.cx, given[0]),
                     dtype_or(call, given[2], number_of(call.cx, given[1]).type()), given[1]);
}

Value like(Invocation& call) {
  const bool has_value = call.name() == "full_like";
  const Values given =
      has_value ? call.bind({"a", "fill_value", "dtype"}, 2) : call.bind({"a", "dtype"}, 1);
  const Elements model = shaped_elements_of(call.cx, given[0]);
  return filled_with(call, model.shape, dtype_or(call, given.back(), model.type),
                     has_value ? given[1] : uniform_value(call));
}

Value eye(Invocation& call) {
  Context& cx = call.cx;
  const Value dtype = call.take("dtype");
  const Values given = call.name() == "eye" ? call.bind({"N", "M"}, 1) : call.bind({"n"}, 1);
  const Shape shape = constant_shape(
      cx, tuple_of(cx, {given[0], given.back().is("None") ? given[0] : given.back()}, call.span()));
  return made(call, shape, dtype_or(call, dtype, ir::float_type()), [&](const Indices& at) {
    return compare(cx, BinaryOp::Equal, at[0], at[1], call.span());
  });
}

Value count_up(Invocation& call) {
  Context& cx = call.cx;
  const Value dtype = call.take("dtype");
  std::vector<Expr> bounds = {ir::integer(0, call.span())};
  for (const Value& bound : call.variadic(1, 3))
    bounds.push_back(constant_extent(cx, integer_of(cx, bound, "a bound of arange() in a kernel")));
  if (bounds.size() > 2) bounds.erase(bounds.begin());
  const ArrayValue::Axis axis{
      bounds[0], bounds.size() == 3 ? bounds[2] : ir::integer(1, call.span()), std::nullopt};
  const Integer count = ir::range_length(
      *ir::integer_value(bounds[0]), *ir::integer_value(bounds[1]), *ir::integer_value(axis.step));
  return made(call, {ir::integer(count, call.span())}, dtype_or(call, dtype, ir::int_type()),
              [&](const Indices& at) { return axis.position(cx, at[0]); });
}

Value copy(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.bind({"object", "dtype"}, call.name() == "astype" ? 2 : 1);
  Elements elements = shaped_elements_of(cx, given[0]);
  const Type type = dtype_or(call, given[1], elements.type);
  if (call.name() == "asarray" && type == elements.type && is_kernel_array(given[0]))
    return given[0];
  elements.type = type;
  elements.span = call.span();
  if (elements.shape.empty() || fixed_lengths(cx, elements.shape)) return value_of(cx, elements);
  return map_elements(cx, {value_of(cx, elements)}, call.span(), [&cx, type](const Values& x) {
    return convert(cx, number_of(cx, x[0]), type);
  });
}

Value fill_array(Invocation& call) {
  const Values given = call.bind({"self", "value"}, 2);
  store_elements(call.cx, expr_of(call.cx, with_own_memory(call.cx, given[0])),
                 number_of(call.cx, given[1]), std::nullopt, call.span());
  return none(call.span());
}

/// Its elements in NumPy's order, each of which is an expression.
std::vector<Expr> flat_items(Context& cx, const Value& array, Type& type) {
  Elements elements = shaped_elements_of(cx, settled(cx, array));
  if (!fixed_lengths(cx, elements.shape)) elements = elements_of(cx, small_array_of(cx, elements));
  type = elements.type;
  std::vector<Expr> items;
  written_out(
      cx, {elements.shape, type,
           [&](const Indices& at) { return items.emplace_back(elements.at(at)); }, elements.span});
  return items;
}

Value rearranged(Invocation& call) {
  Context& cx = call.cx;
  const Values& given = call.name() == "reshape" ? call.variadic(2) : call.variadic(1, 1);
  Type type;
  const std::vector<Expr> items = flat_items(cx, given[0], type);
  Shape shape = {ir::integer(-1, call.span())};
  if (given.size() > 1)
    shape = constant_shape(cx, given.size() == 2
                                   ? given[1]
                                   : tuple_of(cx, {given.begin() + 1, given.end()}, call.span()));
  const auto size = [&] {
    Integer count = 1;
    for (const Expr& extent : shape)
      count *= std::clamp<Integer>(*ir::integer_value(extent), -limits::list_length - 1,
                                   limits::list_length + 1);
    return count;
  };
  const auto open = std::ranges::find(shape, -1, ir::integer_value);
  if (open != shape.end() && size() < 0)
    *open = ir::integer(std::ssize(items) / -size(), call.span());
  if (size() != std::ssize(items) || !fixed_lengths(cx, shape))
    cx.refuse(Diag::ShapeMismatch, call.span(), "{} elements cannot take the shape {}",
              items.size(), describe(cx, shape));
  auto next = items.begin();
  const Expr result =
      written_out(cx, {shape, type, [&](const Indices&) { return *next++; }, call.span()});
  if (call.name() == "flatten" || is_deferred(given[0]) || !is_kernel_array(given[0]) ||
      given[0].as<Expr>()->as<ir::Aggregate>() != nullptr)
    return result;
  if (given[0].is(TypeKind::FixedList) && ir::is_place(*given[0].as<Expr>()))
    return as_shared(result);
  // Whether NumPy copies depends on the strides, so neither side may change while this is in use.
  return cx.temporary("rearranged", as_shared(result));
}

Value joined(Invocation& call) {
  Context& cx = call.cx;
  const Value arrays = call.bind({"arrays"}, 1)[0];
  if (call.name() == "stack") return small_array_of(cx, elements_of(cx, arrays));
  const std::optional<Values> parts = items_of(cx, arrays);
  if (!parts) cx.unsupported(arrays.span, "joining an unknown number of arrays");
  Values rows;
  for (const Value& part : *parts) {
    if (!is_array_like(cx, part))
      cx.refuse(Diag::ShapeMismatch, part.span, "only arrays can be joined, but this is {}",
                describe(part));
    const Values own = *items_of(cx, small_array_of(cx, shaped_elements_of(cx, part)));
    rows.insert(rows.end(), own.begin(), own.end());
  }
  return small_array_of(cx, elements_of(cx, {Named{"tuple", rows}, call.span()}));
}

Value diagonal(Invocation& call) {
  Context& cx = call.cx;
  const Elements given = reusable(cx, shaped_elements_of(cx, call.variadic(1, 1)[0]));
  const std::optional<std::vector<int>> lengths = fixed_lengths(cx, given.shape);
  if (!lengths || lengths->empty() || lengths->size() > 2 ||
      (lengths->size() == 1 && call.name() != "diag"))
    cx.refuse(Diag::ShapeMismatch, call.span(), "'{}' does not take the shape {}", call.name(),
              describe(cx, given.shape));
  if (lengths->size() == 1) {
    const auto at = [&](const Indices& i) {
      return ir::same(i[0], i[1]) ? given.at({i[0]}) : ir::integer(0, call.span());
    };
    return written_out(cx, {{given.shape[0], given.shape[0]}, given.type, at, call.span()});
  }
  const Elements line{shape_from({std::ranges::min(*lengths)}, call.span()), given.type,
                      [&](const Indices& i) {
                        return given.at({i[0], i[0]});
                      },
                      call.span()};
  return call.name() == "trace" ? sum_of(cx, line) : as_shared(written_out(cx, line));
}

/// np.add.at, which counts an index each time that it comes.
Value update_at(Invocation& call) {
  const Values given = call.bind({"a", "indices", "b"}, 3);
  if (!is_kernel_array(given[0]) || given[1].is(TypeKind::Tuple))
    call.cx.unsupported(call.span(), "this use of 'at'");
  const Value places = subscript(call.cx, given[0], {given[1]}, call.span());
  if (!is_kernel_array(places)) call.cx.unsupported(call.span(), "'at' with one index");
  store_elements(call.cx, expr_of(call.cx, places), given[2],
                 call.callee.path == "np.add.at" ? Operator::Add : Operator::Subtract, call.span());
  return none(call.span());
}

}  // namespace

std::size_t axis_of(Context& cx, const Value& given, std::size_t rank) {
  const std::optional<Integer> axis = cx.known_integer(integer_of(cx, given, "an axis"));
  if (!axis) cx.refuse(Diag::NotConstant, given.span, "an axis must be a constant");
  const auto count = static_cast<Integer>(rank);
  if (*axis < -count || *axis >= count)
    cx.refuse(Diag::RankMismatch, given.span, "an array of rank {} has no axis {}", rank,
              ir::to_string(*axis));
  return static_cast<std::size_t>(*axis < 0 ? *axis + count : *axis);
}

std::optional<Value> kernel_array_attribute(Context& cx, const Expr& array, const std::string& name,
                                            Span span) {
  const Type& type = array.type();
  const Type& element = type.is(TypeKind::View) ? type.element() : ir::innermost_of(type);
  if (name == "T") return transposed(cx, array, span);
  if (name == "dtype") return Value(common::dtype_name(element), span);
  if (name == "real" || name == "imag") {
    if (name == "real" && !ir::is_complex(element.scalar())) return array;
    const Value parts = map_elements(cx, {array}, span, [&cx, name, span](const Values& x) {
      return attribute(cx, x[0], name, span);
    });
    return parts.as<Expr>() != nullptr ? as_shared(*parts.as<Expr>()) : parts;
  }
  if (type.is(TypeKind::View)) return std::nullopt;
  const std::vector<int> lengths = ir::shape_of(type);
  const Shape shape = shape_from(lengths, span);
  if (name == "shape") return tuple_of(cx, {shape.begin(), shape.end()}, span);
  if (name == "ndim") return ir::integer(shape.size(), span);
  if (name == "size")
    return ir::integer(std::reduce(lengths.begin(), lengths.end(), 1, std::multiplies()), span);
  return std::nullopt;
}

void add_small_arrays(Catalogue& catalogue) {
  add_for_kernels(catalogue, {"np.zeros", "np.empty", "np.ones"}, uniform);
  add_for_kernels(catalogue, {"np.full"}, full);
  add_for_kernels(catalogue, {"np.zeros_like", "np.empty_like", "np.ones_like", "np.full_like"},
                  like);
  add_for_kernels(catalogue, {"np.eye", "np.identity"}, eye);
  add_for_kernels(catalogue, {"np.arange"}, count_up);
  add_for_kernels(catalogue, {"np.array", "np.asarray", "np.copy", "array.copy", "array.astype"},
                  copy);
  add_for_kernels(catalogue, {"array.fill"}, fill_array);
  add_for_kernels(catalogue,
                  {"np.reshape", "array.reshape", "np.ravel", "array.ravel", "array.flatten"},
                  rearranged);
  add_for_kernels(catalogue, {"np.concatenate", "np.stack"}, joined);
  add_for_kernels(
      catalogue, {"np.diag", "np.diagonal", "array.diagonal", "np.trace", "array.trace"}, diagonal);
  add_for_kernels(catalogue, {"np.add.at", "np.subtract.at"}, update_at);
  add_for_kernels(catalogue, {"np.transpose", "array.transpose"}, [](Invocation& call) {
    const Value array = call.variadic(1, 1)[0];
    return transposed(
        call.cx, is_kernel_array(array) ? array : value_of(call.cx, elements_of(call.cx, array)),
        call.span());
  });
}

}  // namespace pk2cpp::frontend::numpy
