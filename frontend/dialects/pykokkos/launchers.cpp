#include "frontend/dialects/pykokkos/launchers.hpp"

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/record_arguments.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

std::size_t rank_of(const Type& policy) {
  return policy.is(TypeKind::MDRangePolicy) ? policy.rank() : 1;
}

/// What pk.real stands for: the precision of a view that is annotated with it.
std::optional<Scalar> real_precision(Context& cx, const Closure& workunit,
                                     const Signature& signature) {
  for (const syntax::Parameter& parameter : workunit.definition->parameters) {
    const auto given = signature.arguments.find(parameter.name);
    if (mentions_real(parameter.annotation) && given != signature.arguments.end() &&
        given->second.is(TypeKind::View))
      return given->second.scalar();
  }
  if (!workunit.self || workunit.self->entity() != nullptr) return std::nullopt;
  const Type& object = workunit.self->as<HostPath>()->type;
  for (const auto& [name, declared] : cx.instance(object).type->annotated_fields) {
    const std::optional<std::size_t> field = find_field(cx, object, name);
    const Type* type = field ? cx.instance(object).fields[*field].inference.current() : nullptr;
    if (type != nullptr && type->is(TypeKind::Array) && mentions_real(*declared.annotation))
      return type->scalar();
  }
  return std::nullopt;
}

bool is_switched_on(Context& cx, const Closure& workunit, std::string_view option) {
  const std::optional<Value> given =
      decorator_option(cx, workunit.definition->decorators, workunit.scope, option);
  if (!given) return false;
  const std::optional<Integer> truth =
      given->as<Expr>() != nullptr ? cx.known_integer(*given->as<Expr>()) : std::nullopt;
  if (!truth) cx.refuse(Diag::NotConstant, given->span, "'{}' must be True or False", option);
  return *truth != 0;
}

ir::FloatMode declared_float_mode(Context& cx, const Closure& workunit) {
  const bool is_fast = is_switched_on(cx, workunit, "fastmath");
  const bool is_strict = is_switched_on(cx, workunit, "strict_fp");
  if (is_fast && is_strict)
    cx.refuse(Diag::BadLaunch, workunit.definition->span,
              "fastmath and strict_fp contradict each other");
  return is_fast ? ir::FloatMode::Fast : is_strict ? ir::FloatMode::Strict : ir::FloatMode::Default;
}

void build_launcher(Context& cx, const Closure& workunit, const Signature& signature,
                    const std::map<std::string, Value>& settings, const Leading& leading) {
  const syntax::Function& definition = *workunit.definition;
  Frame& frame = *cx.frame;
  const bool teams = signature.policy.is(TypeKind::TeamPolicy);
  frame.function.has_lanes = teams && signature.policy.get<ir::TeamPolicyType>().has_vector_length;
  frame.function.is_called = signature.is_called;
  frame.function.float_mode = declared_float_mode(cx, workunit);
  frame.function.independent = is_switched_on(cx, workunit, "independent");
  if (definition.is_lambda)
    frame.function.name = signature.label.empty() ? "kernel" : signature.label;
  const SymbolId policy = cx.add_temporary("policy", signature.policy, definition.span);
  frame.function.parameters.push_back(policy);
  if (workunit.self) {
    cx.scope->self = *workunit.self;
    bind_name(cx, definition.parameters[0].name, *workunit.self, definition.span);
  }

  Body body{workunit, leading, teams ? Type(ir::TeamType{}) : ir::int_type(), signature.reducers,
            teams ? Nest::Team : Nest::Flat};
  body.accumulator = signature.accumulator;
  body.prologue = [&] {
    for (const syntax::Parameter* parameter : leading.rest) {
      if (const auto setting = settings.find(parameter->name); setting != settings.end()) {
        bind_name(cx, parameter->name, setting->second, parameter->span);
      } else if (parameter == &output_parameter()) {
        frame.function.parameters.push_back(
            cx.add_temporary("output", signature.arguments.at(parameter->name), definition.span));
      } else if (is_view_of_records(cx, signature.arguments.at(parameter->name))) {
        receive_records(cx, *parameter, signature.arguments.at(parameter->name));
      } else {
        frame.function.parameters.push_back(receive(
            cx, *parameter, signature.arguments.at(parameter->name), workunit.scope, false));
        cx.round.arguments.emplace(frame.function.parameters.back(),
                                   argument_key(workunit, parameter->name));
      }
    }
  };
  if (signature.arguments.contains(output_parameter().name)) {
    body.store = [&](const Value& value, const Expr& index) {
      const Expr element = expr_of(
          cx, subscript(cx, cx.module.variable(frame.function.parameters.back(), value.span),
                        {index}, value.span));
      cx.emit(ir::Assign{element, convert(cx, number_of(cx, value), element.type())}, value.span);
    };
  }
  const std::string label = signature.label.empty() ? frame.function.name : signature.label;
  const ir::Parallel launch{signature.pattern,
                            ir::Level::Launch,
                            {cx.module.variable(policy, definition.span)},
                            {},
                            {},
                            {},
                            label,
                            {}};
  const Value result = emit_parallel(cx, launch, body, definition.span);
  if (const auto* value = result.as<Expr>()) {
    frame.function.result = value->type();
    cx.emit(ir::Return{*value}, definition.span);
  }
  // An interpreter gives one lane to a kernel that has no use for more.
  if (cx.module.hosted) frame.function.has_lanes &= frame.uses_vectors;
}

}  // namespace

const syntax::Parameter& output_parameter() {
  static const syntax::Parameter parameter{std::string(output_argument), {}};
  return parameter;
}

std::optional<std::size_t> stated_indices(Context& cx, const Closure& workunit) {
  const std::optional<Value> given =
      decorator_option(cx, workunit.definition->decorators, workunit.scope, "indices");
  // Anything else is the ViewTypeInfo of a view with that name.
  if (!given || given->as<Expr>() == nullptr) return std::nullopt;
  const std::optional<Integer> count = cx.known_integer(*given->as<Expr>());
  if (!count || *count < 1 || *count > limits::rank)
    cx.refuse(Diag::BadLaunch, given->span, "'indices' must be a constant from 1 to {}",
              limits::rank);
  return static_cast<std::size_t>(*count);
}

Leading leading_parameters(Context& cx, const Closure& workunit, const Signature& signature,
                           Span use) {
  const std::optional<std::size_t> stated = stated_indices(cx, workunit);
  if (stated && *stated != rank_of(signature.policy))
    cx.refuse(Diag::BadLaunch, use, "'{}' is declared with indices={}, but its policy gives it {}",
              workunit.definition->name, *stated, rank_of(signature.policy));
  Leading leading = split_parameters(cx, workunit, signature.pattern, rank_of(signature.policy),
                                     signature.reducers.size(), use);
  if (signature.arguments.contains(output_parameter().name))
    leading.rest.push_back(&output_parameter());
  return leading;
}

std::string argument_key(const Closure& workunit, const std::string& name) {
  return fmt::format("{}:{}:{}", workunit.definition->span.file, workunit.definition->span.begin,
                     name);
}

bool declared_atomic(Context& cx, const Closure& workunit, const std::string& name) {
  const std::optional<Value> trait =
      name == "scratch"
          ? std::nullopt
          : decorator_option(cx, workunit.definition->decorators, workunit.scope, name);
  return trait && trait->is("pk.Atomic");
}

Frame& launcher_for(Context& cx, const Closure& workunit, const Signature& signature,
                    const std::map<std::string, Value>& settings, Span use) {
  const Leading leading = leading_parameters(cx, workunit, signature, use);
  std::string key = fmt::format("launch {} {} {} {}:{}", key_of(Value(workunit, use)),
                                static_cast<int>(signature.pattern), key_of(signature.policy),
                                signature.label.size(), signature.label);
  for (const ir::Reducer reducer : signature.reducers)
    key += fmt::format(" r{}", static_cast<int>(reducer));
  key += key_of(signature.accumulator) + (signature.is_called ? "called" : "");
  for (const auto& [name, type] : signature.arguments) key += name + key_of(type);
  for (const auto& [name, value] : settings)
    key += name + key_of(value) + cx.known_text(value).value_or("");
  return specialise(cx, workunit, key, ir::FunctionKind::Launcher, use, [&] {
    cx.frame->precision = real_precision(cx, workunit, signature);
    cx.scope = &open_scope(cx, workunit, key);
    cx.frame->kernel_scope = cx.scope;
    for (const syntax::Parameter* parameter : leading.rest)
      cx.scope->launch_arguments.insert(parameter->name);
    build_launcher(cx, workunit, signature, settings, leading);
  });
}

Launches& launches_seen(Context& cx) { return cx.knowledge.attachments.get<Launches>(); }

}  // namespace pk2cpp::frontend::pykokkos
