// The algebra of shapes and subscripts, which are mostly linear, and the checks made of them.
#include "frontend/dace/dataflow.hpp"

namespace pk2cpp::frontend::dace {
namespace {

/// A constant plus multiples of terms that are not sums themselves.
struct Sum {
  std::vector<std::pair<Expr, Integer>> terms;
  Integer constant = 0;

  void add(const Context& cx, const Expr& expr, Integer factor) {
    // Larger numbers stay terms, so that no product here can overflow.
    const auto small = [&](const Expr& part) {
      const std::optional<Integer> value = cx.known_integer(part);
      return value && in_range(Scalar::Int32, *value) && in_range(Scalar::Int32, factor)
                 ? value
                 : std::nullopt;
    };
    if (const std::optional<Integer> value = small(expr)) {
      constant += factor * *value;
    } else if (expr.is(BinaryOp::Add) || expr.is(BinaryOp::Subtract)) {
      add(cx, expr[0], factor);
      add(cx, expr[1], expr.is(BinaryOp::Add) ? factor : -factor);
    } else if (expr.is(BinaryOp::Multiply) && (small(expr[0]) || small(expr[1]))) {
      const std::size_t known = small(expr[0]) ? 0 : 1;
      add(cx, expr[1 - known], factor * *small(expr[known]));
    } else if (expr.as<ir::Unary>() != nullptr && expr.as<ir::Unary>()->op == ir::UnaryOp::Negate) {
      add(cx, expr[0], -factor);
    } else {
      const auto like = std::find_if(terms.begin(), terms.end(),
                                     [&](const auto& term) { return ir::same(term.first, expr); });
      (like != terms.end() ? *like : terms.emplace_back(expr, 0)).second += factor;
      std::erase_if(terms, [](const auto& term) { return term.second == 0; });
    }
  }

  Expr to_expr(Context& cx, Span span) {
    std::stable_partition(terms.begin(), terms.end(),
                          [](const auto& term) { return term.second > 0; });
    const bool constant_first = terms.empty() || terms[0].second < 0;
    std::optional<Expr> total;
    if (constant_first) total = ir::integer(constant, span);
    const auto append = [&](const Expr& term, bool negative) {
      total = total ? arithmetic(cx, negative ? "-" : "+", *total, term, span) : term;
    };
    const auto size = [&](Integer value) { return ir::integer(value < 0 ? -value : value, span); };
    for (const auto& [term, factor] : terms) {
      append(factor == 1 || factor == -1 ? term : arithmetic(cx, "*", size(factor), term, span),
             factor < 0);
    }
    if (!constant_first && constant != 0) append(size(constant), constant < 0);
    return *total;
  }
};

}  // namespace

Expr simplified(Context& cx, const Expr& expr) {
  Sum sum;
  sum.add(cx, expr, 1);
  return sum.to_expr(cx, expr.span());
}

Expr substituted(const Expr& expr, const std::unordered_map<SymbolId, Expr>& values) {
  if (const auto* variable = expr.as<ir::Variable>()) {
    const auto found = values.find(variable->symbol);
    return found == values.end() ? expr : found->second;
  }
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(substituted(operand, values));
  return expr.with_operands(std::move(operands));
}

std::optional<Expr> solve(Context& cx, const Equation& equation, SymbolId unknown) {
  Sum rest;
  rest.add(cx, equation.actual, 1);
  rest.add(cx, equation.declared, -1);
  Integer factor = 0;
  for (const auto& [term, multiple] : rest.terms) {
    if (term.is(unknown)) factor = -multiple;
    if (!term.is(unknown) && ir::mentions(term, unknown)) return std::nullopt;
  }
  if (factor == 0) return std::nullopt;
  std::erase_if(rest.terms, [&](const auto& term) { return term.first.is(unknown); });
  const Span span = equation.declared.span();
  const Expr multiple = rest.to_expr(cx, span);
  // An extent that does not divide fails the check that follows.
  return factor == 1 ? multiple : arithmetic(cx, "//", multiple, ir::integer(factor, span), span);
}

bool Dataflow::is_invariant(const Expr& expr) const {
  bool invariant = expr.effect() == ir::Effect::Pure;
  ir::walk(expr, [&](const Expr& part) {
    const auto* variable = part.as<ir::Variable>();
    if (variable == nullptr) return;
    const SymbolId symbol = variable->symbol;
    invariant &= cx.module[symbol].constant || invariants.contains(symbol) ||
                 std::any_of(frame.captures.begin(), frame.captures.end(),
                             [&](const Capture& capture) { return capture.parameter == symbol; });
  });
  return invariant;
}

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
  flow.prologue.push_back({ir::If{{{condition, {{ir::Evaluate{raise}, span}}}}, {}}, span});
}

void require_extent(Dataflow& flow, const Equation& equation, std::string_view because, Span span) {
  Context& cx = flow.cx;
  const Expr excess = simplified(cx, arithmetic(cx, "-", equation.actual, equation.declared, span));
  const std::string axis = fmt::format("axis {} of '{}'", equation.axis, equation.array);
  if (const std::optional<Integer> difference = cx.known_integer(excess)) {
    if (*difference == 0) return;
    flow.refuse(span, "{} is {} {} than {}", axis,
                ir::to_string(*difference < 0 ? -*difference : *difference),
                *difference < 0 ? "shorter" : "longer", because);
  }
  const Expr differs = compare(cx, "!=", equation.actual, equation.declared, span);
  if (flow.is_invariant(differs)) {
    const Expr check = ir::intrinsic(Builtin::RequireExtent, {}, span,
                                     {equation.actual, equation.declared, text_of(cx, axis, span),
                                      text_of(cx, std::string(because), span)});
    return flow.prologue.push_back({ir::Evaluate{check}, span});
  }
  // It depends on an index or on data, so it cannot be known before the program starts.
  const Expr message = text_of(cx, fmt::format("{} is not as long as {}", axis, because), span);
  const Expr stop = ir::intrinsic(Builtin::Fail, {}, span, {message});
  cx.emit(ir::If{{{differs, {{ir::Evaluate{stop}, span}}}}, {}}, span);
}

void require_shape(Dataflow& flow, const Container& container, const std::vector<Expr>& shape,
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
