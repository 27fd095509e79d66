#include "ir/schedule/dataflow/wavefronts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ir/schedule/dataflow/nests.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer longest_lag = 4;

/// How far each row must stay behind the one before, for all that it needs to be done.
std::optional<Integer> find_lag(const Stmt& loop, const Assumptions& assumed, const Draft& draft) {
  const For& outer = *loop.as<For>();
  const Stmt* child = only_child(loop);
  const Integer direction = integer_value(outer.step).value_or(0);
  const Effects effects = draft.effects(loop);
  if ((direction != 1 && direction != -1) || child == nullptr || !is_regular(*child, draft) ||
      only_child(*child) != nullptr || !effects.leaves_alone(outer.start) ||
      !effects.leaves_alone(outer.stop) || !assumed.inside(outer).carried(*child).is_sequential()) {
    return std::nullopt;
  }
  const SymbolId row = outer.index;
  const SymbolId column = child->as<For>()->index;
  for (Integer lag = 0; lag <= longest_lag; ++lag) {
    const Distance later_row{{{row, row, direction}}};
    const Distance no_later_front{{{column, column, -1}, {row, row, -lag * direction}}, 0};
    if (assumed.conflicts(effects, effects, {later_row, no_later_front}).empty()) return lag;
  }
  return std::nullopt;
}

/// The inner loop's body at one value of its index, if that is in its range.
Stmt point_of(const For& inner, const Expr& column, Span span) {
  const Expr in_range = binary(BinaryOp::And, binary(BinaryOp::LessEqual, inner.start, column),
                               binary(BinaryOp::Less, column, inner.stop));
  return only_if(in_range, inner.body, span);
}

void explain(const Stmt& loop, const Draft& draft) {
  draft.remark(loop.span, fmt::format("ran {} and {} as a wavefront, whose points are independent",
                                      draft.quoted(loop.as<For>()->index),
                                      draft.quoted(only_child(loop)->as<For>()->index)));
}

}  // namespace

std::optional<Stmt> as_wavefront(const Stmt& loop, const Assumptions& assumed, const Draft& draft) {
  const std::optional<Integer> lag = find_lag(loop, assumed, draft);
  if (!lag) return std::nullopt;
  const Span span = loop.span;
  const For& outer = *loop.as<For>();
  const For& inner = *only_child(loop)->as<For>();
  const bool ascends = integer_value(outer.step) == 1;
  Stmt rows = ascends ? loop_over(outer.index, outer.start, outer.stop, {}, span)
                      : loop_over(outer.index, plus(outer.stop, 1), plus(outer.start, 1), {}, span);
  const Expr offset = times(integer(*lag, span), draft.variable(outer.index));
  const auto front_of = [&](const Expr& column) {
    return ascends ? plus(column, offset) : minus(column, offset);
  };
  const auto first = extreme(front_of(inner.start), {rows.as<For>()}, false);
  const auto last = extreme(front_of(inner.stop), {rows.as<For>()}, true);
  if (!first || !last) return std::nullopt;

  const SymbolId front = draft.module.add_temporary("front", int_type(), span);
  const Expr column =
      ascends ? minus(draft.variable(front), offset) : plus(draft.variable(front), offset);
  Block& body = rows.as<For>()->body;
  body = {point_of(inner, column, span)};
  substitute(body, inner.index, column);
  explain(loop, draft);
  return loop_over(front, *first, *last, {std::move(rows)}, span);
}

std::optional<Stmt> with_one_inner_loop(const Stmt& loop, const Assumptions& assumed,
                                        const Draft& draft) {
  if (!is_regular(loop, draft) || only_child(loop) != nullptr) return std::nullopt;
  const Block& body = loop.as<For>()->body;
  const Assumptions inside = assumed.inside(*loop.as<For>());
  const auto first = std::ranges::find_if(body, [](const Stmt& stmt) {
    return depth_of({&stmt, 1}) > 1;
  });
  if (first == body.end() || !is_regular(*first, draft) || !inside.carried(*first).is_sequential())
    return std::nullopt;

  const Span span = first->span;
  const SymbolId column = draft.new_index(draft.module[first->as<For>()->index].name, span);
  const Expr start = plus(first->as<For>()->start, first == body.begin() ? 0 : -1);
  Expr stop = start;
  If turns;
  const auto add_turn = [&](const Expr& end, Block statements) {
    stop = end;
    turns.branches.push_back(
        {binary(BinaryOp::Less, draft.variable(column), end), std::move(statements)});
  };
  for (auto next = body.begin(); next != body.end();) {
    const auto end = std::find_if(next, body.end(), [](const Stmt& stmt) {
      return depth_of({&stmt, 1}) > 1;
    });
    if (uses_declarations({end, body.end()}, {next, end})) return std::nullopt;
    if (end != next) add_turn(plus(stop, 1), {next, end});
    if (end == body.end()) break;
    const auto continues = [&](const Stmt& stmt) {
      return is_regular(stmt, draft) &&
             effects_of(body, draft.module)
                 .leaves_alone(minus(stmt.as<For>()->stop, stmt.as<For>()->start)) &&
             inside.proves(binary(BinaryOp::Equal, stmt.as<For>()->start, stop)) &&
             inside.proves(binary(BinaryOp::LessEqual, stop, stmt.as<For>()->stop));
    };
    const std::optional<Stmt> part = continues(*end) ? *end : interchanged(*end, inside, draft);
    if (!part || !continues(*part)) return std::nullopt;
    For inner = *part->as<For>();
    substitute(inner.body, inner.index, draft.variable(column));
    add_turn(inner.stop, std::move(inner.body));
    next = end + 1;
  }
  turns.otherwise = std::move(turns.branches.back().body);
  turns.branches.pop_back();
  Stmt nest = loop;
  nest.as<For>()->body = {loop_over(column, start, stop, {{std::move(turns), span}}, span)};
  return nest;
}

std::optional<Stmt> as_short_wavefronts(const Stmt& loop, Integer rows, const Assumptions& assumed,
                                        const Draft& draft) {
  if (depth_of({&loop, 1}) != 2 || !is_rectangle(loop, draft)) return std::nullopt;
  const std::optional<Integer> lag = find_lag(loop, assumed, draft);
  if (!lag) return std::nullopt;
  const Span span = loop.span;
  const For& outer = *loop.as<For>();
  const For& inner = *only_child(loop)->as<For>();
  const SymbolId front = draft.module.add_temporary("front", int_type(), span);
  const SymbolId top = draft.module.add_temporary("first", int_type(), span);
  const Expr first = draft.variable(top);
  const Expr last = smaller(plus(first, rows), outer.stop);
  const auto behind = [&](const Expr& row) {
    return times(integer(*lag, span), minus(row, first));
  };
  const Expr column = minus(draft.variable(front), behind(draft.variable(outer.index)));
  const Block point = {{Declare{inner.index, column}, span},
                       point_of(inner, draft.variable(inner.index), span)};
  const Stmt sweep = loop_over(front, inner.start, plus(inner.stop, behind(plus(last, -1))),
                               {loop_over(outer.index, first, last, point, span)}, span);
  explain(loop, draft);
  return Stmt{For{top, outer.start, outer.stop, integer(rows, span), {sweep}}, span};
}

}  // namespace pk2cpp::ir::schedule
