#include "frontend/dialects/pykokkos/bodies.hpp"

#include <algorithm>
#include <array>

#include "frontend/dialects/pykokkos/annotations.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/types/matching.hpp"

namespace pk2cpp::frontend::pykokkos {
namespace {

using ir::Reducer;

Type accumulator_type(Context& cx, const Body& body, const syntax::Parameter& parameter,
                      Reducer reducer, bool& inferred) {
  Type type = lower_annotation(cx, parameter.annotation, body.closure.scope);
  if (body.accumulator.is_small_array()) {
    if (type.is_small_array() && ir::shape_of(type) != ir::shape_of(body.accumulator))
      cx.refuse(Diag::ReducerMismatch, parameter.span,
                "'{}' is annotated {}, but its initial value is {}", parameter.name,
                ir::to_string(type), ir::to_string(body.accumulator));
    type = body.accumulator;
  }
  if (type.is_small_array()) {
    const Scalar element = ir::innermost_of(type).scalar();
    if (body.parameters.final_flag != nullptr) cx.unsupported(parameter.span, "a scan of arrays");
    if (body.parameters.accumulators.size() > 1 || reducer > Reducer::Max ||
        ir::bit_width(element) < 32 || (ir::is_complex(element) && reducer > Reducer::Prod)) {
      cx.refuse(Diag::ReducerMismatch, parameter.span,
                "an array must be the only accumulator of a sum, product, minimum or maximum, and "
                "have elements of 32 bits or more");
    }
    return type;
  }
  inferred = type.is(TypeKind::None);
  const bool bitwise = reducer == Reducer::BAnd || reducer == Reducer::BOr;
  const bool logical = reducer == Reducer::LAnd || reducer == Reducer::LOr;
  if (inferred) type = bitwise ? ir::int_type() : (logical ? ir::bool_type() : ir::float_type());
  const bool fits = type.is(TypeKind::Number) && (!bitwise || type.scalar() < Scalar::Float32) &&
                    (!ir::is_complex(type.scalar()) || reducer <= Reducer::Prod) &&
                    (!type.is(Scalar::Bool) || reducer > Reducer::Prod);
  if (!fits)
    cx.refuse(Diag::ReducerMismatch, parameter.span, "this reduction cannot accumulate {}",
              ir::to_string(type));
  if (reducer > Reducer::MaxLoc) return ir::ExtremaType{type.scalar()};
  if (reducer >= Reducer::MinLoc) return ir::LocatedType{type.scalar()};
  return as_declared(type);
}

/// What Python receives from a reduction.
Value result_of(Context& cx, const ir::Accumulator& accumulator, Span span) {
  const Expr result = cx.module.variable(accumulator.result, span);
  if (result.type().is_small_array()) return result;
  const Type value = Type::number(
      result.type().scalar(), result.type().scalar() == Scalar::Float64 || result.type().is_weak());
  if (accumulator.reducer < Reducer::MinLoc) return convert(cx, result, value);
  Values parts;
  for (std::size_t field = 0; field < (result.type().is(TypeKind::Located) ? 2 : 4); ++field) {
    if (field % 2 == 0 || accumulator.reducer != Reducer::MinMax)
      parts.emplace_back(
          Expr(ir::Field{field}, field % 2 == 0 ? value : ir::int_type(), span, {result}));
  }
  return tuple_of(cx, parts, span);
}

void leave_body(Context& cx, const Body& body, const ir::Parallel& parallel, const Value& value) {
  if (!body.closure.definition->is_lambda) {
    if (!value.is("None"))
      cx.refuse(Diag::TypeMismatch, value.span,
                "a parallel body returns nothing; update its accumulator, or store into a view");
    return cx.emit(ir::Return{}, value.span);
  }
  if (parallel.pattern == ir::Pattern::Reduce)
    return assign_name(cx, body.parameters.accumulators[0]->name, value, value.span);
  if (body.store) return body.store(value, cx.module.variable(parallel.indices[0], value.span));
  if (has_side_effects(value)) cx.emit(ir::Evaluate{*value.as<Expr>()}, value.span);
}

SymbolId receive_index(Context& cx, const Body& body, const syntax::Parameter& parameter,
                       const Type& type) {
  const Type annotation = lower_annotation(cx, parameter.annotation, body.closure.scope);
  if (!annotated_type(annotation, type)) {
    cx.refuse(Diag::BadLaunch, parameter.span, "'{}' is annotated {}, but the policy gives it {}",
              parameter.name, ir::to_string(annotation), ir::to_string(type));
  }
  return receive(cx, parameter, type, body.closure.scope, false);
}

/// The bound method `final` of the workunit's functor, or None.
Value final_method(Context& cx, const Closure& workunit) {
  const Span span = workunit.definition->span;
  if (!workunit.self) return none(span);
  if (const Entity* functor = workunit.self->entity())
    return functor->decorated_method("final", "pk.function", span).value_or(none(span));
  const auto* self = workunit.self->as<HostPath>();
  const std::optional<Value> member =
      self != nullptr ? find_member(cx.instance(self->type).type, "final") : std::nullopt;
  const auto* method = member ? member->as<Closure>() : nullptr;
  const bool is_for_kernels = method != nullptr && role_of(cx, method->definition->decorators,
                                                           method->scope) == "pk.function";
  return is_for_kernels ? attribute(cx, *workunit.self, "final", span) : none(span);
}

std::optional<Expr> final_call(Context& cx, const Closure& workunit, const Value& result,
                               const ir::Parallel& reduction) {
  const Value method = final_method(cx, workunit);
  if (method.as<Closure>() == nullptr) return std::nullopt;
  const Span span = method.as<Closure>()->definition->span;
  const Override alone(cx.frame->nest, Nest::Flat);
  std::optional<Expr> called;
  const ir::Block before = cx.collect([&] {
    const Value value = call(cx, method, {span, {result}});
    if (value.as<Expr>() == nullptr) return;
    if (!result.is(TypeKind::Number) || !value.is(TypeKind::Number))
      cx.refuse(Diag::TypeMismatch, span,
                "'final' can replace only one number by another, not {} by {}", describe(result),
                describe(value));
    const Type type = cx.module[reduction.accumulators[0].result].type;
    if (type.scalar() < Scalar::Float32 && value.as<Expr>()->type().scalar() >= Scalar::Float32)
      cx.refuse(Diag::TypeMismatch, span, "'final' returns {}, which the result, {}, cannot hold",
                describe(value), describe(result));
    called = convert(cx, *value.as<Expr>(), type);
  });
  if (called && before.empty()) return called;
  if (called || before.size() != 1 || before[0].as<ir::Evaluate>() == nullptr)
    cx.unsupported(span, "this form of 'final'");
  return before[0].as<ir::Evaluate>()->value;
}

bool has_final(const Context& cx, const Value& result) {
  bool found = false;
  if (result.as<Expr>() == nullptr) return found;
  ir::walk(*result.as<Expr>(), [&](const Expr& part) {
    if (part.as<ir::Call>() == nullptr) return;
    for (const ir::Stmt& stmt : cx.module[part.as<ir::Call>()->function].body)
      found |= stmt.as<ir::Parallel>() != nullptr && stmt.as<ir::Parallel>()->final_call;
  });
  return found;
}

}  // namespace

ir::Pattern pattern_of(const Invocation& call) {
  return call.name() == "parallel_for"
             ? ir::Pattern::For
             : (call.name() == "parallel_reduce" ? ir::Pattern::Reduce : ir::Pattern::Scan);
}

std::vector<Reducer> reducers_of(Context& cx, const Value& option) {
  constexpr std::array names = {"pk.Sum",    "pk.Prod",   "pk.Min",    "pk.Max",
                                "pk.BAnd",   "pk.BOr",    "pk.LAnd",   "pk.LOr",
                                "pk.MinLoc", "pk.MaxLoc", "pk.MinMax", "pk.MinMaxLoc"};
  std::vector<Reducer> reducers;
  for (const Value& value :
       option.is("None") ? Values{} : (option.is("tuple") ? option.arguments() : Values{option})) {
    const auto* found =
        std::find_if(names.begin(), names.end(), [&](const char* name) { return value.is(name); });
    if (found == names.end())
      cx.refuse(Diag::BadLaunch, value.span, "{} is not a reducer, such as pk.Sum or pk.Max",
                describe(value));
    reducers.push_back(static_cast<Reducer>(found - names.begin()));
  }
  return reducers;
}

Leading split_parameters(Context& cx, const Closure& body, ir::Pattern pattern, std::size_t rank,
                         std::size_t reducers, Span use) {
  const std::string& name = body.definition->name;
  Leading leading;
  const std::vector<const syntax::Parameter*> all = parameters_of(cx, body, body.self != nullptr);
  auto next = all.begin();
  const auto at_accumulator = [&] {
    return next != all.end() && is_accumulator(cx, (*next)->annotation, body.scope);
  };
  const auto refuse = [&](const std::string& text) {
    cx.report(Diag::BadLaunch, use, text)
        .note(body.definition->span, fmt::format("'{}' is defined here", name));
    throw Refusal{};
  };
  const auto take = [&](std::string_view role) {
    if (next == all.end() || (role != "an accumulator" && at_accumulator()))
      refuse(fmt::format("'{}' has no parameter for {}, which this launch supplies", name, role));
    return *next++;
  };
  while (leading.indices.size() < rank) leading.indices.push_back(take("an index"));
  if (pattern != ir::Pattern::For) leading.accumulators.push_back(take("an accumulator"));
  while (pattern == ir::Pattern::Reduce &&
         (at_accumulator() || leading.accumulators.size() < reducers))
    leading.accumulators.push_back(take("an accumulator"));
  if (pattern == ir::Pattern::Scan) leading.final_flag = take("the final flag");
  if (reducers > 1 && reducers != leading.accumulators.size())
    refuse(fmt::format("'{}' has {} accumulators, but is given {} reducers", name,
                       leading.accumulators.size(), reducers));
  if (reducers > 0 && pattern == ir::Pattern::For)
    refuse("only a reduction or a scan takes a reducer");
  for (; next != all.end(); ++next) {
    if (at_accumulator())
      refuse(fmt::format("this launch does not supply the accumulator '{}'", (*next)->name));
    leading.rest.push_back(*next);
  }
  return leading;
}

Value emit_parallel(Context& cx, ir::Parallel parallel, const Body& body, Span span) {
  const Override nest(cx.frame->nest, body.nest);
  const Override on_return(cx.frame->on_return,
                           [&](const Value& value) { leave_body(cx, body, parallel, value); });

  for (const syntax::Parameter* parameter : body.parameters.accumulators) {
    const Reducer reducer =
        body.reducers.empty()
            ? Reducer::Sum
            : body.reducers[body.reducers.size() == 1 ? 0 : parallel.accumulators.size()];
    bool inferred = false;
    const Type type = accumulator_type(cx, body, *parameter, reducer, inferred);
    const SymbolId symbol = cx.module.add({parameter->name, type, parameter->span});
    if (inferred) cx.frame->inferred_accumulators.insert(symbol);
    bind_symbol(cx, parameter->name, symbol, parameter->span);
    annotate_name(cx, parameter->name, type);
    const std::string name =
        body.parameters.accumulators.size() == 1 ? "result" : parameter->name + "_result";
    parallel.accumulators.push_back(
        {symbol, reducer, cx.temporary(name, ir::zero(type, span)).as<ir::Variable>()->symbol});
  }
  parallel.body = cx.collect_region([&] {
    for (const syntax::Parameter* index : body.parameters.indices)
      parallel.indices.push_back(receive_index(cx, body, *index, body.index_type));
    if (body.parameters.final_flag != nullptr)
      parallel.is_final = receive_index(cx, body, *body.parameters.final_flag, ir::bool_type());
    if (body.prologue) body.prologue();
    lower_body(cx, *body.closure.definition);
  });
  Values results;
  for (const ir::Accumulator& accumulator : parallel.accumulators)
    results.push_back(result_of(cx, accumulator, span));
  Value result = results.empty() ? none(span)
                                 : (results.size() == 1 ? results[0] : tuple_of(cx, results, span));
  if (parallel.level == ir::Level::Launch && parallel.pattern == ir::Pattern::Reduce)
    parallel.final_call = final_call(cx, body.closure, result, parallel);
  cx.emit(std::move(parallel), span);
  return result;
}

Value with_initial_value(Context& cx, const Value& result, const Value& initial,
                         const std::vector<Reducer>& reducers) {
  if (initial.is("None")) return result;
  const Reducer reducer = reducers.empty() ? Reducer::Sum : reducers[0];
  const Span span = initial.span;
  if (has_final(cx, result))
    cx.refuse(Diag::BadLaunch, span,
              "a functor with a 'final' takes no initial value; add it there");
  const std::optional<Values> starts = items_of(cx, initial);
  if (result.is(TypeKind::Tuple) && starts &&
      starts->size() == result.as<Expr>()->type().items().size() &&
      (reducers.size() > 1 || reducer < Reducer::MinLoc)) {
    Values results = *items_of(cx, result);
    for (std::size_t i = 0; i < results.size(); ++i)
      results[i] = with_initial_value(cx, results[i], (*starts)[i],
                                      {reducers.size() > 1 ? reducers[i] : reducer});
    return tuple_of(cx, results, span);
  }
  if (is_kernel_array(result)) {
    constexpr std::array functions = {"np.add", "np.multiply", "np.minimum", "np.maximum"};
    const Value joined = call(cx, {Named{functions.at(static_cast<std::size_t>(reducer))}, span},
                              {span, {initial, result}});
    return convert(cx, expr_of(cx, joined), result.as<Expr>()->type());
  }
  if (!result.is(TypeKind::Number) || !initial.is(TypeKind::Number))
    cx.refuse(Diag::BadLaunch, span, "this initial value does not fit a result of {}",
              describe(result));
  const Type type = result.as<Expr>()->type();
  const Expr first = convert(cx, *initial.as<Expr>(), type);
  const Expr second = *result.as<Expr>();
  if (reducer == Reducer::Min || reducer == Reducer::Max)
    return ir::intrinsic(reducer == Reducer::Min ? Builtin::Min : Builtin::Max, type, span,
                         {first, second});
  const bool logical = reducer >= Reducer::LAnd;
  BinaryOp op =
      reducer == Reducer::BAnd || reducer == Reducer::LAnd ? BinaryOp::BitAnd : BinaryOp::BitOr;
  if (reducer <= Reducer::Prod) op = reducer == Reducer::Sum ? BinaryOp::Add : BinaryOp::Multiply;
  return convert(cx,
                 arithmetic(cx, op, logical ? truth_of(cx, first) : first,
                            logical ? truth_of(cx, second) : second, span),
                 type);
}

std::optional<Value> reducer_attribute(Context& /*cx*/, const Expr& result, const std::string& name,
                                       Span span) {
  const std::vector<std::string_view> fields =
      result.type().is(TypeKind::Located)
          ? std::vector<std::string_view>{"val", "loc"}
          : std::vector<std::string_view>{"min_val", "min_loc", "max_val", "max_loc"};
  const auto index =
      static_cast<std::size_t>(std::find(fields.begin(), fields.end(), name) - fields.begin());
  if (index == fields.size()) return std::nullopt;
  return Expr(ir::Field{index},
              index % 2 == 0 ? Type::number(result.type().scalar()) : ir::int_type(), span,
              {result});
}

}  // namespace pk2cpp::frontend::pykokkos
