#include "frontend/lower/whole/proofs.hpp"

#include <algorithm>

#include "frontend/lower/conversions.hpp"
#include "ir/analysis/launches.hpp"

namespace pk2cpp::frontend::whole {
namespace {

using Form = ir::Affine<Expr>;

// A library's usual call.
constexpr Integer usual_extent = 1024;
constexpr Integer usual_integer = 64;

std::optional<SymbolId> source_of(const Context& cx, SymbolId parameter) {
  const auto& sources = cx.frame->arrays->sources;
  if (const auto found = sources.find(parameter); found != sources.end()) return found->second;
  const auto capture = std::ranges::find(cx.frame->captures, parameter, &Capture::parameter);
  if (capture == cx.frame->captures.end() || capture->source.root == nullptr) return std::nullopt;
  return capture->source.root->symbol;
}

/// The value of a form of invariants in the call at hand.
std::optional<Integer> example_of(const Context& cx, const Form& form) {
  const ArrayFunction& arrays = *cx.frame->arrays;
  if (!arrays.speculates) return std::nullopt;
  const LiveCall* call = cx.round.live_call;
  const auto given = [&](const Expr& part) -> std::optional<Integer> {
    const bool is_extent = part.is(Builtin::Extent);
    const auto* variable = (is_extent ? part[0] : part).as<ir::Variable>();
    if (variable == nullptr) return std::nullopt;
    if (call == nullptr) return is_extent ? usual_extent : usual_integer;
    const std::optional<SymbolId> source = source_of(cx, variable->symbol);
    if (!source) return std::nullopt;
    if (!is_extent) return call->value(*source);
    const std::optional<Integer> axis = ir::integer_value(part[1]);
    return axis ? std::optional(call->extent(*source, static_cast<std::size_t>(*axis)))
                : std::nullopt;
  };
  return ir::evaluate(ir::substituted(ir::to_expr(form, {}), arrays.definitions), given);
}

void assume(Context& cx, const Form& form) {
  std::vector<Form>& premises = cx.frame->arrays->premises;
  const auto like = std::ranges::find_if(
      premises, [&](const Form& other) { return (other - form).terms.empty(); });
  if (like == premises.end()) return premises.push_back(form);
  like->constant = std::min(like->constant, form.constant);
}

/// Puts a bound in place of the newest variable, until only invariants are left.
class Prover {
 public:
  explicit Prover(Context& cx) : cx_(cx), arrays_(*cx.frame->arrays) {}

  bool prove(const Form& given) {
    const std::optional<Expr> size = known_size(cx_, ir::to_expr(given, {}));
    if (!size || --steps_ < 0) return false;
    const Form form = ir::affine_of(*size);
    std::optional<SymbolId> newest;
    for (const auto& [term, factor] : form.terms) {
      if (!is_invariant(cx_, term))
        newest = std::max(newest, std::optional(term.as<ir::Variable>()->symbol));
    }
    if (!newest) return accept(form);
    const Expr variable = cx_.module.variable(*newest, {});
    const Integer factor = form.coefficient_of(variable);
    const auto holds_at = [&](const Expr& bound) {
      return prove(form + (ir::affine_of(bound) - ir::affine_of(variable)) * factor);
    };
    const ArrayFunction::Bounds& bounds = arrays_.bounds.at(*newest);
    if (std::ranges::any_of(factor > 0 ? bounds.lower : bounds.upper, holds_at)) return true;
    const std::size_t before = needs.size();
    if (!bounds.choices.empty() && std::ranges::all_of(bounds.choices, holds_at)) return true;
    needs.resize(before);
    return false;
  }

  std::vector<Form> needs;
  std::optional<Form> unmet;

 private:
  bool accept(const Form& form) {
    const auto is_positive_extent = [&](const std::pair<Expr, Integer>& term) {
      return term.second > 0 && term.first.as<ir::Variable>() != nullptr &&
             arrays_.extents.contains(term.first.as<ir::Variable>()->symbol);
    };
    if (form.constant >= 0 && std::ranges::all_of(form.terms, is_positive_extent)) return true;
    const std::optional<Integer> value = form.terms.empty() ? form.constant : example_of(cx_, form);
    if (value >= 0) needs.push_back(form);
    if (value && *value < 0) unmet = form;
    return value >= 0;
  }

  Context& cx_;
  const ArrayFunction& arrays_;
  int steps_ = 200;
};

/// Has one of the extents in `zero` stand for the rest of it, so that equal ranges look alike.
void assume_zero(Context& cx, const Form& zero) {
  assume(cx, zero);
  assume(cx, zero * -1);
  ArrayFunction& arrays = *cx.frame->arrays;
  std::optional<SymbolId> newest;
  for (const auto& [term, factor] : zero.terms) {
    const auto* variable = term.as<ir::Variable>();
    if (variable == nullptr || !arrays.extents.contains(variable->symbol)) continue;
    const auto has_it = [&](const auto& other) {
      return ir::mentions(other.first, variable->symbol);
    };
    if (ir::magnitude(factor) == 1 && std::ranges::count_if(zero.terms, has_it) == 1)
      newest = std::max(newest, std::optional(variable->symbol));
  }
  if (!newest) return;
  const Expr extent = cx.module.variable(*newest, {});
  const ir::Substitution solved = {
      {*newest, ir::to_expr(ir::affine_of(extent) - zero * zero.coefficient_of(extent),
                            cx.module[*newest].span)}};
  for (auto& entry : arrays.equals) entry.second = tidy(ir::substituted(entry.second, solved));
  arrays.equals.insert(*solved.begin());
}

bool is_of_invariants(const Context& cx, const Form& form) {
  return std::ranges::all_of(form.terms,
                             [&](const auto& term) { return is_invariant(cx, term.first); });
}

}  // namespace

Verdict prove_not_negative(Context& cx, const Expr& size) {
  Prover prover(cx);
  if (prover.prove(ir::affine_of(size))) {
    for (const Form& need : prover.needs) assume(cx, need);
    return Verdict::Proved;
  }
  if (!prover.unmet || (!prover.unmet->terms.empty() && cx.round.live_call == nullptr))
    return Verdict::Open;
  // A later call that does meet it deserves a version of its own.
  if (!prover.unmet->terms.empty()) assume(cx, Form{-1} - *prover.unmet);
  return Verdict::Refuted;
}

bool is_at_most(Context& cx, const Expr& left, const Expr& right) {
  return prove_not_negative(cx, ir::minus(right, left)) == Verdict::Proved;
}

bool are_equal(Context& cx, const Expr& left, const Expr& right) {
  const std::optional<Expr> difference = known_size(cx, ir::minus(left, right));
  if (!difference) return false;
  const Form gap = ir::affine_of(*difference);
  if (gap.terms.empty()) return gap.constant == 0;
  const std::optional<Integer> value =
      is_of_invariants(cx, gap) ? example_of(cx, gap) : std::nullopt;
  if (!value) return false;
  if (cx.round.live_call != nullptr && *value != 0) {
    const Expr distance = ir::intrinsic(Builtin::Abs, ir::int_type(), left.span(), {*difference});
    assume(cx, {-1, {{distance, 1}}});
    return false;
  }
  assume_zero(cx, gap);
  return true;
}

std::optional<Integer> constant_of(Context& cx, const Expr& integer) {
  const std::optional<Expr> size = known_size(cx, integer);
  if (!size) return std::nullopt;
  const Form form = ir::affine_of(*size);
  if (form.terms.empty()) return form.constant;
  if (cx.round.live_call == nullptr || !is_of_invariants(cx, form)) return std::nullopt;
  const std::optional<Integer> value = example_of(cx, form);
  if (value) assume_zero(cx, form - Form{*value});
  return value;
}

bool may_overlap(Context& cx, SymbolId first, SymbolId second) {
  ArrayFunction& arrays = *cx.frame->arrays;
  if (cx.round.live_call != nullptr)
    return cx.round.live_call->may_overlap(source_of(cx, first).value(),
                                           source_of(cx, second).value());
  arrays.assumes_apart |= arrays.speculates;
  return !arrays.speculates;
}

void raise_if(Context& cx, const Expr& condition, const ir::Module::Exception& exception, Span span,
              const std::function<void(FormatBuilder&)>& message) {
  if (cx.known_integer(condition) == 0) return;
  const Override on_host(cx.frame->nest, Nest::Host);
  FormatBuilder text(cx, span);
  text.add_field(cx.raising(exception, span));
  // An interpreter takes this apart, as it does a kernel's failure.
  text.add_text(cx.module.hosted ? ": " + exception.name + ": " : ": ");
  message(text);
  const Expr name = text_of(cx, cx.module.hosted ? "KernelError" : exception.name, span);
  const ir::Stmt raise{
      ir::Evaluate{ir::intrinsic(Builtin::Raise, {}, span, {name, text.finish(Builtin::Format)})},
      span};
  cx.emit(cx.known(condition) ? raise : ir::only_if(condition, {raise}, span));
}

void add_shape(FormatBuilder& text, const std::vector<Expr>& shape) {
  text.add_text("(");
  for (const Expr& extent : shape) {
    if (&extent != shape.data()) text.add_text(", ");
    text.add_value(extent);
  }
  text.add_text(shape.size() == 1 ? ",)" : ")");
}

}  // namespace pk2cpp::frontend::whole
