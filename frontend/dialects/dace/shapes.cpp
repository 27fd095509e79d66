// The checks that a program makes of its shapes.
#include <algorithm>

#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/extents.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/operators.hpp"

namespace pk2cpp::frontend::dace {

void raise_if(Dataflow& flow, const Expr& condition, const std::string& exception,
              const std::function<void(FormatBuilder&)>& message) {
  Context& cx = flow.cx;
  if (cx.known_integer(condition) == 0) return;
  const Span span = condition.span();
  const Override on_host(cx.frame->nest, Nest::Host);
  FormatBuilder text(cx, span);
  message(text);
  const Expr raise = ir::intrinsic(Builtin::Raise, {}, span,
                                   {text_of(cx, exception, span), text.finish(Builtin::Format)});
  flow.arrays.prologue.push_back({ir::If{{{condition, {{ir::Evaluate{raise}, span}}}}, {}}, span});
}

void require_extent(Dataflow& flow, const Equation& equation, std::string_view because, Span span) {
  Context& cx = flow.cx;
  const Expr excess =
      simplified(cx, arithmetic(cx, BinaryOp::Subtract, equation.actual, equation.declared, span));
  const std::string axis = fmt::format("axis {} of '{}'", equation.axis, equation.array);
  if (const std::optional<Integer> difference = cx.known_integer(excess)) {
    if (*difference == 0) return;
    flow.refuse(span, "{} is {} {} than {}", axis,
                ir::to_string(*difference < 0 ? -*difference : *difference),
                *difference < 0 ? "shorter" : "longer", because);
  }
  const Expr differs = compare(cx, BinaryOp::NotEqual, equation.actual, equation.declared, span);
  if (whole::is_invariant(cx, differs)) {
    const Expr check = ir::intrinsic(Builtin::RequireExtent, {}, span,
                                     {equation.actual, equation.declared, text_of(cx, axis, span),
                                      text_of(cx, std::string(because), span)});
    return flow.arrays.prologue.push_back({ir::Evaluate{check}, span});
  }
  if (whole::are_equal(cx, equation.actual, equation.declared)) return;
  // It depends on an index or on data, so it cannot be known before the program starts.
  const Expr message = text_of(cx, fmt::format("{} is not as long as {}", axis, because), span);
  const Expr stop = ir::intrinsic(Builtin::Fail, {}, span, {message});
  cx.emit(ir::If{{{differs, {{ir::Evaluate{stop}, span}}}}, {}}, span);
}

void require_shape(Dataflow& flow, const ArrayValue& container, const std::vector<Expr>& shape,
                   std::string_view because, Span span) {
  if (container.rank() != shape.size()) {
    flow.cx.refuse(Diag::RankMismatch, span, "this part of '{}' has rank {}, but {} rank {}",
                   container.name, container.rank(), because, shape.size());
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    require_extent(flow, {container.name, axis, shape[axis], container.shape()[axis]}, because,
                   span);
}

}  // namespace pk2cpp::frontend::dace
