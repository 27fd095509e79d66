#include "frontend/dialects/dace/programs.hpp"

#include <algorithm>

#include "frontend/dialects/dace/activation.hpp"
#include "frontend/dialects/dace/dialect.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/lower/whole/function.hpp"
#include "frontend/state/selection.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;

/// Fills in the current frame. Without a signature, the annotations give the types.
Value build(Context& cx, const Closure& program, const CallTypes* signature,
            const std::string& key) {
  const syntax::Function& definition = *program.definition;
  ArrayFunction& arrays = *cx.frame->arrays;
  Dataflow flow{cx, *cx.frame, arrays};
  arrays.trusts_slices = true;
  const Override statements(cx.frame->intercept,
                            [&](const syntax::Stmt& stmt) { return lower_dataflow(flow, stmt); });
  const Override calls(arrays.intercept_call,
                       [&](const syntax::Expr& call) -> std::optional<Value> {
                         const Value callee = outside_value(cx, call.parts[0]);
                         if (!is_program(cx, callee)) return std::nullopt;
                         return call_program(flow, *callee.as<Closure>(), call);
                       });
  const auto add_parameter = [&](const std::string& name, const Type& type, Span span) {
    Expr parameter = whole::add_parameter(cx, name, type, span);
    if (signature != nullptr)
      arrays.sources.emplace(parameter.as<ir::Variable>()->symbol, signature->sources.at(name));
    return parameter;
  };

  Activation activation(flow, program, key, definition.span);
  std::map<std::string, Type> given =
      signature != nullptr ? signature->arguments : decltype(given){};
  std::vector<Activation::Argument> arguments;
  for (const syntax::Parameter& parameter : definition.parameters) {
    const std::optional<Declared>& declared = activation.declared[arguments.size()];
    std::optional<Type> type;
    if (auto entry = given.extract(parameter.name)) type = entry.mapped();
    if (signature == nullptr && declared) {
      type = declared->shape.empty()
                 ? Type::number(declared->scalar)
                 : Type::view(declared->scalar, static_cast<int>(declared->shape.size()));
    }
    if (!type) {
      cx.refuse(signature == nullptr ? Diag::BadAnnotation : Diag::BadCall, parameter.span,
                "'{}' needs {} '{}'", definition.name,
                signature == nullptr ? "a type for" : "its argument", parameter.name);
    }
    if (!type->is(TypeKind::Number) && (!type->is(TypeKind::View) || type->rank() == 0))
      cx.refuse(Diag::BadCall, parameter.span, "'{}' must be a number or an array with an axis",
                parameter.name);
    const Expr value = add_parameter(parameter.name, *type, parameter.span);
    arguments.push_back(type->is(TypeKind::Number)
                            ? Activation::Argument(value)
                            : ArrayValue::whole(value).named(parameter.name));
  }
  std::map<std::string, Expr> keywords;
  for (const auto& [name, type] : given)
    keywords.emplace(name, add_parameter(name, type, definition.span));

  return activation.run(
      std::move(arguments), std::move(keywords),
      [&](const std::string& name, const Type& type, Span use) {
        if (signature == nullptr) return add_parameter(name, type, use);
        flow.refuse(use,
                    "no shape gives the symbol '{0}' a value; pass it, as in '{1}(..., {0}=8)'",
                    name, definition.name);
      });
}

Frame& function_for(Context& cx, const Closure& program, const CallTypes* signature, Span use) {
  std::string key = "program" + key_of(Value(program, use));
  if (signature != nullptr) {
    for (const auto& [name, type] : signature->arguments) key += name + key_of(type);
  }
  const Type carrier = signature != nullptr ? signature->policy : Type(ir::RangePolicyType{});
  return whole::function_for(cx, program, key, carrier, use,
                             [&] { return build(cx, program, signature, key); });
}

Activation::Argument argument_of(Dataflow& flow, const syntax::Expr& expr) {
  Context& cx = flow.cx;
  if (is_window(cx, expr)) return *container_of(flow, expr);
  const Value value = lower(cx, expr);
  if (whole::array_in(value) != nullptr) return as_container(cx, value);
  return number_of(cx, value);
}

}  // namespace

bool is_program(Context& cx, const Value& value) {
  const auto* closure = value.as<Closure>();
  return closure != nullptr &&
         role_of(cx, closure->definition->decorators, closure->scope) == "dace.program";
}

Value call_program(Dataflow& flow, const Closure& program, const syntax::Expr& call) {
  Context& cx = flow.cx;
  const syntax::Function& definition = *program.definition;
  if (std::find(flow.callers.begin(), flow.callers.end(), &definition) != flow.callers.end())
    cx.refuse(Diag::Recursion, call.span, "the program '{}' calls itself", definition.name);
  if (++cx.round.specialisation_counts[&definition] > limits::specialisations) {
    cx.refuse(Diag::Limit, call.span, "'{}' is written out more than the limit of {} times",
              definition.name, limits::specialisations);
  }
  const std::vector<syntax::Parameter>& parameters = definition.parameters;
  std::vector<std::optional<Activation::Argument>> given(parameters.size());
  std::map<std::string, Expr> keywords;
  for (std::size_t i = 1; i < call.parts.size(); ++i) {
    const syntax::Expr& argument = call.parts[i];
    const bool named = argument.is(ExprKind::Keyword);
    const syntax::Expr& value = named ? argument.parts[0] : argument;
    const auto is_meant = [&](const syntax::Parameter& one) { return one.name == argument.text; };
    const std::size_t position =
        named ? std::find_if(parameters.begin(), parameters.end(), is_meant) - parameters.begin()
              : i - 1;
    if (named && position == parameters.size()) {
      keywords.emplace(argument.text, number_of(cx, lower(cx, value)));
    } else if (position >= parameters.size() || given[position]) {
      cx.refuse(Diag::BadCall, argument.span, "too many arguments for '{}'", definition.name);
    } else {
      given[position] = argument_of(flow, value);
    }
  }
  std::vector<Activation::Argument> arguments;
  for (const syntax::Parameter& parameter : parameters) {
    const std::optional<Activation::Argument>& argument = given[arguments.size()];
    if (!argument && !parameter.fallback.present())
      cx.refuse(Diag::BadCall, call.span, "'{}' needs its argument '{}'", definition.name,
                parameter.name);
    arguments.push_back(argument ? *argument
                                 : number_of(cx, default_value(cx, program, parameter)));
  }
  for (auto& keyword : keywords) {
    if (keyword.second.effect() != ir::Effect::Pure)
      keyword.second = cx.temporary(keyword.first, keyword.second);
  }
  emit_comments(cx, {" " + definition.name}, call.span);
  SymbolValues& callers_symbols = *flow.symbols;
  return Activation(flow, program, fmt::format("{}call{}", cx.scope->id, call.span.begin),
                    call.span)
      .run(std::move(arguments), std::move(keywords),
           [&](const std::string& name, const Type& type, Span use) {
             return callers_symbols.value(name, type, use);
           });
}

Frame& program_for(Context& cx, const Closure& program, const CallTypes& signature, Span use) {
  return function_for(cx, program, &signature, use);
}

void lower_programs(Context& cx, const syntax::Block& tree) {
  std::vector<Closure> untyped;
  for (const syntax::Stmt& stmt : tree) {
    const Closure program{stmt.function.get(), cx.scope};
    if (!stmt.function || !is_program(cx, {program, stmt.span})) continue;
    if (!is_selected(cx, stmt.function->name)) continue;
    bool typed = true;
    for (std::size_t i = 0; i < stmt.function->parameters.size(); ++i)
      typed &= annotation_of(*stmt.function, i) != nullptr;
    if (typed) cx.attempt([&] { function_for(cx, program, nullptr, stmt.span); });
    if (!typed) untyped.push_back(program);
  }
  // One that another program calls has had its types from there.
  for (const Closure& program : untyped) {
    if (cx.round.specialisation_counts.contains(program.definition)) continue;
    cx.attempt([&] { function_for(cx, program, nullptr, program.definition->span); });
  }
}

}  // namespace pk2cpp::frontend::dace
