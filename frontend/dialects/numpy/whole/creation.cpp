#include "frontend/dialects/numpy/whole/creation.hpp"

#include <algorithm>

#include "frontend/dialects/common/arrays.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/stores.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

using whole::Array;

Type element_or(Context& cx, const Value& dtype, const Type& fallback) {
  const Type type = as_element(common::named_dtype(cx, dtype).value_or(fallback));
  if (type.is_half()) cx.unsupported(dtype.span, "an array of float16");
  return type;
}

/// With no value, its elements are left as they are.
Value new_array(Invocation& call, const Shape& shape, const Type& type, const Value& value) {
  Context& cx = call.cx;
  if (shape.empty()) cx.unsupported(call.span(), "a new array with no axes");
  if (value.is("None"))
    return whole::as_value(cx, whole::allocate(cx, "values", shape, type, call.span()));
  Array array = whole::converted(
      cx, whole::broadcast_to(cx, whole::array_of(cx, value), shape, call.span()), type);
  array.kind = Array::Kind::Computed;
  array.span = call.span();
  return whole::as_value(cx, array);
}

Value usual_content(const Invocation& call) {
  if (call.name().starts_with("empty") || call.name() == "ndarray") return none(call.span());
  return ir::integer(call.name().starts_with("ones") ? 1 : 0, call.span());
}

Value of_shape(Invocation& call) {
  Context& cx = call.cx;
  call.take("order");  // Every new array is row-major.
  const bool has_value = call.name() == "full";
  const Values given =
      has_value ? call.bind({"shape", "fill_value", "dtype"}, 2) : call.bind({"shape", "dtype"}, 1);
  const Type natural = has_value ? whole::array_of(cx, given[1]).type : ir::float_type();
  return new_array(call, shape_in(cx, given[0]), element_or(cx, given.back(), natural),
                   has_value ? given[1] : usual_content(call));
}

Value like_another(Invocation& call) {
  Context& cx = call.cx;
  const Value shape = call.take("shape");
  const bool has_value = call.name() == "full_like";
  const Values given =
      has_value ? call.bind({"a", "fill_value", "dtype"}, 2) : call.bind({"a", "dtype"}, 1);
  const Array model = whole::array_of(cx, given[0]);
  return new_array(call, shape.is("None") ? model.shape : shape_in(cx, shape),
                   element_or(cx, given.back(), model.type),
                   has_value ? given[1] : usual_content(call));
}

Value copied(Invocation& call) {
  Context& cx = call.cx;
  const Values given = call.name() == "copy"
                           ? call.bind({"a"}, 1)
                           : call.bind({"a", "dtype"}, call.name() == "astype" ? 2 : 1);
  const Array* masked = whole::array_in(given[0]);
  const Array source = masked != nullptr ? *masked : whole::array_of(cx, given[0]);
  Array array = whole::converted(
      cx, source, given.size() > 1 ? element_or(cx, given[1], source.type) : source.type);
  if (call.name() != "asarray") array.kind = Array::Kind::Computed;
  array.span = call.span();
  return whole::as_value(cx, array);
}

/// NumPy rounds each product of a progression, and which bin a value falls in can turn on that.
Expr unfused(const Expr& product) {
  if (!product.is(BinaryOp::Multiply) || !ir::is_float(product.type().scalar())) return product;
  return ir::intrinsic(Builtin::RoundedProduct, product.type(), product.span(), product.operands());
}

Array progression(Context& cx, const Expr& start, const Expr& stop, const Expr& step, Span span) {
  const Expr zero = ir::integer(0, span);
  const bool is_whole = start.type().is(Scalar::Int64);
  whole::raise_if(cx, compare(cx, BinaryOp::Equal, step, zero, span), {"ZeroDivisionError"}, span,
                  [](FormatBuilder& text) { text.add_text("the step cannot be zero"); });
  Expr count = ir::intrinsic(Builtin::RangeLength, ir::int_type(), span, {start, stop, step});
  if (!is_whole) {
    const Expr steps =
        ir::binary(BinaryOp::Divide, ir::binary(BinaryOp::Subtract, stop, start), step);
    count =
        ir::larger(convert(cx, ir::math(ir::MathFunction::Ceil, {steps}), ir::int_type()), zero);
  } else if (ir::integer_value(step) == 1) {
    count = whole::is_at_most(cx, start, stop) ? ir::minus(stop, start)
                                               : ir::larger(ir::minus(stop, start), zero);
  }
  const auto at = [&cx, start, step, is_whole](const Indices& index) {
    if (is_whole) return ir::plus(start, ir::times(index[0], step));
    // It goes by the gap between its first two.
    const Expr gap = ir::binary(BinaryOp::Subtract, ir::binary(BinaryOp::Add, start, step), start);
    return ir::binary(
        BinaryOp::Add, start,
        unfused(ir::binary(BinaryOp::Multiply, convert(cx, index[0], step.type()), gap)));
  };
  return whole::computed(cx, {whole::size_of(cx, count)}, at, span);
}

Array progression(Context& cx, Values bounds, Span span) {
  if (bounds.size() == 1) bounds.insert(bounds.begin(), ir::integer(0, span));
  if (bounds.size() == 2) bounds.emplace_back(ir::integer(1, span));
  const bool is_whole = std::ranges::all_of(bounds, [&](const Value& bound) {
    return number_of(cx, bound).type().scalar() < Scalar::Float32;
  });
  std::vector<Expr> held;
  for (const Value& bound : bounds) {
    held.push_back(
        is_whole ? whole::size_of(cx, integer_of(cx, bound, "a bound"))
                 : whole::array_of(cx, convert(cx, number_of(cx, bound), ir::float_type())).at({}));
  }
  return progression(cx, held[0], held[1], held[2], span);
}

class Grid final : public Entity {
 public:
  explicit Grid(bool is_dense) : is_dense_(is_dense) {}

  std::string description() const override { return is_dense_ ? "'np.mgrid'" : "'np.ogrid'"; }
  std::string key() const override { return description(); }

  std::optional<Value> subscript(Context& cx, const Values& slices, Span span) const override {
    if (!cx.takes_arrays_whole()) return std::nullopt;
    Values axes;
    for (const Value& slice : slices) {
      const auto* bounds = slice.as<Expr>();
      if (bounds == nullptr || !bounds->is(Builtin::Slice) || bounds->operands().empty() ||
          (*bounds)[1].is(Builtin::Omitted))
        cx.refuse(Diag::BadIndex, slice.span, "a grid takes slices that have an end");
      Values parts(bounds->operands().begin(), bounds->operands().end());
      if ((*bounds)[0].is(Builtin::Omitted)) parts[0] = ir::integer(0, span);
      const Array line = progression(cx, parts, span);
      Shape shape(slices.size(), ir::integer(1, span));
      shape[axes.size()] = line.shape[0];
      axes.push_back(whole::as_value(
          cx, whole::rearranged(line, shape, [axis = axes.size()](const Indices& at) {
            return Indices{at[axis]};
          })));
    }
    if (axes.size() == 1) return axes[0];
    if (!is_dense_) return tuple_of(cx, axes, span);
    const auto pick = [&cx, span](const Values& x) -> Value {
      Expr chosen = *x.back().as<Expr>();
      for (std::size_t axis = x.size() - 2; axis-- > 0;) {
        chosen = ir::select(compare(cx, BinaryOp::Equal, x[0], ir::integer(axis, span), span),
                            *x[axis + 1].as<Expr>(), chosen);
      }
      return chosen;
    };
    Shape planes(slices.size() + 1, ir::integer(1, span));
    planes[0] = ir::integer(slices.size(), span);
    axes.insert(
        axes.begin(),
        whole::as_value(cx, whole::computed(
                                cx, planes, [](const Indices& at) { return at[0]; }, span)));
    return whole::map(cx, axes, span, pick);
  }

 private:
  bool is_dense_;
};

Value named_type(const Type& type, Span span) {
  return {Named{"np." + ir::to_string(as_element(type))}, span};
}

Value result_type(Invocation& call) {
  std::optional<Type> common;
  for (const Value& value : call.variadic(1)) {
    const std::optional<Type> named = number_type(call.cx, value);
    const Type own = named ? as_element(*named) : whole::array_of(call.cx, value).type;
    common = common && *common != own ? promote_elements(*common, own) : own;
  }
  return named_type(*common, call.span());
}

}  // namespace

Shape shape_in(Context& cx, const Value& given) {
  Shape shape = common::extents_of(cx, given);
  for (Expr& extent : shape) {
    extent = whole::size_of(cx, extent);
    const Expr zero = ir::integer(0, given.span);
    if (whole::is_at_most(cx, zero, extent)) continue;
    whole::raise_if(
        cx, compare(cx, BinaryOp::Less, extent, zero, given.span), {"ValueError"}, given.span,
        [](FormatBuilder& text) { text.add_text("negative dimensions are not allowed"); });
  }
  return shape;
}

Value grid(bool is_dense, Span span) { return make_entity<Grid>(span, is_dense); }

void add_whole_creation(Catalogue& catalogue) {
  catalogue.add_for_array_functions({"np.zeros", "np.ones", "np.empty", "np.ndarray", "np.full"},
                                    of_shape);
  catalogue.add_for_array_functions(
      {"np.zeros_like", "np.ones_like", "np.empty_like", "np.full_like"}, like_another);
  catalogue.add_for_array_functions(
      {"np.array", "np.asarray", "np.copy", "array.copy", "array.astype", "number.astype"}, copied);
  catalogue.add_for_array_functions({"np._unfused"}, [](Invocation& call) {
    Array products = whole::array_of(call.cx, call.variadic(1, 1)[0]);
    products.at = [at = products.at](const Indices& indices) { return unfused(at(indices)); };
    return whole::as_value(call.cx, products);
  });
  catalogue.add_for_array_functions({"np.arange"}, [](Invocation& call) {
    const Value dtype = call.take("dtype");
    const Array line = progression(call.cx, call.variadic(1, 3), call.span());
    const Type type = element_or(call.cx, dtype, line.type);
    whole::require_castable(call.cx, line.type, type, "'arange'", call.span());
    return whole::as_value(call.cx, whole::converted(call.cx, line, type));
  });
  catalogue.add_for_array_functions({"np.result_type"}, result_type);
  catalogue.add_for_array_functions({"np._total_type"}, [](Invocation& call) {
    return named_type(total_type(whole::array_of(call.cx, call.variadic(1, 1)[0]).type),
                      call.span());
  });
}

}  // namespace pk2cpp::frontend::numpy
