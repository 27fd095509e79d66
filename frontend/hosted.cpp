// The launch is lowered as if a translated program had made it, with a variable for each object.
#include "frontend/hosted.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "frontend/dialects/dace/programs.hpp"
#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/dialects/pykokkos/array_functions.hpp"
#include "frontend/dialects/pykokkos/launchers.hpp"
#include "frontend/frontend.hpp"
#include "frontend/live/mains.hpp"
#include "frontend/live/world.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/captures.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/whole/calls.hpp"
#include "frontend/state/array_function.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::live {
namespace {

class LiveLaunch {
 public:
  LiveLaunch(Context& cx, const Request& request, Interpreter& interpreter, World& world)
      : cx_(cx), request_(request), interpreter_(interpreter), world_(world) {}

  void lower(Kernel& kernel) {
    const Value workunit = world_.value_of(request_.workunit, {"the workunit", {}});
    const Closure& closure = *workunit.as<Closure>();
    const Span span = closure.definition->span;
    cx_.defaults.precision = request_.precision;
    function_ = request_.workunit;
    if (closure.self) {
      function_ = interpreter_.attribute(request_.workunit, "__func__");
      const ObjectId self = interpreter_.attribute(request_.workunit, "__self__");
      cx_.defaults.precision = world_.precision_of(self, span).value_or(cx_.defaults.precision);
    }
    const Expr policy =
        cx_.module.variable(cx_.add_temporary("policy", request_.policy, span), span);
    Arguments arguments{span, {policy, {closure, span}}};
    add_keywords(closure, arguments);
    const ir::Block statements = launch(std::move(arguments));
    if (cx_.diagnostics.failed() || cx_.round.restart) return;
    read_call(statements, kernel);
    for (const auto& [array, axis] : cx_.round.measured) {
      if (const auto* variable = array.as<ir::Variable>())
        interpreter_.freeze_extent(world_.source_of(variable->symbol).value(), axis);
    }
  }

 private:
  void add_keywords(const Closure& workunit, Arguments& arguments) {
    const syntax::Function& definition = *workunit.definition;
    auto given = request_.arguments;
    const auto& parameters = definition.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto is_this = [&](const auto& keyword) { return keyword.first == parameters[i].name; };
      if (parameters[i].kind == syntax::ParameterKind::Variadic ||
          parameters[i].kind == syntax::ParameterKind::Keywords)
        cx_.refuse(Diag::Unsupported, parameters[i].span,
                   "a kernel cannot have a '*' or '**' parameter");
      if (parameters[i].fallback.present() && std::ranges::none_of(given, is_this) &&
          i >= supplied(definition))
        given.emplace_back(parameters[i].name, world_.default_of(function_, definition, i));
    }
    const Locals locals = survey_locals(definition.body);
    for (const auto& [name, id] : given) {
      const auto parameter = std::ranges::find(parameters, name, &syntax::Parameter::name);
      Reading reading{name, parameter != parameters.end() ? parameter->span : definition.span};
      reading.atomic = std::ranges::count(interpreter_[function_].atomic, name) > 0;
      reading.variable = is_program(workunit) || locals.bindings.contains(name) ||
                         cx_.knowledge.habits.rebound_from_afar.contains(name);
      reading.constant = parameter != parameters.end() && is_supplied(workunit, *parameter);
      Value value = world_.argument(id, reading);
      if (name == pykokkos::output_argument) {
        arguments.positional.push_back(std::move(value));
      } else {
        arguments.keywords.emplace_back(name, std::move(value));
      }
    }
  }

  /// At least this many parameters come from the policy, whatever defaults they have.
  std::size_t supplied(const syntax::Function& definition) const {
    if (!request_.pattern) return 0;
    const std::size_t self = function_ == request_.workunit ? 0 : 1;
    const int rank = request_.policy.is(TypeKind::MDRangePolicy) ? request_.policy.rank() : 1;
    const int extra = static_cast<int>(*request_.pattern);  // An accumulator, and a final flag.
    return std::min(definition.parameters.size(), self + rank + extra);
  }

  /// A keyword for such a parameter is only checked, so its value must be known.
  bool is_supplied(const Closure& workunit, const syntax::Parameter& parameter) const {
    const auto position =
        static_cast<std::size_t>(&parameter - workunit.definition->parameters.data());
    if (position < supplied(*workunit.definition)) return true;
    if (request_.pattern != ir::Pattern::Reduce) return false;
    const Override as_kernel(cx_.frame->nest, Nest::Flat);
    return pykokkos::is_accumulator(cx_, parameter.annotation, workunit.scope);
  }

  ir::Block launch(Arguments arguments) {
    if (!request_.pattern) return call_program(arguments);
    constexpr std::array names = {"pk.parallel_for", "pk.parallel_reduce", "pk.parallel_scan"};
    const Span span = arguments.span;
    return cx_.collect([&] {
      const Value callee(Named{names.at(static_cast<std::size_t>(request_.pattern.value()))}, span);
      const Value result = call(cx_, callee, std::move(arguments));
      if (const auto* expr = result.as<Expr>()) cx_.emit(ir::Evaluate{*expr}, span);
    });
  }

  bool is_program(const Closure& function) const {
    return role_of(cx_, function.definition->decorators, function.scope) == "dace.program";
  }

  LiveCall describe_call() const {
    const auto object = [this](SymbolId variable) -> const Object& {
      return interpreter_[world_.source_of(variable).value()];
    };
    const auto value = [=](SymbolId number) {
      const std::optional<Literal>& literal = object(number).value;
      const auto* whole = literal ? std::get_if<Integer>(&*literal) : nullptr;
      return whole != nullptr ? std::optional(*whole) : std::nullopt;
    };
    return {value,
            [=](SymbolId array, std::size_t axis) { return object(array).memory.extents.at(axis); },
            [=](SymbolId a, SymbolId b) { return object(a).memory.may_meet(object(b).memory); }};
  }

  const Frame& jit_function(const Closure& closure, const Arguments& given) {
    return pykokkos::jit_function_for(cx_, closure, request_.policy, given.span, "", [&] {
      if (role_of(cx_, closure.definition->decorators, closure.scope) == "pk.main")
        return lower_main(cx_, world_, interpreter_.attribute(request_.workunit, "__self__"),
                          closure, cx_.known_text(given.keywords.at(0).second).value());
      Arguments arguments{given.span};
      for (auto [name, value] : given.keywords) {
        if (const auto* variable =
                value.as<Expr>() != nullptr ? value.as<Expr>()->as<ir::Variable>() : nullptr;
            variable != nullptr && cx_.round.cell_of.contains(variable->symbol))
          value = reach(cx_, {cx_.round.cell_of.at(variable->symbol), {}, value.as<Expr>()->type()},
                        value.span);
        const auto& parameters = closure.definition->parameters;
        const std::size_t next = arguments.positional.size();
        if (next < parameters.size() &&
            parameters[next].kind == syntax::ParameterKind::PositionalOnly) {
          arguments.positional.push_back(value);
        } else {
          arguments.keywords.emplace_back(name, value);
        }
      }
      return whole::call_inline(cx_, closure, arguments);
    });
  }

  const Frame& program(const Closure& closure, const Arguments& arguments) {
    dace::CallTypes signature{request_.policy};
    for (const auto& [name, value] : arguments.keywords) {
      const std::optional<Type> type = value.is(TypeKind::Number) || value.is(TypeKind::Array)
                                           ? as_kernel_argument(value.as<Expr>()->type())
                                           : std::nullopt;
      if (type && type->is(TypeKind::View) && type->element().is_half())
        cx_.unsupported(value.span, "a DaCe program's array of float16");
      if (!type)
        cx_.refuse(Diag::BadLaunch, value.span, "'{}' must be a number or an array, but is {}",
                   name, describe(value));
      signature.arguments[name] = *type;
      signature.sources[name] = value.as<Expr>()->as<ir::Variable>()->symbol;
    }
    return dace::program_for(cx_, closure, signature, arguments.span);
  }

  ir::Block call_program(const Arguments& arguments) {
    const LiveCall live_call = describe_call();
    const Override known(cx_.round.live_call, &live_call);
    const Closure& closure = *arguments.positional[1].as<Closure>();
    const Frame& program =
        is_program(closure) ? this->program(closure, arguments) : jit_function(closure, arguments);
    if (program.failed_result) throw Refusal{};
    const std::vector<SymbolId>& parameters = cx_.module[program.id].parameters;
    for (const SymbolId id : parameters) {
      const ir::Symbol& parameter = cx_.module[id];
      if (!parameter.written || !parameter.type.is(TypeKind::View) ||
          !parameter.type.get<ir::ViewType>().is_list)
        continue;
      cx_.refuse(Diag::Aliasing, parameter.span,
                 "the function stores into '{}', but gets only a copy of this list; use an array",
                 parameter.name);
    }
    std::vector<Expr> operands = {*arguments.positional[0].as<Expr>()};
    while (operands.size() + program.captures.size() < parameters.size()) {
      const auto given =
          std::ranges::find(arguments.keywords, cx_.module[parameters[operands.size()]].name,
                            [](const auto& keyword) { return keyword.first; });
      operands.push_back(*given->second.as<Expr>());
    }
    for (const Capture& capture : program.captures)
      operands.push_back(cx_.module.variable(capture.source.root->symbol, arguments.span));
    const Expr called(ir::Call{program.id, ir::Effect::Writes}, program.function.result,
                      arguments.span, std::move(operands));
    return {{ir::Evaluate{called}, arguments.span}};
  }

  void read_call(const ir::Block& statements, Kernel& kernel) const {
    ir::walk_expressions(statements, [&](const Expr& expr) {
      const auto* call = expr.as<ir::Call>();
      if (call == nullptr) return;
      kernel.launcher = call->function;
      kernel.arguments.clear();
      for (std::size_t i = 1; i < expr.operands().size(); ++i) {
        std::optional<ObjectId> source;
        ir::walk(expr[i], [&](const Expr& part) {
          if (const auto* variable = part.as<ir::Variable>(); variable != nullptr && !source)
            source = world_.source_of(variable->symbol);
        });
        if (!source) throw std::logic_error("an argument of the launcher has no live object");
        kernel.arguments.push_back(*source);
      }
    });
  }

  Context& cx_;
  const Request& request_;
  Interpreter& interpreter_;
  World& world_;
  ObjectId function_ = {};
};

}  // namespace

std::optional<Kernel> lower_kernel(const Request& request, Interpreter& interpreter,
                                   const Options& options, Sources& sources,
                                   Diagnostics& diagnostics) {
  Definitions definitions;
  std::optional<World> world;  // A round goes on using it after the launch has been lowered.
  Kernel kernel;
  const auto build = [&](Context& cx) {
    world.emplace(cx, interpreter, definitions, request.freezing);
    LiveLaunch(cx, request, interpreter, *world).lower(kernel);
  };
  std::optional<ir::Module> module = lower_hosted(build, options, sources, diagnostics);
  if (!module) return std::nullopt;
  kernel.module = std::move(*module);
  return kernel;
}

}  // namespace pk2cpp::frontend::live
