#include "frontend/lower/calls.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/lower/whole/calls.hpp"

namespace pk2cpp::frontend {
namespace {

using Parameters = std::vector<const syntax::Parameter*>;
using syntax::ParameterKind;

template <class... Args>
[[noreturn]] void refuse_call(Context& cx, const Closure& closure, Span span,
                              fmt::format_string<Args...> text, Args&&... args) {
  cx.report(Diag::BadCall, span, fmt::format(text, std::forward<Args>(args)...))
      .note(closure.definition->span,
            fmt::format("'{}' is defined here", closure.definition->name));
  throw Refusal{};
}

/// Kernels cannot compare strings, so a helper is specialised for each literal that it is given.
bool is_passed(const Value& value) {
  return value.as<Expr>() != nullptr &&
         !(value.is(TypeKind::Text) && value.as<Expr>()->as<ir::Constant>() != nullptr);
}

/// Whether something known during translation has a part that exists only in the caller.
bool carries_run_time(const Value& value) {
  if (value.as<Expr>() != nullptr) return false;
  bool found = value.as<Generator>() != nullptr;
  for_each_expr(value, [&](const Expr&) { found = true; });
  return found ||
         (value.as<Named>() != nullptr && std::ranges::any_of(value.arguments(), carries_run_time));
}

bool sets_precision(const Context& cx, const syntax::Parameter& parameter, const Value& argument) {
  return argument.is(TypeKind::View) &&
         cx.language().ask(&Dialect::sets_precision, parameter.annotation);
}

/// Brings an argument to the type and form in which it is passed.
Value prepare_argument(Context& cx, const Closure& closure, const syntax::Parameter& parameter,
                       Value value, bool converts) {
  value = settled(cx, value);
  if (carries_run_time(value) && !value.is("record"))
    cx.unsupported(value.span, fmt::format("passing {} to a function", describe(value)));
  if (converts && value.as<Expr>() != nullptr) {
    cx.language().tell(&Dialect::check_parameter, cx, parameter, closure.scope);
    if (!sets_precision(cx, parameter, value))
      value = apply_helper_annotation(
          cx, lower_helper_annotation(cx, parameter.annotation, closure.scope),
          parameter.annotation.span, value);
  }
  const auto* expr = value.as<Expr>();
  // It is passed by reference, and the callee might rebind the caller's name.
  if (expr != nullptr && expr->as<ir::Variable>() != nullptr && !value.is(TypeKind::Number) &&
      (!cx.in_kernel() || closure.scope->parent != nullptr) && !is_stable(cx, *expr))
    return snapshot(cx, value);
  if (expr != nullptr && !ir::root_variable(*expr) && is_mutable(cx, expr->type()))
    return cx.temporary(parameter.name, *expr);
  return value;
}

/// Whatever `return` gives joins the function's one result type.
void return_value(Context& cx, const syntax::Function& definition, const Type& annotation,
                  Inference& result, const Value& given) {
  const std::string& name = definition.name;
  if (given.is("None") && cx.scope->locals->returns_value) {
    cx.refuse(Diag::TypeConflict, given.span, "'{}' returns None here, but a value elsewhere",
              name);
  }
  if (given.is("None")) return cx.emit(ir::Return{}, given.span);
  std::optional<Value>& record = cx.frame->returned_record;
  if (given.is("record") && cx.frame->function.result.is(TypeKind::None)) record = given;
  if ((record || given.is("record")) && (!record || key_of(*record) != key_of(given)))
    cx.refuse(Diag::TypeConflict, given.span,
              "if '{}' returns a record of an array, it must return one of that array on every "
              "path; return a .copy() on each",
              name);
  const Expr value =
      expr_of(cx, record ? parts_of_record(cx, given)
                         : apply_helper_annotation(cx, annotation, definition.returns.span, given));
  if (!result.add(value.type(), value.span(), annotation.is(TypeKind::None) ? &value : nullptr)) {
    refuse_conflict(cx, fmt::format("the result of '{}'", name), result, value.type(),
                    value.span());
  }
  cx.frame->function.result = *result.current();
  cx.emit(ir::Return{convert(cx, value, cx.frame->function.result)}, value.span());
}

/// A function whose only values are those of calls that give None gives None itself.
bool returns_only_none(const ir::Block& body) {
  bool found = false;
  ir::walk(body, [&](const ir::Stmt& stmt) {
    found |= stmt.as<ir::Return>() != nullptr && stmt.as<ir::Return>()->value;
  });
  return !found;
}

void build_constructor(Context& cx, const Closure& closure, const Type& type) {
  const syntax::Parameter& self = closure.definition->parameters[0];
  const SymbolId symbol = cx.module.add({self.name, type, self.span});
  const Expr object = cx.module.variable(symbol, self.span);
  cx.emit(ir::Declare{symbol, type.is(TypeKind::Object)
                                  ? ir::intrinsic(Builtin::MakeObject, type, self.span)
                                  : ir::zero(type, self.span)},
          self.span);
  bind_symbol(cx, self.name, symbol, self.span);
  cx.scope->self = object;
  cx.frame->function.name = "make_" + cx.instance(type).type->definition->text;
  cx.frame->function.result = type;
  cx.frame->on_return = [&](const Value& value) { cx.emit(ir::Return{object}, value.span); };
  lower_body(cx, *closure.definition);
  if (falls_through(*cx.block)) cx.emit(ir::Return{object}, closure.definition->body.back().span);
}

void build_function(Context& cx, const Closure& closure, Inference& result) {
  const syntax::Function& definition = *closure.definition;
  Frame& frame = *cx.frame;
  const Type annotation =
      frame.converts ? lower_helper_annotation(cx, definition.returns, closure.scope) : Type{};
  frame.on_return = [&](const Value& value) {
    // A lambda may stand for a statement.
    if (definition.is_lambda && value.is("None")) return;
    return_value(cx, definition, annotation, result, value);
  };
  const std::size_t errors_before = cx.diagnostics.error_count();
  lower_body(cx, definition);
  if (returns_only_none(*cx.block)) {
    frame.failed_result = cx.scope->locals->returns_value &&
                          (!definition.is_lambda || cx.diagnostics.error_count() > errors_before);
  } else if (falls_through(*cx.block)) {
    const Span end = definition.body.back().span;
    const std::string message =
        fmt::format("'{}' ended without returning a value", definition.name);
    cx.emit(ir::Evaluate{ir::intrinsic(Builtin::Fail, {}, end,
                                       {{ir::Constant{message}, ir::TextType{}, end}})},
            end);
    cx.emit(ir::Return{ir::zero(frame.function.result, end)}, end);
  }
}

void receive_record(Context& cx, const syntax::Parameter& parameter, const Value& record) {
  Values parts;
  for_each_expr(record, [&](const Expr& part) {
    const SymbolId symbol = cx.add_temporary(parameter.name, part.type(), parameter.span);
    cx.frame->function.parameters.push_back(symbol);
    parts.emplace_back(cx.module.variable(symbol, parameter.span));
  });
  const bool is_assigned = cx.scope->locals->bindings.contains(parameter.name);
  (is_assigned ? assign_name : bind_name)(cx, parameter.name, record_from_parts(record, parts),
                                          parameter.span);
}

/// A kernel calls it each time, where Python would remember the result.
void check_cached(Context& cx, const Frame& callee, Span span) {
  const auto is_view = [&](const Capture& capture) {
    return cx.module[capture.parameter].type.is(TypeKind::View);
  };
  if (callee.effect == ir::Effect::Writes || std::ranges::any_of(callee.captures, is_view))
    cx.unsupported(span, "a cached function that reads an outside array or has an effect");
  if (is_mutable(cx, callee.function.result))
    cx.unsupported(span, "a cached function whose result can be changed");
}

void receive_all(Context& cx, const Closure& closure, const Parameters& parameters,
                 const Values& values) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (is_passed(values[i])) {
      const auto* expr = values[i].as<Expr>();
      if (sets_precision(cx, *parameters[i], values[i]))
        cx.frame->precision = expr->type().scalar();
      cx.frame->function.parameters.push_back(
          receive(cx, *parameters[i], expr->type(), closure.scope, true));
      if (!values[i].is(TypeKind::Number))
        cx.round.origins.emplace(cx.frame->function.parameters.back(), *expr);
    } else if (values[i].is("record")) {
      receive_record(cx, *parameters[i], values[i]);
    } else {
      bind_name(cx, parameters[i]->name, values[i], parameters[i]->span);
    }
  }
  if (!closure.self) return;
  const std::vector<SymbolId>& symbols = cx.frame->function.parameters;
  cx.scope->self =
      values[0].as<Expr>() != nullptr ? cx.module.variable(symbols[0], values[0].span) : values[0];
  if (values[0].as<Expr>() != nullptr && !cx.round.cell_of.contains(symbols[0]))
    cx.scope->self.reset();
}

Expr captured_argument(Context& cx, const Capture& capture, Span span) {
  Expr argument = *reach(cx, capture.source, span).as<Expr>();
  if (cx.module[capture.parameter].reference && capture.source.root != nullptr &&
      capture.source.root->frame != cx.frame) {
    cx.module[argument.as<ir::Variable>()->symbol].reference = true;
  }
  return argument;
}

}  // namespace

Values match_arguments(Context& cx, const Closure& closure, const Parameters& parameters,
                       const Arguments& arguments) {
  const std::string& name = closure.definition->name;
  std::vector<std::optional<Value>> given(parameters.size());
  std::vector<std::string> names;
  for (const syntax::Parameter* parameter : parameters) {
    if (parameter->kind == ParameterKind::Variadic || parameter->kind == ParameterKind::Keywords)
      cx.unsupported(parameter->span, "a '*' or '**' parameter");
    names.push_back(parameter->kind == ParameterKind::PositionalOnly ? "" : parameter->name);
  }
  for (std::size_t i = 0; i < arguments.positional.size(); ++i) {
    if (i == parameters.size() || parameters[i]->kind == ParameterKind::KeywordOnly)
      refuse_call(cx, closure, arguments.positional[i].span, "too many arguments for '{}'", name);
    given[i] = arguments.positional[i];
  }
  for (const auto& [keyword, value] : arguments.keywords) {
    const auto position =
        static_cast<std::size_t>(std::find(names.begin(), names.end(), keyword) - names.begin());
    if (position == names.size())
      refuse_call(cx, closure, value.span, "'{}' has no parameter '{}'{}", name, keyword,
                  suggestion(keyword, names));
    if (given[position]) refuse_call(cx, closure, value.span, "'{}' is given twice", keyword);
    given[position] = value;
  }
  Values values;
  for (const syntax::Parameter* parameter : parameters) {
    const std::optional<Value>& value = given[values.size()];
    if (!value && !parameter->fallback.present())
      refuse_call(cx, closure, arguments.span, "'{}' needs its argument '{}'", name,
                  parameter->name);
    values.push_back(value ? *value : default_value(cx, closure, *parameter));
  }
  return values;
}

Value call_function(Context& cx, const Closure& closure, Arguments arguments,
                    const Type* constructed) {
  const syntax::Function& definition = *closure.definition;
  const std::string role = role_of(cx, definition.decorators, closure.scope);
  const bool converts =
      cx.in_kernel() || cx.catalogue().decorator(role) == Decorator::TypedFunction;
  if (closure.self) arguments.positional.insert(arguments.positional.begin(), *closure.self);
  const Parameters parameters = parameters_of(cx, closure, constructed != nullptr);
  Values values = match_arguments(cx, closure, parameters, arguments);

  std::string key =
      fmt::format("{}:{}:{}", key_of(Value(Closure{&definition, closure.scope}, arguments.span)),
                  static_cast<int>(cx.defaults.space), static_cast<int>(cx.defaults.precision));
  bool sees_team = closure.scope->parent != nullptr && closure.scope->frame->nest != Nest::Host;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = prepare_argument(cx, closure, *parameters[i], values[i], converts);
    key += key_of(values[i]) + (is_passed(values[i]) ? "" : cx.known_text(values[i]).value_or(""));
    sees_team |= values[i].is(TypeKind::Team);
  }
  if (cx.knowledge.helpers_read_arguments && cx.frame->kernel_scope != nullptr)
    key += fmt::format("in{}", cx.frame->kernel_scope->id);
  if (constructed != nullptr) key += "new" + key_of(*constructed);
  const bool has_lanes = sees_team && cx.frame->function.has_lanes &&
                         (cx.frame->nest == Nest::Team || cx.frame->nest == Nest::Thread);
  if (cx.in_kernel())
    key += fmt::format(":{}:{}:{}", sees_team ? static_cast<int>(cx.frame->nest) : -1, has_lanes,
                       static_cast<int>(cx.precision()));

  Inference& result = cx.knowledge.inferences[key];
  Frame& callee = specialise(cx, closure, key,
                             cx.in_kernel() ? ir::FunctionKind::Device : ir::FunctionKind::Host,
                             arguments.span, [&] {
                               cx.frame->converts = converts;
                               cx.frame->function.has_lanes = has_lanes;
                               cx.scope = &open_scope(cx, closure, key);
                               receive_all(cx, closure, parameters, values);
                               if (constructed != nullptr)
                                 return build_constructor(cx, closure, *constructed);
                               build_function(cx, closure, result);
                             });
  cx.frame->uses_vectors |= callee.uses_vectors;
  if (callee.failed_result) throw Refusal{};
  Type type = callee.function.result;
  if (!callee.finished && constructed == nullptr &&
      cx.knowledge.locals.at(&definition).returns_value) {
    // Until a round has found the result's type, the narrowest one stands in for it.
    type = result.current() != nullptr ? *result.current() : ir::bool_type();
  }

  std::vector<Expr> operands;
  for (const Value& value : values) {
    if (is_passed(value) || value.is("record"))
      for_each_expr(value, [&](const Expr& operand) { operands.push_back(operand); });
  }
  for (const Capture& capture : callee.captures)
    operands.push_back(captured_argument(cx, capture, arguments.span));
  const Expr called(ir::Call{callee.id, callee.effect}, type, arguments.span, std::move(operands));
  if (is_cached(cx, closure)) check_cached(cx, callee, arguments.span);
  if (callee.returned_record && callee.finished)
    return record_from_parts({*callee.returned_record->as<Named>(), arguments.span},
                             *items_of(cx, called));
  if (!type.is(TypeKind::None)) return called;
  cx.emit(ir::Evaluate{called}, arguments.span);
  return none(arguments.span);
}

Value call(Context& cx, const Value& callee, Arguments arguments) {
  if (const auto* named = callee.as<Named>()) return call_library(cx, *named, std::move(arguments));
  if (has_method(cx, callee, "__call__") && callee.as<Expr>() != nullptr)
    return call(cx, attribute(cx, callee, "__call__", callee.span), std::move(arguments));
  if (const Entity* entity = callee.entity()) {
    for (const Value& value : arguments.positional) {
      if (value.is(TypeKind::View) && value.as<Expr>()->type().element().is_half())
        cx.unsupported(value.span, "passing a view of float16 to " + entity->description());
    }
    if (std::optional<Value> result = entity->call(cx, arguments)) return *result;
    cx.unsupported(arguments.span, "calling " + entity->description());
  }
  if (cx.declaring) throw Refusal{};
  if (const auto* closure = callee.as<Closure>()) {
    if (const auto result =
            cx.in_kernel() ? std::nullopt
                           : cx.language().ask(&Dialect::call_from_host, cx, *closure, arguments))
      return *result;
    return cx.takes_arrays_whole() ? whole::call_inline(cx, *closure, std::move(arguments))
                                   : call_function(cx, *closure, std::move(arguments));
  }
  if (const auto* type = callee.as<const Class*>())
    return construct(cx, **type, std::move(arguments));
  cx.refuse(Diag::TypeMismatch, callee.span, "{} cannot be called", describe(callee));
}

Value lower_call(Context& cx, const syntax::Expr& expr) {
  if (cx.takes_arrays_whole() && cx.frame->arrays->intercept_call) {
    if (std::optional<Value> result = cx.frame->arrays->intercept_call(expr)) return *result;
  }
  const Values values = lower_all(cx, expr.parts);
  Arguments arguments{expr.span};
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (expr.parts[i].is(syntax::ExprKind::Keyword)) {
      arguments.keywords.emplace_back(expr.parts[i].text, values[i]);
    } else if (values[i].is("*")) {
      arguments.positional.insert(arguments.positional.end(), values[i].arguments().begin(),
                                  values[i].arguments().end());
    } else {
      arguments.positional.push_back(values[i]);
    }
  }
  return call(cx, values[0], std::move(arguments));
}

}  // namespace pk2cpp::frontend
