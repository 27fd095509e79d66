#include "frontend/lower/functions.hpp"

#include <algorithm>

#include "frontend/check/finish.hpp"
#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/block_scopes.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/faults.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;

/// The decorator's own name, without reporting what cannot be resolved.
std::string decorator_name(Context& cx, const syntax::Expr& decorator, Scope* scope) {
  const syntax::Expr* callee = decorator.is(ExprKind::Call) ? decorator.parts.data() : &decorator;
  if (!callee->is(ExprKind::Name) && !callee->is(ExprKind::Attribute)) return "";
  const Override inside(cx.scope, scope);
  const Override quiet(cx.diagnostics, Diagnostics{});
  std::string name;
  cx.attempt([&] {
    cx.collect([&] {
      const Value value = lower(cx, *callee);
      if (const auto* named = value.as<Named>()) name = named->path;
    });
  });
  return name;
}

bool is_constant(const Context& cx, const Value& value) {
  const auto* expr = value.as<Expr>();
  if (expr == nullptr || cx.known(*expr)) return true;
  return expr->type().is(TypeKind::Tuple) && expr->as<ir::Aggregate>() != nullptr &&
         std::all_of(expr->operands().begin(), expr->operands().end(),
                     [&](const Expr& item) { return is_constant(cx, item); });
}

std::string function_name(const Closure& closure) {
  const std::string& name = closure.definition->name;
  if (closure.owner == nullptr) return name;
  const std::size_t first = std::min(name.find_first_not_of('_'), name.size() - 1);
  return closure.owner->definition->text + "_" +
         name.substr(first, name.find_last_not_of('_') + 1 - first);
}

}  // namespace

std::string role_of(Context& cx, const std::vector<syntax::Expr>& decorators, Scope* scope) {
  return decorators.empty() ? "" : decorator_name(cx, decorators.back(), scope);
}

bool is_cached(Context& cx, const Closure& closure) {
  return std::ranges::any_of(closure.definition->decorators, [&](const syntax::Expr& decorator) {
    return cx.catalogue().decorator(decorator_name(cx, decorator, closure.scope)) ==
           Decorator::Cache;
  });
}

std::optional<Value> decorator_option(Context& cx, const std::vector<syntax::Expr>& decorators,
                                      Scope* scope, std::string_view name) {
  const Override inside(cx.scope, scope);
  for (const syntax::Expr& decorator : decorators) {
    for (const syntax::Expr& argument : decorator.parts) {
      if (argument.is(ExprKind::Keyword) && argument.text == name) return lower(cx, argument);
    }
  }
  return std::nullopt;
}

Value default_value(Context& cx, const Closure& closure, const syntax::Parameter& parameter) {
  const Override inside(cx.scope, closure.scope);
  Value value = lower(cx, parameter.fallback);
  // Python evaluates a default once, where the function is defined.
  if (!is_constant(cx, value))
    cx.refuse(Diag::NotConstant, parameter.fallback.span, "the default of '{}' must be a constant",
              parameter.name);
  return value;
}

void check_definition(Context& cx, const Closure& closure) {
  const syntax::Function& definition = *closure.definition;
  if (definition.is_async) cx.unsupported(definition.span, "'async def'");
  for (const syntax::Expr& decorator : definition.decorators) {
    const Decorator kind = cx.catalogue().decorator(decorator_name(cx, decorator, closure.scope));
    if (kind != Decorator::Function && kind != Decorator::TypedFunction && kind != Decorator::Cache)
      cx.unsupported(decorator.span, "this decorator");
  }
  for (const syntax::Parameter& parameter : definition.parameters) {
    if (parameter.kind == syntax::ParameterKind::Variadic ||
        parameter.kind == syntax::ParameterKind::Keywords) {
      cx.unsupported(parameter.span, "a '*' or '**' parameter");
    }
  }
}

Frame& specialise(Context& cx, const Closure& closure, const std::string& key,
                  ir::FunctionKind kind, Span use, const std::function<void()>& build) {
  const syntax::Function& definition = *closure.definition;
  if (const auto found = cx.round.specialisations.find(key);
      found != cx.round.specialisations.end()) {
    Frame& frame = *found->second;
    if (!frame.finished && kind != ir::FunctionKind::Host) {
      cx.refuse(Diag::Recursion, use,
                "'{}' calls itself, which a GPU's small stack makes unsafe; use a loop",
                definition.name);
    }
    frame.recursive |= !frame.finished;
    return frame;
  }
  if (cx.depths.calls >= limits::call_depth)
    cx.refuse(Diag::Limit, use, "calls nest deeper than the limit of {}", limits::call_depth);
  if (++cx.round.specialisation_counts[&definition] > limits::specialisations) {
    cx.refuse(Diag::Limit, use, "'{}' is called with more than the limit of {} sets of types",
              definition.name, limits::specialisations);
  }
  Frame& frame = cx.add_frame(function_name(closure), kind, definition.span);
  frame.nest = kind == ir::FunctionKind::Launcher ? Nest::Flat : cx.frame->nest;
  frame.converts = frame.nest != Nest::Host;
  frame.kernel_scope = cx.frame->kernel_scope;
  frame.precision = frame.converts ? cx.frame->precision : std::nullopt;
  frame.function.comments = comments_of(definition.body, definition.comments);
  cx.round.specialisations[key] = &frame;

  const std::size_t caller_region = cx.frame->region;
  const Override current(cx.frame, &frame);
  const Override deeper(cx.depths.calls, cx.depths.calls + 1);
  const Override outer_scope(cx.scope, cx.scope);

  const std::size_t errors_before = cx.diagnostics.error_count();
  frame.failed_result |= !cx.attempt([&] {
    check_definition(cx, closure);
    frame.region = cx.regions.current == caller_region ? cx.regions.next() : 0;
    ir::naming_faults(fmt::format("'{}'", definition.name),
                      [&] { frame.function.body = cx.collect_region(build); });
    if (frame.recursive && !frame.captures.empty())
      cx.unsupported(definition.span, "a recursive function that uses outer variables");
  });
  // Arguments that come from fields keep the order of the class.
  std::stable_sort(
      frame.captures.begin(), frame.captures.end(),
      [](const Capture& a, const Capture& b) { return a.source.fields < b.source.fields; });
  for (const Capture& capture : frame.captures)
    frame.function.parameters.push_back(capture.parameter);
  frame.incomplete = cx.diagnostics.error_count() > errors_before;
  finish_function(cx, frame);
  return frame;
}

Scope& open_scope(Context& cx, const Closure& closure, const std::string& key) {
  const auto [locals, added] = cx.knowledge.locals.try_emplace(closure.definition);
  if (added) locals->second = survey_locals(*closure.definition);
  if (cx.in_kernel()) adopt_outer_variables(cx, closure, locals->second);
  Scope& scope = cx.add_scope(key, locals->second, closure.scope);
  scope.owner = closure.owner;
  return scope;
}

SymbolId receive(Context& cx, const syntax::Parameter& parameter, const Type& type,
                 Scope* annotation_scope, bool is_helpers) {
  const SymbolId symbol = cx.module.add({parameter.name, type, parameter.span});
  const bool shared = is_mutable(cx, type);
  cx.module[symbol].reference = shared;
  const auto read = is_helpers ? lower_helper_annotation : lower_annotation;
  const Type annotation =
      cx.frame->converts ? read(cx, parameter.annotation, annotation_scope) : Type{};
  const bool converts = annotation.is(TypeKind::Number) && !ir::same_storage(annotation, type);
  const bool assigned = cx.scope->locals->bindings.contains(parameter.name) ||
                        cx.knowledge.habits.rebound_from_afar.contains(parameter.name);
  if (shared ? !is_merged(cx, *cx.scope, parameter.name) : !assigned && !converts) {
    bind_symbol(cx, parameter.name, symbol, parameter.span);
    return symbol;
  }
  if (annotation.is(TypeKind::Number)) annotate_name(cx, parameter.name, annotation);
  const std::size_t before = cx.block->size();
  assign_name(cx, parameter.name, cx.module.variable(symbol, parameter.span), parameter.span);
  if (shared) return symbol;
  const auto& copy = *cx.block->back().as<ir::Assign>();
  if (!is_helpers || cx.block->size() != before + 1 || !copy.value.is(symbol) ||
      type.is(TypeKind::View))
    return symbol;
  const SymbolId variable = copy.target.as<ir::Variable>()->symbol;
  cx.block->pop_back();
  return variable;
}

void lower_body(Context& cx, const syntax::Function& definition) {
  lower_block(cx, definition.body, syntax::docstring(definition.body) != nullptr ? 1 : 0);
}

std::vector<std::string> comments_of(const syntax::Block& body, std::vector<std::string> comments) {
  const std::string* docstring = syntax::docstring(body);
  if (docstring == nullptr) return comments;
  const std::size_t given = comments.size();
  for (std::string_view rest = *docstring; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    if (!line.empty() || comments.size() > given) comments.push_back(" " + std::string(line));
  }
  while (comments.size() > given && comments.back() == " ") comments.pop_back();
  return comments;
}

std::vector<const syntax::Parameter*> parameters_of(Context& cx, const Closure& closure,
                                                    bool has_self) {
  std::vector<const syntax::Parameter*> parameters;
  for (const syntax::Parameter& parameter : closure.definition->parameters)
    parameters.push_back(&parameter);
  if (!has_self) return parameters;
  if (parameters.empty())
    cx.refuse(Diag::BadCall, closure.definition->span, "the method '{}' has no 'self' parameter",
              closure.definition->name);
  parameters.erase(parameters.begin());
  return parameters;
}

}  // namespace pk2cpp::frontend
