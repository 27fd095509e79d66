#include "frontend/lower/iteration.hpp"

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend {
namespace {

Iteration container_iteration(Context& cx, const Value& iterable) {
  if (is_named_tuple(cx, iterable))
    return container_iteration(cx, tuple_of(cx, fields_of(cx, iterable), iterable.span));
  const bool is_whole = whole::array_in(iterable) != nullptr;
  if (is_deferred(iterable) && !is_whole) return container_iteration(cx, settled(cx, iterable));
  if (is_whole || is_record_array(cx, iterable)) {
    const Value array = snapshot(cx, iterable);
    return counted(
        length_of(cx, array),
        [&cx, array](const Expr& counter) { return subscript(cx, array, {counter}, array.span); },
        false);
  }
  const Span span = iterable.span;
  if (!iterable.is(TypeKind::View) && !iterable.is(TypeKind::Array) &&
      !iterable.is(TypeKind::List) && !iterable.is(TypeKind::FixedList) &&
      !iterable.is(TypeKind::Tuple)) {
    cx.unsupported(span, fmt::format("iterating over {}", describe(iterable)));
  }
  Expr container = as_indexable(cx, *iterable.as<Expr>());
  // The loop keeps its container even if the body rebinds the name.
  const auto* variable = container.as<ir::Variable>();
  const auto bindings = variable != nullptr
                            ? cx.scope->locals->bindings.find(cx.module[variable->symbol].name)
                            : cx.scope->locals->bindings.end();
  const bool rebound = (variable != nullptr && !is_stable(cx, container)) ||
                       (bindings != cx.scope->locals->bindings.end() &&
                        bindings->second + cx.scope->locals->parameters.count(bindings->first) > 1);
  const bool in_place =
      ir::root_variable(container) && (variable != nullptr || is_mutable(cx, container.type()));
  container =
      in_place && !rebound ? hold(cx, container, "items") : cx.temporary("items", container);
  return counted(
      length_of(cx, container),
      [&cx, container, span](const Expr& counter) {
        return subscript(cx, container, {counter}, span);
      },
      container.type().is(TypeKind::List) && cx.knowledge.habits.grows_lists);
}

}  // namespace

Iteration counted(const Expr& count, std::function<Value(const Expr&)> item, bool may_grow) {
  return {ir::integer(0, count.span()), count, ir::integer(1, count.span()), std::move(item),
          may_grow};
}

Iteration iteration_of(Context& cx, const Value& iterable) {
  if (iterable.is("range")) {
    const Values& bounds = iterable.arguments();
    return {*bounds[0].as<Expr>(), *bounds[1].as<Expr>(), *bounds[2].as<Expr>(),
            [](const Expr& counter) { return counter; }};
  }
  const auto own = cx.catalogue().entry_of(iterable).iterate;
  return own != nullptr ? own(cx, iterable) : container_iteration(cx, iterable);
}

Iteration counted_from_zero(Context& cx, const Value& iterable) {
  Iteration given = iteration_of(cx, iterable.is("range") ? snapshot(cx, iterable) : iterable);
  given.factors.clear();
  if (ir::integer_value(given.start) == 0 && ir::integer_value(given.step) == 1) return given;
  const Span span = iterable.span;
  return counted(
      ir::intrinsic(Builtin::RangeLength, ir::int_type(), span,
                    {given.start, given.stop, given.step}),
      [&cx, given, span](const Expr& counter) {
        return given.item(arithmetic(cx, BinaryOp::Add, given.start,
                                     arithmetic(cx, BinaryOp::Multiply, counter, given.step, span),
                                     span));
      },
      false);
}

}  // namespace pk2cpp::frontend
