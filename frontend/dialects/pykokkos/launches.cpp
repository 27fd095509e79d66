#include "frontend/dialects/pykokkos/launches.hpp"

#include <algorithm>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/array_functions.hpp"
#include "frontend/dialects/pykokkos/bodies.hpp"
#include "frontend/dialects/pykokkos/inline_launches.hpp"
#include "frontend/dialects/pykokkos/launchers.hpp"
#include "frontend/dialects/pykokkos/nested.hpp"
#include "frontend/dialects/pykokkos/policies.hpp"
#include "frontend/dialects/pykokkos/workloads.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

/// One launch as the host code wrote it.
class Launch {
 public:
  Launch(Context& cx, const Value& workunit, Arguments arguments)
      : cx_(cx), workunit_(*workunit.as<Closure>()), arguments_(std::move(arguments)) {
    if (!workunit_.self || workunit_.self->entity() != nullptr) return;
    if (!workunit_.self->is(TypeKind::Object))
      cx.unsupported(workunit.span, "this method as a kernel");
    object_ = hold(cx, *workunit_.self->as<Expr>(), "functor");
    workunit_.self = std::make_shared<Value>(*object_);
  }

  Value lower(Signature signature, const Expr& given_policy) {
    const Span span = arguments_.span;
    for (auto& keyword : arguments_.keywords) {
      if (has_side_effects(keyword.second)) keyword.second = hold(cx_, keyword.second);
    }
    policy_ = with_declared_scratch(cx_, workunit_, given_policy, arguments_);
    signature.policy = policy_->type();
    if (object_)
      workunit_.self = std::make_shared<Value>(HostPath{nullptr, {}, object_->type()}, span);
    if (!arguments_.positional.empty()) {
      signature.arguments[output_parameter().name] = {};
      arguments_.keywords.emplace_back(output_parameter().name, arguments_.positional[0]);
    }
    const Leading leading = leading_parameters(cx_, workunit_, signature, span);
    match_arguments(leading, signature);
    if (cx_.frame->arrays == nullptr) remember(signature);

    const Frame& launcher = find_launcher(signature);
    if (launcher.failed_result) throw Refusal{};
    for (const Capture& capture : launcher.captures)
      values_.push_back(captured(cx_, capture.source, object_, span));
    const std::vector<SymbolId> parameters = cx_.module[launcher.id].parameters;
    const bool has_views = std::any_of(parameters.begin(), parameters.end(), [&](SymbolId symbol) {
      return cx_.module[symbol].type.is(TypeKind::View);
    });
    if (has_views && policy_->as<ir::Variable>() == nullptr)
      policy_ = cx_.temporary("policy", *policy_);
    std::vector<Expr> operands = {*policy_};
    for (const Expr& value : values_)
      operands.push_back(passed(cx_, value, cx_.module[parameters[operands.size()]], *policy_));
    const Expr call(ir::Call{launcher.id, ir::Effect::Writes}, launcher.function.result, span,
                    std::move(operands));
    // The host receives one of Python's own numbers.
    if (call.type().is(Scalar::Float32)) return convert(cx_, call, ir::float_type());
    if (call.type().is(TypeKind::Number) && ir::is_integer(call.type().scalar()) &&
        !call.type().is(Scalar::UInt64))
      return convert(cx_, call, ir::int_type());
    if (!call.type().is(TypeKind::None)) return call;
    cx_.emit(ir::Evaluate{call}, span);
    return none(span);
  }

 private:
  const Frame& find_launcher(Signature signature) {
    signature.is_called = cx_.frame->arrays != nullptr;
    // To a kernel, the variables of an array function are the host's.
    const Override as_host(cx_.frame->nest, Nest::Host);
    return launcher_for(cx_, workunit_, signature, settings_, arguments_.span);
  }

  [[noreturn]] void refuse(Span span, const std::string& text, Span declaration) {
    cx_.report(Diag::BadLaunch, span, text).note(declaration, "it is declared here");
    throw Refusal{};
  }

  /// For a library, to which C++ can give records but nothing else that is no argument here.
  void remember(Signature signature) {
    for (const auto& [name, value] : settings_) {
      const Class* type = class_of(cx_, value);
      if (type == nullptr || type->form != Class::Form::RecordArray) return;
      signature.arguments[name] =
          ir::ViewType{struct_of(cx_, type->dtype, value.span), static_cast<int>(type->rank)};
    }
    launches_seen(cx_).emplace(workunit_.definition, std::move(signature));
  }

  /// PyKokkos ignores a keyword that names an accumulator. Any value but zero would be taken for a
  /// start, or for an argument.
  void require_zero(const std::string& name, const Value& value) {
    const std::string text = fmt::format(
        "'{}' is the accumulator of '{}', so a launch can give it only zero; start from another "
        "value with 'initial_value'",
        name, workunit_.definition->name);
    const Span span = value.span;
    if (!value.is(TypeKind::Number)) refuse(span, text, workunit_.definition->span);
    const Expr differs = compare(cx_, BinaryOp::NotEqual, value, ir::integer(0, span), span);
    const std::optional<Integer> known = cx_.known_integer(differs);
    if (known == 0) return;
    // A launch from Python has no host code to check it in.
    if (known || cx_.module.hosted) refuse(span, text, workunit_.definition->span);
    FormatBuilder message(cx_, span);
    message.add_text(text);
    const Expr raise =
        ir::intrinsic(Builtin::Raise, {}, span,
                      {text_of(cx_, "ValueError", span), message.finish(Builtin::Format)});
    cx_.emit(ir::If{{{differs, {{ir::Evaluate{raise}, span}}}}, {}}, span);
  }

  void match_arguments(const Leading& leading, Signature& signature) {
    const std::string& name = workunit_.definition->name;
    std::vector<std::string> names;
    for (const syntax::Parameter* parameter : leading.rest) names.push_back(parameter->name);
    std::map<std::string, Value> given;
    for (const auto& [keyword, value] : arguments_.keywords) {
      if (std::ranges::count(leading.accumulators, keyword, &syntax::Parameter::name) > 0) {
        require_zero(keyword, value);
        continue;
      }
      if (std::find(names.begin(), names.end(), keyword) == names.end()) {
        const auto& all = workunit_.definition->parameters;
        const bool supplied = std::any_of(
            all.begin(), all.end(), [&, wanted = keyword](const syntax::Parameter& parameter) {
              return parameter.name == wanted;
            });
        refuse(value.span,
               supplied
                   ? fmt::format("'{}' is where '{}' receives this launch's index or final flag, "
                                 "so it cannot be an argument",
                                 keyword, name)
                   : fmt::format("'{}' takes no argument '{}'{}", name, keyword,
                                 suggestion(keyword, names)),
               workunit_.definition->span);
      }
      given.emplace(keyword, value);
    }
    bool failed = false;
    for (const syntax::Parameter* parameter : leading.rest) {
      failed |= !cx_.attempt([&] {
        const auto found = given.find(parameter->name);
        if (found == given.end() && !parameter->fallback.present()) {
          refuse(arguments_.span,
                 fmt::format("this launch of '{}' leaves out its argument '{}'", name,
                             parameter->name),
                 parameter->span);
        }
        add_argument(
            *parameter,
            found != given.end() ? found->second : default_value(cx_, workunit_, *parameter),
            signature);
      });
    }
    if (failed) throw Refusal{};
  }

  void add_argument(const syntax::Parameter& parameter, const Value& value, Signature& signature) {
    const bool is_setting = value.as<Expr>() == nullptr || cx_.known_text(value);
    if (is_setting) {
      if ((value.as<Named>() != nullptr && !value.arguments().empty()) ||
          (value.as<Closure>() != nullptr && value.as<Closure>()->self &&
           value.as<Closure>()->self->entity() == nullptr))
        expr_of(cx_, value);
      settings_.emplace(parameter.name, value);
      return;
    }
    const Expr& expr = *value.as<Expr>();
    if (expr.type().is(TypeKind::Object)) {
      settings_.emplace(parameter.name, Value(path_to(cx_, expr, parameter.name), value.span));
      return;
    }
    std::optional<Type> type = as_kernel_argument(expr.type());
    if (!type)
      cx_.refuse(Diag::BadLaunch, value.span, "a kernel cannot take {} as an argument",
                 describe(value));
    Type annotation;
    {
      const Override as_kernel(cx_.frame->nest, Nest::Flat);
      const Override precision(cx_.frame->precision,
                               mentions_real(parameter.annotation) && type->is(TypeKind::View)
                                   ? std::optional(type->scalar())
                                   : real_);
      annotation = lower_annotation(cx_, parameter.annotation, workunit_.scope);
      real_ = cx_.frame->precision;
    }
    if (expr.type().is(TypeKind::List)) {
      // A list is copied, so it takes the element type that the kernel asks for.
      Type item = annotation;
      while (item.is(TypeKind::FixedList)) item = Type(item.element());
      if (item.is(TypeKind::Number) || item.is(TypeKind::View))
        type = type->with_parts({Type::number(item.scalar())});
    }
    type = annotated_type(annotation, *type);
    if (!type)
      refuse(value.span,
             fmt::format("'{}' must be {}, but this is {}", parameter.name,
                         ir::to_string(annotation), describe(value)),
             parameter.span);
    if (cx_.module.hosted && cx_.known(expr)) {  // A frozen number.
      settings_.emplace(parameter.name, convert(cx_, expr, *type));
      return;
    }
    type = with_wanted_extents(cx_, argument_key(workunit_, parameter.name),
                               type->with_extents(annotation.extents()), expr);
    if (type->is(TypeKind::View) && declared_atomic(cx_, workunit_, parameter.name))
      type = type->with_atomic(true);
    signature.arguments[parameter.name] = *type;
    values_.push_back(expr);
  }

  Context& cx_;
  Closure workunit_;
  Arguments arguments_;
  std::optional<Expr> object_;
  std::optional<Expr> policy_;
  std::optional<Scalar> real_;
  std::vector<Expr> values_;
  std::map<std::string, Value> settings_;
};

/// `parallel_for(n, [f, g], args_0={...}, args_1={...})`. Iterations are independent, so running
/// the kernels one after the other gives the same result.
Value launch_each(Invocation& call, const Signature& signature, const Expr& given_policy,
                  const Values& workunits) {
  Context& cx = call.cx;
  const Expr policy = cx.temporary("policy", given_policy);
  for (std::size_t i = 0; i < workunits.size(); ++i) {
    const Value keywords = call.take(fmt::format("args_{}", i));
    if (workunits[i].as<Closure>() == nullptr || signature.pattern != ir::Pattern::For)
      cx.unsupported(workunits[i].span, "this list of kernels");
    if (!keywords.is("{}") && !keywords.is("None"))
      cx.unsupported(keywords.span, "arguments that are not written out as a dictionary");
    Arguments arguments{call.span()};
    for (const Value& keyword : keywords.arguments())
      arguments.keywords.emplace_back(keyword.as<Named>()->path, keyword.arguments()[0]);
    Launch(cx, workunits[i], std::move(arguments)).lower(signature, policy);
  }
  call.variadic(0);
  return none(call.span());
}

/// As in PyKokkos, one value is a reduction's initial one, unless the workunit lacks an argument.
void name_positional(Invocation& call, const Closure& workunit, const Signature& signature,
                     Value& initial) {
  Context& cx = call.cx;
  const Values given = std::exchange(call.arguments.positional, {});
  auto& keywords = call.arguments.keywords;
  const std::vector<const syntax::Parameter*> rest =
      leading_parameters(cx, workunit, signature, call.span()).rest;
  const auto is_named = [&](const syntax::Parameter* parameter) {
    return std::ranges::any_of(
        keywords, [&](const auto& keyword) { return keyword.first == parameter->name; });
  };
  const auto is_open = [&](const syntax::Parameter* parameter) {
    return !parameter->fallback.present() && !is_named(parameter);
  };
  if (given.size() == 1 && signature.pattern == ir::Pattern::Reduce &&
      std::ranges::none_of(rest, is_open)) {
    initial = given[0];
    return;
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (i == rest.size() || is_named(rest[i]))
      cx.refuse(Diag::BadLaunch, given[i].span, "'{}' has no parameter left for this argument",
                workunit.definition->name);
    keywords.emplace_back(rest[i]->name, given[i]);
  }
}

/// The same elements in a list of the host.
Expr as_host_list(Context& cx, const Value& array) {
  Values rows = *items_of(cx, array);
  for (Value& row : rows) {
    if (!row.is(TypeKind::Number)) row = as_host_list(cx, row);
  }
  return list_of(cx, rows, array.span);
}

Value reduce_to_array(Invocation& call, const Value& workunit, Signature signature,
                      const Expr& policy, const Expr& initial) {
  Context& cx = call.cx;
  const Span span = initial.span();
  // Wanting any axis makes the host's arrays keep their lengths.
  if (cx.knowledge.wanted_axes.try_emplace("initial_value").second && !cx.module.hosted) {
    cx.round.restart = true;
    throw Refusal{};
  }
  const ir::ShortExtents extents = initial.type().extents();
  const std::vector<int> lengths(extents.begin(), extents.begin() + initial.type().rank());
  const Shape shape = shape_from(lengths, span);
  if (lengths.empty() || !fixed_lengths(cx, shape) || initial.type().element().is_half()) {
    cx.refuse(Diag::BadLaunch, span,
              "an array that is an initial value needs a known shape, with at most {} elements "
              "along an axis and {} in all",
              ir::longest_short_axis, limits::list_length);
  }
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    cx.round.measured.emplace_back(initial, axis);
  signature.accumulator = ir::small_array_type(initial.type().element(), lengths);
  Value result = Launch(cx, workunit, std::move(call.arguments)).lower(signature, policy);
  if (cx.module.hosted) return result;  // The interpreter folds the initial value in.
  result = hold(cx, result);
  const auto at = [&](const Indices& indices) { return ir::element(initial, indices, span); };
  const Expr start = written_out(cx, {shape, initial.type().element(), at, span});
  std::optional<Value> joined;
  {
    const Override as_kernel(cx.frame->nest, Nest::Flat);
    joined = with_initial_value(cx, result, start, signature.reducers);
  }
  return to_array(cx, as_host_list(cx, *joined), std::nullopt);
}

}  // namespace

Expr captured(Context& cx, const HostPath& source, const std::optional<Expr>& object, Span span) {
  Expr value =
      source.root == nullptr
          ? *object
          : *reach(cx, {source.root, {}, cx.module[source.root->symbol].type}, span).as<Expr>();
  for (const std::size_t field : source.fields)
    value = Expr(ir::Field{field}, *cx.instance(value.type()).fields[field].inference.current(),
                 span, {value});
  return value;
}

Expr passed(Context& cx, const Expr& value, const ir::Symbol& parameter, const Expr& policy) {
  const Type type = parameter.type;
  if (!type.is(TypeKind::View)) return convert(cx, value, type);
  if (value.type().is(TypeKind::View))
    return {value.operation(), type, value.span(), value.operands()};
  if (value.type().is(TypeKind::List) && parameter.written) {
    cx.refuse(Diag::Aliasing, value.span(),
              "the kernel stores into '{}', but gets only a copy of this list; use a view",
              parameter.name);
  }
  const Builtin access = parameter.written ? Builtin::ForWriting : Builtin::ForReading;
  return ir::intrinsic(
      access, type, value.span(),
      {value.type().is(TypeKind::List) ? to_array(cx, value, type.element()) : value, policy});
}

HostPath path_to(Context& cx, const Expr& object, const std::string& name) {
  const bool has_cell = object.as<ir::Variable>() != nullptr &&
                        cx.round.cell_of.contains(object.as<ir::Variable>()->symbol);
  const SymbolId symbol =
      (has_cell ? object : cx.temporary(name, object)).as<ir::Variable>()->symbol;
  Cell* const cell =
      has_cell ? cx.round.cell_of.at(symbol)
               : &cx.round.add_cell(
                     {fmt::format("{}({})", cx.scope->id, object.span().begin), symbol, cx.frame});
  return {cell, {}, object.type()};
}

Value launch_from_host(Invocation& call) {
  Context& cx = call.cx;
  if (cx.declaring) throw Refusal{};
  Values& positional = call.arguments.positional;
  Signature signature{pattern_of(call)};
  if (!positional.empty() && (positional[0].is(TypeKind::String) ||
                              positional[0].is(TypeKind::Text) || positional[0].is("None"))) {
    signature.label = cx.known_text(positional[0]).value_or("");
    positional.erase(positional.begin());
  }
  if (positional.size() < 2)
    cx.refuse(Diag::BadLaunch, call.span(), "expected a policy and a workunit, then its arguments");
  const Expr policy = policy_of(cx, positional[0]);
  const Value workunit = positional[1];
  if (workunit.is("tuple")) return launch_each(call, signature, policy, workunit.arguments());
  if (workunit.as<Named>() != nullptr) expr_of(cx, workunit);
  if (workunit.as<Closure>() == nullptr)
    cx.refuse(Diag::BadLaunch, workunit.span, "expected a workunit, found {}", describe(workunit));
  if (signature.pattern == ir::Pattern::Scan && !policy.type().is(TypeKind::RangePolicy))
    cx.refuse(Diag::BadLaunch, policy.span(), "a scan needs a RangePolicy");

  const syntax::Function& definition = *workunit.as<Closure>()->definition;
  const auto option = [&](std::string_view name) {
    const bool is_parameter =
        std::any_of(definition.parameters.begin(), definition.parameters.end(),
                    [&](const syntax::Parameter& p) { return p.name == name; });
    return is_parameter ? none(call.span()) : call.take(name);
  };
  signature.reducers = reducers_of(cx, option("reducer"));
  Value initial = option("initial_value");
  positional.erase(positional.begin(), positional.begin() + 2);
  signature.policy = policy.type();
  const bool has_output = positional.size() == 1 &&
                          (positional[0].is(TypeKind::Array) || positional[0].is(TypeKind::View)) &&
                          definition.is_lambda && signature.pattern == ir::Pattern::For;
  if (!positional.empty() && !has_output)
    name_positional(call, *workunit.as<Closure>(), signature, initial);
  if (!initial.is("None") && signature.pattern != ir::Pattern::Reduce)
    cx.refuse(Diag::BadLaunch, initial.span, "only pk.parallel_reduce takes an initial value");
  initial = hold(cx, initial);
  if (cx.frame->arrays != nullptr && is_kernel_array(initial))
    cx.unsupported(initial.span, "an accumulator that is an array");
  if (initial.is(TypeKind::Array))
    return reduce_to_array(call, workunit, signature, policy, *initial.as<Expr>());
  const Value result = Launch(cx, workunit, std::move(call.arguments)).lower(signature, policy);
  if (!is_kernel_array(result)) return with_initial_value(cx, result, initial, signature.reducers);
  if (cx.frame->arrays != nullptr) cx.unsupported(call.span(), "an accumulator that is an array");
  if (!initial.is("None"))
    cx.refuse(Diag::BadLaunch, initial.span,
              "an accumulator that is an array needs an array to start from");
  return cx.module.hosted ? result : to_array(cx, as_host_list(cx, hold(cx, result)), std::nullopt);
}

void add_launches(Catalogue& catalogue) {
  add_inline_launches(catalogue);
  catalogue.add({"pk.parallel_for", "pk.parallel_reduce", "pk.parallel_scan"}, Where::Anywhere,
                [](Invocation& call) {
                  return call.cx.in_kernel() ? nested_parallel(call) : launch_from_host(call);
                });
  catalogue.add({"pk.execute"}, Where::Host, execute);
  add_jit_calls(catalogue);
  catalogue.add_decorators({"pk.workunit", "pk.function", "pk.callback", "pk.jit"},
                           Decorator::Function);
  catalogue.add_decorators({"pk.main"}, Decorator::TypedFunction);
  catalogue.add_decorators({"pk.functor", "pk.workload"}, Decorator::Class);
  catalogue.add_decorators({"pk.classtype"}, Decorator::TypedClass);
  catalogue.add_members({TypeKind::Located, TypeKind::Extrema}, {.attributes = reducer_attribute});
  catalogue.add_names("pk.", {"Sum", "Prod", "Min", "Max", "BAnd", "BOr", "LAnd", "LOr", "MinLoc",
                              "MaxLoc", "MinMax", "MinMaxLoc"});
}

}  // namespace pk2cpp::frontend::pykokkos
