#include "frontend/dialects/pykokkos/inline_launches.hpp"

#include <algorithm>
#include <array>

#include "frontend/dialects/pykokkos/bodies.hpp"
#include "frontend/dialects/pykokkos/launches.hpp"
#include "frontend/dialects/pykokkos/policies.hpp"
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
#include "frontend/lower/whole/reductions.hpp"
#include "frontend/state/selection.hpp"
#include "frontend/types/matching.hpp"
#include "ir/analysis/effects.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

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

/// Whether it does more than store and update elements: print, say, or draw from a pool.
bool has_own_effect(const ir::Stmt& stmt) {
  const auto acts = [](const Expr& part) {
    return (part.as<ir::Call>() != nullptr && part.as<ir::Call>()->effect == ir::Effect::Writes) ||
           part.as<ir::Atomic>() != nullptr || part.is(Builtin::Random) ||
           ir::writes_to_console(part);
  };
  return ir::update_in(stmt) == nullptr &&
         std::ranges::any_of(ir::expressions_of(stmt),
                             [&](const Expr* expr) { return ir::contains(*expr, acts); });
}

class InlineLaunch {
 public:
  InlineLaunch(Invocation& call, const Closure& workunit, Values bounds)
      : call_(call),
        cx_(call.cx),
        span_(call.span()),
        workunit_(workunit),
        bounds_(std::move(bounds)) {}

  /// Nothing if its iterations would not run in parallel, or it reduces in another way.
  std::optional<Value> lower() {
    const ir::Pattern pattern = pattern_of(call_);
    const std::vector<ir::Reducer> reducers = reducers_of(cx_, call_.take("reducer"));
    const Value initial = call_.take("initial_value");
    parameters_ =
        split_parameters(cx_, workunit_, pattern, bounds_.size() / 2, reducers.size(), span_);
    arguments_ = match_arguments(cx_, workunit_, parameters_.rest, call_.arguments);
    for (Value& argument : arguments_) {
      const whole::Array* array = whole::array_in(argument);
      argument = array != nullptr ? whole::as_view(cx_, *array) : snapshot(cx_, argument);
    }
    for (const syntax::Parameter* parameter : parameters_.accumulators) {
      const std::size_t last = reducers.size() - 1;
      if (!add_result(*parameter, reducers.empty() ? ir::Reducer::Sum
                                                   : reducers[std::min(results_.size(), last)]))
        return std::nullopt;
    }
    Values indices;
    emit_loops(indices);
    if (!is_independent_) return std::nullopt;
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

  bool add_result(const syntax::Parameter& parameter, ir::Reducer reducer) {
    const Override as_kernel(cx_.frame->arrays->takes_arrays_whole, false);
    Type type = lower_annotation(cx_, parameter.annotation, workunit_.scope);
    if (type.is(TypeKind::None)) type = ir::float_type();
    if (reducer > ir::Reducer::Max || !type.is(TypeKind::Number)) return false;
    constexpr std::array ops = {ir::AtomicOp::Add, ir::AtomicOp::Mul, ir::AtomicOp::Min,
                                ir::AtomicOp::Max};
    const ir::AtomicOp op = ops.at(static_cast<std::size_t>(reducer));
    const Expr identity = convert(cx_, ir::identity_of(op, type.scalar(), span_), type);
    const Expr place = whole::allocate(cx_, parameter.name, {}, type, span_).at({});
    cx_.emit(ir::Assign{place, identity}, span_);
    results_.push_back({place, identity, op});
    return true;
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
      is_independent_ = value.is("None");
      const Override inside(cx_.scope, scope);
      for (std::size_t i = 0; i < results_.size(); ++i) {
        const Expr& place = results_[i].place;
        const Expr part = number_of(cx_, read_name(cx_, parameters_.accumulators[i]->name, span_));
        cx_.emit(
            ir::Evaluate{ir::atomic(results_[i].op, place, {convert(cx_, part, place.type())})},
            span_);
      }
    });
    is_independent_ =
        is_independent_ && protect_updates(body) && !ir::has_statement(body, has_own_effect);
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

/// Nothing is emitted unless it succeeds.
std::optional<Value> try_inline(Invocation call, std::size_t at) {
  Context& cx = call.cx;
  Values& positional = call.arguments.positional;
  const Value& policy = positional[at];
  const auto* closure = positional[at + 1].as<Closure>();
  const auto has_options = [](const syntax::Expr& decorator) {
    return std::ranges::count(decorator.parts, syntax::ExprKind::Keyword, &syntax::Expr::kind) > 0;
  };
  if (closure == nullptr || pattern_of(call) == ir::Pattern::Scan ||
      policy.is(TypeKind::TeamPolicy) ||
      std::ranges::any_of(closure->definition->decorators, has_options))
    return std::nullopt;
  // One more value may be a reduction's initial one, or a lambda's output.
  if (positional.size() == at + 3 &&
      (closure->definition->is_lambda || pattern_of(call) == ir::Pattern::Reduce))
    return std::nullopt;
  const Value box = box_of(cx, policy);
  const Closure workunit = *closure;
  positional.erase(positional.begin(), positional.begin() + static_cast<std::ptrdiff_t>(at) + 2);
  std::optional<Value> result;
  ir::Block loops =
      cx.collect_region([&] { result = InlineLaunch(call, workunit, box.arguments()).lower(); });
  if (result) cx.splice(std::move(loops));
  return result;
}

Value policy_over(Context& cx, const Value& box) {
  const Values& bounds = box.arguments();
  const auto middle = bounds.begin() + std::ssize(bounds) / 2;
  if (bounds.size() == 2)
    return ir::intrinsic(Builtin::MakeRange, ir::RangePolicyType{cx.defaults.space}, box.span,
                         {*bounds[0].as<Expr>(), *bounds[1].as<Expr>()});
  return ir::intrinsic(
      Builtin::MakeMDRange,
      ir::MDRangePolicyType{static_cast<int>(bounds.size() / 2), cx.defaults.space}, box.span,
      {*tuple_of(cx, {bounds.begin(), middle}, box.span).as<Expr>(),
       *tuple_of(cx, {middle, bounds.end()}, box.span).as<Expr>()});
}

Value call_launcher(Invocation& call, std::size_t at) {
  Context& cx = call.cx;
  Values& positional = call.arguments.positional;
  if (!positional[at].is(TypeKind::TeamPolicy))
    positional[at] = policy_over(cx, box_of(cx, positional[at]));
  const auto* workunit = positional[at + 1].as<Closure>();
  if (workunit != nullptr &&
      decorator_option(cx, workunit->definition->decorators, workunit->scope, "declares_scratch")) {
    cx.refuse(Diag::Unsupported, call.span(),
              "in an array function, reserve scratch memory with the policy's set_scratch_size, "
              "not with a decorator");
  }
  const auto pass = [&](Value& value) {
    if (const whole::Array* array = whole::array_in(value)) value = whole::as_view(cx, *array);
  };
  std::ranges::for_each(positional, pass);
  for (auto& keyword : call.arguments.keywords) pass(keyword.second);
  const Override as_kernel(cx.frame->arrays->takes_arrays_whole, false);
  const Value result = launch_from_host(call);
  return result.as<Expr>() != nullptr ? cx.temporary("result", *result.as<Expr>()) : result;
}

Value launch_inline(Invocation& call) {
  Context& cx = call.cx;
  const Values& positional = call.arguments.positional;
  const std::size_t at =
      !positional.empty() && (positional[0].is(TypeKind::Text) || positional[0].is("None")) ? 1 : 0;
  if (positional.size() < at + 2)
    cx.refuse(Diag::BadLaunch, call.span(), "expected a policy and a workunit, then its arguments");
  const std::optional<Value> inlined = try_inline(call, at);
  Value result = inlined ? *inlined : call_launcher(call, at);
  // A main method keeps a reduction in a field as a float.
  const syntax::Stmt& stmt = *cx.frame->statement;
  const bool goes_to_field = cx.frame->converts && stmt.is(syntax::StmtKind::Assign) &&
                             stmt.exprs.back().span == call.span() &&
                             stmt.exprs[0].is(syntax::ExprKind::Attribute);
  if (!goes_to_field || !result.is(TypeKind::Number) ||
      ir::is_complex(result.as<Expr>()->type().scalar()))
    return result;
  return convert(cx, *result.as<Expr>(), ir::float_type());
}

/// An array function has one space.
void drop_default_space(Invocation& call) {
  Values& positional = call.arguments.positional;
  if (const Value named = call.take("space"); !named.is("None")) positional.push_back(named);
  std::erase_if(positional, [](const Value& value) { return value.is("pk.Default"); });
  for (const Value& value : positional) {
    if (space_of(call.cx, value))
      call.cx.refuse(
          Diag::Unsupported, value.span,
          "an array function runs in the default space, so its policies cannot name another");
  }
}

}  // namespace

void add_inline_launches(Catalogue& catalogue) {
  catalogue.add_for_array_functions({"pk.parallel_for", "pk.parallel_reduce", "pk.parallel_scan"},
                                    launch_inline);
  catalogue.add_for_array_functions({"pk.RangePolicy", "pk.MDRangePolicy"}, [](Invocation& call) {
    drop_default_space(call);
    const Values given = call.bind({"begin", "end", "tiling"}, 2);
    return box_between(call.cx, given[0], given[1], call.span());
  });
  catalogue.add_for_array_functions(
      {"pk.TeamPolicy", "policy.set_scratch_size", "scratch.shmem_size", "pk.get_default_space"},
      [](Invocation& call) {
        drop_default_space(call);
        return call.cx.catalogue().find(call.callee.path)->handler(call);
      });
  catalogue.add_for_array_functions({"pk.fence"},
                                    [](Invocation& call) { return none(call.span()); });
}

}  // namespace pk2cpp::frontend::pykokkos
