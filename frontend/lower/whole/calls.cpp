#include "frontend/lower/whole/calls.hpp"

#include <algorithm>

#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/lower/whole/choices.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/exits.hpp"

namespace pk2cpp::frontend::whole {
namespace {

/// What the `return` statements of one call give.
class Results {
 public:
  Results(Context& cx, const syntax::Function& definition)
      : cx_(cx),
        definition_(definition),
        region_(cx.regions.current),
        choice_(cx, definition.name + "_result", definition.span) {}

  void add(const Value& value) {
    if (!direct_ && !choice_.first() && cx_.regions.current == region_) direct_ = value;
    if (!direct_ && !choice_.assign(value)) {
      cx_.refuse(Diag::TypeConflict, value.span, "'{}' returns {} here, but {} elsewhere",
                 definition_.name, describe(value), describe(*choice_.first()));
    }
    cx_.emit(ir::Return{}, value.span);
  }

  bool has_branches() const { return choice_.first().has_value(); }

  Value finish(bool reaches_end) {
    if (!has_branches()) return direct_.value_or(none(definition_.span));
    if (reaches_end && !choice_.first()->is("None"))
      cx_.refuse(Diag::TypeConflict, definition_.body.back().span,
                 "'{}' may end here without returning a value", definition_.name);
    return choice_.read();
  }

 private:
  Context& cx_;
  const syntax::Function& definition_;
  std::size_t region_;
  Choice choice_;
  std::optional<Value> direct_;  // Of a first `return` that is the only one to run.
};

}  // namespace

Value call_inline(Context& cx, const Closure& closure, Arguments arguments) {
  if (closure.self) arguments.positional.insert(arguments.positional.begin(), *closure.self);
  const std::vector<const syntax::Parameter*> parameters = parameters_of(cx, closure, false);
  const Values values = match_arguments(cx, closure, parameters, arguments);
  return write_out(cx, closure, arguments.span, [&] {
    for (std::size_t i = 0; i < values.size(); ++i) bind_parameter(cx, *parameters[i], values[i]);
  });
}

Value write_out(Context& cx, const Closure& closure, Span use, const std::function<void()>& bind) {
  const syntax::Function& definition = *closure.definition;
  check_definition(cx, closure);
  if (is_cached(cx, closure)) cx.unsupported(use, "a cached function");
  std::vector<const syntax::Function*> callers = cx.frame->arrays->callers;
  if (std::ranges::count(callers, &definition) > 0)
    cx.refuse(Diag::Recursion, use, "'{}' calls itself; use a loop", definition.name);
  if (++cx.round.specialisation_counts[&definition] > limits::specialisations) {
    cx.refuse(Diag::Limit, use, "'{}' is written out more than the limit of {} times",
              definition.name, limits::specialisations);
  }
  callers.push_back(&definition);
  const Override deeper(cx.frame->arrays->callers, std::move(callers));
  const std::string key = fmt::format("{} {}:{}-{} {}", cx.scope->id, use.file, use.begin, use.end,
                                      key_of(Value(Closure{&definition, closure.scope}, use)));
  const Override inside(cx.scope, &open_scope(cx, closure, key));
  const Override as_python(cx.frame->intercept, nullptr);
  const Override plain_calls(cx.frame->arrays->intercept_call, nullptr);
  const Override exact(cx.frame->arrays->trusts_slices, false);
  const bool is_typed = cx.catalogue().decorator(role_of(
                            cx, definition.decorators, closure.scope)) == Decorator::TypedFunction;
  const Override converts(cx.frame->converts, is_typed || !cx.takes_arrays_whole());
  bind();
  return lower_inline(cx, definition);
}

void bind_parameter(Context& cx, const syntax::Parameter& parameter, const Value& argument) {
  const auto* given = argument.as<Expr>();
  const std::string& name = parameter.name;
  if (argument.is(TypeKind::View) && is_kernel_array(argument) && cx.takes_arrays_whole())
    return bind_parameter(cx, parameter, as_value(cx, of_variable(cx, *given)));
  const bool is_rebound = cx.scope->locals->bindings.contains(name) ||
                          cx.knowledge.habits.rebound_from_afar.contains(name);
  if (given == nullptr || is_rebound) return assign_name(cx, name, argument, parameter.span);
  if (cx.known(*given)) return bind_name(cx, name, argument, parameter.span);
  if (given->as<ir::Variable>() != nullptr &&
      (argument.is(TypeKind::View) || is_invariant(cx, *given) ||
       cx.frame->arrays->bounds.contains(given->as<ir::Variable>()->symbol)) &&
      given->type() == cx.module[given->as<ir::Variable>()->symbol].type)
    return bind_symbol(cx, name, given->as<ir::Variable>()->symbol, parameter.span);
  assign_name(cx, name, argument, parameter.span);
}

Value lower_inline(Context& cx, const syntax::Function& definition) {
  const std::uint64_t start = cx.round.clock;
  const std::size_t errors_before = cx.diagnostics.error_count();
  Results results(cx, definition);
  bool is_complete = true;
  const Override on_return(cx.frame->on_return, [&](const Value& value) { results.add(value); });
  ir::Block body = cx.collect([&] { lower_body(cx, definition); });
  for (const auto& binding : cx.scope->bindings) is_complete &= !binding.second.failed;
  const bool reaches_end = falls_through(body);
  ir::remove_returns(body, std::nullopt, cx.module);
  cx.splice(std::move(body));
  if (!is_complete || cx.diagnostics.error_count() > errors_before) throw Refusal{};
  if (results.has_branches()) forget_since(cx, start);
  return results.finish(reaches_end);
}

}  // namespace pk2cpp::frontend::whole
