#include "frontend/dialects/pykokkos/array_functions.hpp"

#include <algorithm>
#include <array>

#include "frontend/dialects/pykokkos/bodies.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/calls.hpp"
#include "frontend/lower/whole/function.hpp"
#include "frontend/lower/whole/reductions.hpp"
#include "frontend/state/selection.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

// A launch becomes independent loops, with the workunit written out in them.

constexpr std::string_view box_path = "a policy";  // Its arguments are the starts, then the stops.

Values corner_of(Context& cx, const Value& given) {
  Values bounds = items_of(cx, given).value_or(Values{given});
  for (Value& bound : bounds) bound = whole::size_of(cx, integer_of(cx, bound, "a policy's bound"));
  return bounds;
}

Value box_between(Context& cx, const std::optional<Value>& begin, const Value& end, Span span) {
  const Values stops = corner_of(cx, end);
  Values bounds = begin ? corner_of(cx, *begin) : Values(stops.size(), ir::integer(0, span));
  if (bounds.size() != stops.size())
    cx.refuse(Diag::BadLaunch, span, "a policy's corners must have one length");
  bounds.insert(bounds.end(), stops.begin(), stops.end());
  return {Named{std::string(box_path), bounds}, span};
}

Value box_of(Context& cx, const Value& policy) {
  if (policy.is(box_path)) return policy;
  if (!policy.is("range")) return box_between(cx, std::nullopt, policy, policy.span);
  if (cx.known_integer(*policy.arguments()[2].as<Expr>()) != 1)
    cx.refuse(Diag::BadLaunch, policy.span, "a range that is a policy must have a step of 1");
  return box_between(cx, policy.arguments()[0], policy.arguments()[1], policy.span);
}

/// Makes `a[k] += x` an update, which iterations may share. Says whether all that read and store
/// an array at a place from data are such.
bool protect_updates(ir::Block& body) {
  bool is_safe = true;
  ir::rewrite_statements(body, [&](ir::Stmt& stmt) {
    const auto* store = stmt.as<ir::Assign>();
    if (store == nullptr || !ir::is_view_element(store->target)) return;
    const Expr target = store->target;
    const Expr value = store->value;
    const auto is_target = [&](const Expr& part) { return ir::same(part, target); };
    const auto is_plain = [](const Expr& index) { return index.as<ir::Variable>() != nullptr; };
    if (!ir::contains(value, is_target) || std::ranges::all_of(target.operands(), is_plain)) return;
    if (!value.is(BinaryOp::Add) || !is_target(value[0]) || ir::contains(value[1], is_target)) {
      is_safe = false;
      return;
    }
    stmt.node = ir::Evaluate{ir::atomic(ir::AtomicOp::Add, target, {value[1]}, stmt.span)};
  });
  return is_safe;
}

class InlineLaunch {
 public:
  InlineLaunch(Invocation& call, const Closure& workunit, Values bounds)
      : call_(call),
        cx_(call.cx),
        span_(call.span()),
        workunit_(workunit),
        bounds_(std::move(bounds)) {}

  Value lower() {
    const ir::Pattern pattern = pattern_of(call_);
    if (pattern == ir::Pattern::Scan) cx_.unsupported(span_, "a scan, other than by np.cumsum,");
    const std::vector<ir::Reducer> reducers = reducers_of(cx_, call_.take("reducer"));
    const Value initial = call_.take("initial_value");
    parameters_ =
        split_parameters(cx_, workunit_, pattern, bounds_.size() / 2, reducers.size(), span_);
    arguments_ = match_arguments(cx_, workunit_, parameters_.rest, call_.arguments);
    for (Value& argument : arguments_) {
      const whole::Array* array = whole::array_in(argument);
      argument = array != nullptr ? whole::as_view(cx_, *array) : snapshot(cx_, argument);
    }
    for (const syntax::Parameter* parameter : parameters_.accumulators)
      add_result(*parameter, reducers.empty()
                                 ? ir::Reducer::Sum
                                 : reducers[std::min(results_.size(), reducers.size() - 1)]);
    Values indices;
    emit_loops(indices);
    Values totals;
    for (const Result& result : results_)
      totals.emplace_back(convert(cx_, result.place, result.identity.type()));
    if (totals.empty()) return none(span_);
    return with_initial_value(cx_, totals.size() == 1 ? totals[0] : tuple_of(cx_, totals, span_),
                              initial, reducers);
  }

 private:
  struct Result {
    Expr place;
    Expr identity;
    ir::AtomicOp op;
  };

  void add_result(const syntax::Parameter& parameter, ir::Reducer reducer) {
    const Override as_kernel(cx_.frame->arrays->takes_arrays_whole, false);
    Type type = lower_annotation(cx_, parameter.annotation, workunit_.scope);
    if (type.is(TypeKind::None)) type = ir::float_type();
    if (reducer > ir::Reducer::Max || !type.is(TypeKind::Number))
      cx_.refuse(
          Diag::Unsupported, span_,
          "in an array function, a launch reduces numbers by pk.Sum, pk.Prod, pk.Min or pk.Max");
    constexpr std::array ops = {ir::AtomicOp::Add, ir::AtomicOp::Mul, ir::AtomicOp::Min,
                                ir::AtomicOp::Max};
    const ir::AtomicOp op = ops.at(static_cast<std::size_t>(reducer));
    const Expr identity = convert(cx_, ir::identity_of(op, type.scalar(), span_), type);
    const Expr place = whole::allocate(cx_, parameter.name, {}, type, span_).at({});
    cx_.emit(ir::Assign{place, identity}, span_);
    results_.push_back({place, identity, op});
  }

  void emit_loops(Values& indices) {
    const std::size_t rank = bounds_.size() / 2;
    if (indices.size() == rank) return emit_body(indices);
    const Value points = call_library(
        cx_, Named{"range"}, {span_, {bounds_[indices.size()], bounds_[rank + indices.size()]}});
    iterate(cx_, points, [&](const Value& counter) {
      ir::Symbol& index = cx_.module[counter.as<Expr>()->as<ir::Variable>()->symbol];
      index = {parameters_.indices[indices.size()]->name, ir::int_type(), span_};
      indices.push_back(counter);
      emit_loops(indices);
    });
    cx_.block->back().as<ir::For>()->independent = is_independent_;
  }

  void emit_body(const Values& indices) {
    const Override as_kernel(cx_.frame->arrays->takes_arrays_whole, false);
    Scope* scope = nullptr;
    const auto bind = [&] {
      scope = cx_.scope;
      if (workunit_.self) {
        scope->self = *workunit_.self;
        bind_name(cx_, workunit_.definition->parameters[0].name, *workunit_.self, span_);
      }
      for (std::size_t i = 0; i < indices.size(); ++i)
        whole::bind_parameter(cx_, *parameters_.indices[i], indices[i]);
      for (std::size_t i = 0; i < results_.size(); ++i) {
        annotate_name(cx_, parameters_.accumulators[i]->name,
                      as_declared(results_[i].identity.type()));
        assign_name(cx_, parameters_.accumulators[i]->name, results_[i].identity, span_);
      }
      for (std::size_t i = 0; i < arguments_.size(); ++i) {
        const syntax::Parameter& parameter = *parameters_.rest[i];
        const Type annotation = lower_annotation(cx_, parameter.annotation, workunit_.scope);
        const bool converts = annotation.is(TypeKind::Number);
        whole::bind_parameter(
            cx_, parameter,
            converts ? apply_annotation(cx_, annotation, arguments_[i]) : arguments_[i]);
      }
    };
    ir::Block body = cx_.collect([&] {
      const Value value = whole::write_out(cx_, workunit_, span_, bind);
      if (!value.is("None"))
        cx_.unsupported(value.span, "a workunit that gives a value, in an array function,");
      const Override inside(cx_.scope, scope);
      for (std::size_t i = 0; i < results_.size(); ++i) {
        const Expr& place = results_[i].place;
        const Expr part = number_of(cx_, read_name(cx_, parameters_.accumulators[i]->name, span_));
        cx_.emit(
            ir::Evaluate{ir::atomic(results_[i].op, place, {convert(cx_, part, place.type())})},
            span_);
      }
    });
    const auto calls_writer = [](const Expr& part) {
      return part.as<ir::Call>() != nullptr && part.as<ir::Call>()->effect == ir::Effect::Writes;
    };
    is_independent_ = protect_updates(body) && !ir::contains(body, calls_writer);
    cx_.splice(std::move(body));
  }

  Invocation& call_;
  Context& cx_;
  Span span_;
  const Closure& workunit_;
  Values bounds_;
  Leading parameters_;
  Values arguments_;
  std::vector<Result> results_;
  bool is_independent_ = true;
};

Value launch_inline(Invocation& call) {
  Context& cx = call.cx;
  Values& positional = call.arguments.positional;
  if (!positional.empty() && (positional[0].is(TypeKind::Text) || positional[0].is("None")))
    positional.erase(positional.begin());
  if (positional.size() < 2 || positional[1].as<Closure>() == nullptr)
    cx.refuse(Diag::BadLaunch, call.span(), "expected a policy and a workunit, then its arguments");
  const Value box = box_of(cx, positional[0]);
  const Closure workunit = *positional[1].as<Closure>();
  positional.erase(positional.begin(), positional.begin() + 2);
  return InlineLaunch(call, workunit, box.arguments()).lower();
}

}  // namespace

Frame& jit_function_for(Context& cx, const Closure& closure, const Type& policy, Span use,
                        const std::function<Arguments()>& arguments) {
  return whole::function_for(cx, closure, "jit" + key_of(Value(closure, use)), policy, use, [&] {
    cx.frame->converts = false;
    return whole::call_inline(cx, closure, arguments());
  });
}

void add_jit_to_library(Context& cx, const Closure& closure) {
  const syntax::Function& definition = *closure.definition;
  jit_function_for(cx, closure, ir::RangePolicyType{}, definition.span, [&] {
    Arguments arguments{definition.span};
    for (const syntax::Parameter& parameter : definition.parameters) {
      const Type type = lower_annotation(cx, parameter.annotation, closure.scope);
      if (!type.is(TypeKind::Number) && !type.is(TypeKind::View)) {
        cx.refuse(Diag::BadAnnotation, parameter.span,
                  "in a library, '{}' needs a type such as float or pk.View2D[float]",
                  parameter.name);
      }
      const Expr given = whole::add_parameter(
          cx, parameter.name, type.is(TypeKind::View) ? type.with_extents({}) : type,
          parameter.span);
      if (parameter.kind == syntax::ParameterKind::KeywordOnly) {
        arguments.keywords.emplace_back(parameter.name, given);
      } else {
        arguments.positional.emplace_back(given);
      }
    }
    return arguments;
  });
}

void add_array_functions(Catalogue& catalogue) {
  catalogue.add_decorators({"pk.jit"}, Decorator::Function);
  catalogue.add_for_array_functions({"pk.parallel_for", "pk.parallel_reduce", "pk.parallel_scan"},
                                    launch_inline);
  catalogue.add_for_array_functions({"pk.RangePolicy", "pk.MDRangePolicy"}, [](Invocation& call) {
    const Values given = call.bind({"begin", "end"}, 2);
    return box_between(call.cx, given[0], given[1], call.span());
  });
  catalogue.add_for_array_functions({"pk.fence"},
                                    [](Invocation& call) { return none(call.span()); });
}

}  // namespace pk2cpp::frontend::pykokkos
