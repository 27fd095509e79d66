#include "frontend/lower/whole/broadcasting.hpp"

#include <algorithm>

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/types/promotion.hpp"
#include "ir/access_path.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend::whole {
namespace {

Expr differs(const Expr& left, const Expr& right) {
  return make_binary(BinaryOp::NotEqual, left, right, ir::bool_type(), left.span());
}

Expr both(const Expr& left, const Expr& right) {
  if (ir::integer_value(left)) return ir::integer_value(left) == 1 ? right : left;
  if (ir::integer_value(right)) return ir::integer_value(right) == 1 ? left : right;
  return ir::binary(BinaryOp::And, left, right);
}

void raise_about(Context& cx, const Expr& condition, std::string_view fault,
                 const std::vector<Shape>& shapes, Span span) {
  raise_if(cx, condition, {"ValueError"}, span, [&](FormatBuilder& text) {
    text.add_text(fault);
    for (const Shape& shape : shapes) {
      text.add_text(&shape == shapes.data() ? " " : " and ");
      add_shape(text, shape);
    }
  });
}

bool is_one(Context& cx, const Expr& extent) {
  const std::optional<Expr> size = known_size(cx, extent);
  return size && ir::integer_value(*size) == 1;
}

/// For an extent that differs from another. A library leaves that to its general version.
bool turns_out_one(Context& cx, const Expr& extent) {
  return cx.round.live_call != nullptr && are_equal(cx, extent, ir::integer(1, extent.span()));
}

/// The extents have been checked.
Array stretched(Context& cx, const Array& given, const Shape& shape) {
  enum class Axis { Kept, Repeated, Either };
  const std::size_t skipped = shape.size() - given.rank();
  std::vector<Axis> axes;
  for (const Expr& extent : given.shape) {
    const Expr& wanted = shape[skipped + axes.size()];
    axes.push_back(is_one(cx, extent) ? (is_one(cx, wanted) ? Axis::Kept : Axis::Repeated)
                   : are_equal(cx, extent, wanted) ? Axis::Kept
                                                   : Axis::Either);
  }
  const bool repeats = skipped > 0 || std::ranges::count(axes, Axis::Repeated) > 0;
  const Array array = repeats ? for_rereading(cx, given) : given;
  const auto at = [array, axes, skipped](const Indices& indices) {
    Indices own(indices.begin() + static_cast<std::ptrdiff_t>(skipped), indices.end());
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      if (axes[axis] == Axis::Repeated) own[axis] = ir::integer(0, array.span);
      if (axes[axis] == Axis::Either)
        own[axis] = ir::smaller(own[axis], ir::plus(array.shape[axis], -1));
    }
    return array.at(own);
  };
  return {shape, array.type, at, array.span};
}

Shape common_shape(Context& cx, const Shape& first, const Shape& second, Span span) {
  Shape shape = first.size() >= second.size() ? first : second;
  const Expr one = ir::integer(1, span);
  for (std::size_t back = 1; back <= std::min(first.size(), second.size()); ++back) {
    const Expr& a = first[first.size() - back];
    const Expr& b = second[second.size() - back];
    Expr& extent = shape[shape.size() - back];
    if (is_one(cx, b) || (!is_one(cx, a) && (are_equal(cx, a, b) || turns_out_one(cx, b)))) {
      extent = a;
    } else if (is_one(cx, a) || turns_out_one(cx, a)) {
      extent = b;
    } else {
      raise_about(cx, both(differs(a, b), both(differs(a, one), differs(b, one))),
                  "operands could not be broadcast together with shapes", {first, second}, span);
      extent = ir::integer_value(a)
                   ? a
                   : pin(cx, "extent", ir::select(differs(a, one), a, b), {.choices = {a, b}});
    }
  }
  return shape;
}

/// Over whole arrays, a mathematical function may be one for vector lanes.
Expr in_vectors(const Expr& given) {
  using ir::MathFunction;
  return ir::rewritten(given, [](const Expr& part) -> std::optional<Expr> {
    if (!part.type().is(TypeKind::Number) || !ir::is_float(part.type().scalar()))
      return std::nullopt;
    const auto by = [&](MathFunction function, std::vector<Expr> operands) {
      return Expr(ir::Math{function, ir::has_vector_version(function)}, part.type(), part.span(),
                  std::move(operands));
    };
    if (const auto* math = part.as<ir::Math>()) return by(math->function, part.operands());
    if (part.is(Builtin::Abs) && ir::is_view_element(part[0]) &&
        ir::is_complex(part[0].type().scalar())) {
      return by(MathFunction::Hypot,
                {ir::intrinsic(Builtin::Real, part.type(), part.span(), {part[0]}),
                 ir::intrinsic(Builtin::Imag, part.type(), part.span(), {part[0]})});
    }
    if (!part.is(BinaryOp::Power)) return std::nullopt;
    const auto* exponent = part[1].as<ir::Constant>();
    if (exponent != nullptr && exponent->value == ir::Literal{2.0}) return std::nullopt;
    if (exponent != nullptr && exponent->value == ir::Literal{0.5})
      return by(MathFunction::Sqrt, {part[0]});
    return by(MathFunction::Pow, part.operands());
  });
}

/// The operand whose mask all the arrays among them have, or null.
const Array* common_mask(Context& cx, const Values& operands) {
  const Array* model = nullptr;
  for (const Value& operand : operands) {
    if (operand.is(TypeKind::Number)) continue;
    const Array* array = array_in(operand);
    if (array == nullptr || !have_one_mask(cx, model != nullptr ? *model : *array, *array))
      return nullptr;
    model = array;
  }
  return model;
}

}  // namespace

Expr narrowed(Context& cx, const Expr& result, const Values& operands) {
  if (!result.type().is(Scalar::Int64)) return result;
  Type common = ir::int_type();
  for (const Value& operand : operands)
    common = promote_elements(common, operand.as<Expr>()->type());
  return ir::is_signed(common.scalar()) ? convert(cx, result, common) : result;
}

Shape broadcast(Context& cx, std::vector<Array>& operands, Span span) {
  Shape shape;
  for (const Array& operand : operands) shape = common_shape(cx, shape, operand.shape, span);
  for (Array& operand : operands) operand = stretched(cx, operand, shape);
  return shape;
}

Array broadcast_to(Context& cx, const Array& given, const Shape& shape, Span span) {
  constexpr std::string_view fault = "could not broadcast an array into another, with shapes";
  const Expr one = ir::integer(1, span);
  Array array = given;
  while (array.rank() > shape.size()) {
    require_equal(cx, array.shape[0], one, fault, {given.shape, shape}, span);
    array =
        rearranged(array, {array.shape.begin() + 1, array.shape.end()}, [span](Indices indices) {
          indices.insert(indices.begin(), ir::integer(0, span));
          return indices;
        });
  }
  for (std::size_t back = 1; back <= array.rank(); ++back) {
    const Expr& own = array.shape[array.rank() - back];
    const Expr& wanted = shape[shape.size() - back];
    if (is_one(cx, own) || are_equal(cx, own, wanted) || turns_out_one(cx, own)) continue;
    raise_about(cx, both(differs(own, wanted), differs(own, one)), fault, {given.shape, shape},
                span);
  }
  return stretched(cx, array, shape);
}

void require_equal(Context& cx, const Expr& first, const Expr& second, std::string_view fault,
                   const std::vector<Shape>& shapes, Span span) {
  if (!are_equal(cx, first, second)) raise_about(cx, differs(first, second), fault, shapes, span);
}

bool have_one_mask(Context& cx, const Array& first, const Array& second) {
  if (!first.mask || !second.mask || first.rank() != second.rank()) return false;
  const Indices indices = any_indices(cx, first.shape);
  return ir::same(element_at(cx, first.mask, indices), element_at(cx, second.mask, indices)) &&
         std::ranges::equal(first.shape, second.shape,
                            [&](const Expr& a, const Expr& b) { return are_equal(cx, a, b); });
}

Value map(Context& cx, const Values& operands, Span span,
          const std::function<Value(const Values&)>& function) {
  const Array* masked = common_mask(cx, operands);
  std::vector<Array> all;
  for (const Value& operand : operands)
    all.push_back(masked != nullptr && array_in(operand) != nullptr ? *array_in(operand)
                                                                    : array_of(cx, operand));
  Shape shape = broadcast(cx, all, span);
  const auto at = [&cx, all, function](const Indices& indices) {
    Values numbers;
    for (const Array& operand : all) numbers.emplace_back(operand.at(indices));
    return in_vectors(narrowed(cx, number_of(cx, function(numbers)), numbers));
  };
  Array result = computed(cx, std::move(shape), at, span);
  if (masked != nullptr) result.mask = masked->mask;
  return as_value(cx, result);
}

}  // namespace pk2cpp::frontend::whole
