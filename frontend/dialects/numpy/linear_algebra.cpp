#include "frontend/dialects/numpy/linear_algebra.hpp"
#include "frontend/dialects/numpy/arrays.hpp"
#include "ir/text.hpp"

#include <algorithm>

#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend::numpy {
namespace {

[[noreturn]] void refuse_shapes(Invocation& call, std::string_view wanted,
                                const std::vector<Elements>& given) {
  call.cx.refuse(Diag::ShapeMismatch, call.span(), "'{}' takes {}, but is given {}", call.name(),
                 wanted, separated(given, " and ", [&](const Elements& each) {
                   return describe(call.cx, each.shape);
                 }));
}

std::vector<Elements> arrays_of(Invocation& call, std::size_t count) {
  std::vector<Elements> operands;
  for (const Value& value : call.variadic(count, count))
    operands.push_back(reusable(call.cx, shaped_elements_of(call.cx, value)));
  return operands;
}

Value dot(Invocation& call) {
  const Values& sides = call.variadic(2, 2);
  if (call.name() == "matmul" ||
      (is_array_like(call.cx, sides[0]) && is_array_like(call.cx, sides[1])))
    return matrix_product(call.cx, sides[0], sides[1], call.span());
  return frontend::call(call.cx, {Named{"np.multiply"}, call.span()}, call.arguments);
}

Value outer(Invocation& call) {
  Context& cx = call.cx;
  const std::vector<Elements> sides = arrays_of(call, 2);
  if (sides[0].shape.size() != 1 || sides[1].shape.size() != 1)
    refuse_shapes(call, "two vectors", sides);
  const auto at = [&cx, sides, span = call.span()](const Indices& i) {
    return number_of(cx, element_operator(cx, Operator::Multiply, sides[0].at({i[0]}),
                                          sides[1].at({i[1]}), span));
  };
  Elements result = make_elements(cx, {sides[0].shape[0], sides[1].shape[0]}, at, call.span());
  for (const Elements& side : sides) result.reads_freely(side);
  return value_of(cx, result);
}

Value cross(Invocation& call) {
  Context& cx = call.cx;
  const Span span = call.span();
  const std::vector<Elements> sides = arrays_of(call, 2);
  const bool are_planar = std::ranges::all_of(
      sides, [&](const Elements& side) { return fixed_lengths(cx, side.shape) == std::vector{2}; });
  for (const Elements& side : sides) {
    if (!are_planar &&
        (side.shape.size() != 1 || !matched_extent(cx, ir::integer(3, span), side.shape[0], span)))
      refuse_shapes(call, "two vectors of length 3, or of length 2", sides);
  }
  const auto at = [&](const Indices& i) {
    const auto term = [&](int first, int second) {
      const auto item = [&](const Elements& side, int shift) {
        return side.at({ir::integer((*ir::integer_value(i[0]) + shift) % 3, span)});
      };
      return arithmetic(cx, BinaryOp::Multiply, item(sides[0], first), item(sides[1], second),
                        span);
    };
    return arithmetic(cx, BinaryOp::Subtract, term(1, 2), term(2, 1), span);
  };
  return are_planar ? at({ir::integer(2, span)})
                    : value_of(cx, make_elements(cx, shape_from({3}, span), at, span));
}

Catalogue::Handler of_square_matrix(Builtin builtin) {
  return [builtin](Invocation& call) -> Value {
    Context& cx = call.cx;
    const std::size_t count = builtin == Builtin::Solve ? 2 : 1;
    std::vector<Expr> operands;
    for (const Value& value : call.variadic(count, count)) {
      const bool is_ready = value.is(TypeKind::FixedList) && is_kernel_array(value) &&
                            !value.as<Expr>()->is(Builtin::Shared);
      if (!is_array_like(cx, value))
        refuse_shapes(call, "a square matrix", {elements_of(cx, value)});
      operands.push_back(is_ready ? *value.as<Expr>()
                                  : small_array_of(cx, shaped_elements_of(cx, value)));
    }
    const std::vector<int> square = ir::shape_of(operands[0].type());
    const std::vector<int> last = ir::shape_of(operands.back().type());
    if (square.size() != 2 || square[0] != square[1] || last.size() > 2 || last[0] != square[0])
      refuse_shapes(call, count == 1 ? "a square matrix" : "a square matrix and as many rows",
                    arrays_of(call, count));
    Type element = Type::number(Scalar::Float32);
    for (const Expr& operand : operands) {
      const Type& own = ir::innermost_of(operand.type());
      if (own.is_half()) cx.unsupported(call.span(), fmt::format("'{}' of float16", call.name()));
      element =
          *join(element, own.scalar() < Scalar::Float32 ? Type::number(Scalar::Float64) : own);
    }
    for (Expr& operand : operands)
      operand = convert(cx, operand, ir::small_array_type(element, ir::shape_of(operand.type())));
    return call.result(builtin, builtin == Builtin::Determinant ? element : operands.back().type(),
                       operands);
  };
}

}  // namespace

void add_linear_algebra(Catalogue& catalogue) {
  add_for_kernels(catalogue, {"np.dot", "array.dot", "np.matmul"}, dot);
  add_for_kernels(catalogue, {"np.outer"}, outer);
  add_for_kernels(catalogue, {"np.cross"}, cross);
  add_for_kernels(catalogue, {"np.linalg.det"}, of_square_matrix(Builtin::Determinant));
  add_for_kernels(catalogue, {"np.linalg.inv"}, of_square_matrix(Builtin::Inverse));
  add_for_kernels(catalogue, {"np.linalg.solve"}, of_square_matrix(Builtin::Solve));
}

}  // namespace pk2cpp::frontend::numpy
