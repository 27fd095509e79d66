#include "ir/schedule/nest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr std::size_t most_ranges = 6;
constexpr int most_repeated_operations = 6;
constexpr int unknown_trips = 64;

/// Whether it only names a value, which is then the same at any later point of the iteration.
bool can_wait(const Stmt& stmt, const SymbolSet& changing) {
  const auto* declare = stmt.as<Declare>();
  return declare != nullptr && declare->value && declare->value->effect() != Effect::Writes &&
         !changing.contains(declare->symbol) && !mentions(*declare->value, changing);
}

bool absorb_one(Nest& nest, const Draft& draft) {
  if (nest.body.empty() || nest.ranges.size() == most_ranges) return false;
  const auto before = std::span(nest.body).first(nest.body.size() - 1);
  const auto* loop = nest.body.back().as<For>();
  SymbolSet changing = stored_views(nest.body);
  changing.merge(assigned_in(nest.body, draft.module));
  if (loop == nullptr || integer_value(loop->step) != 1 || !nest.is_fixed(loop->start, draft) ||
      !nest.is_fixed(loop->stop, draft) ||
      !std::ranges::all_of(before, [&](const Stmt& stmt) { return can_wait(stmt, changing); }) ||
      draft.cost(before).operations > most_repeated_operations ||
      !is_parallel(nest.body.back(), nest, draft)) {
    return false;
  }
  nest.ranges.push_back({loop->index, loop->start, loop->stop, loop->step});
  Block body(before.begin(), before.end());
  append(body, loop->body);
  nest.body = std::move(body);
  return true;
}

}  // namespace

SymbolSet Nest::indices() const {
  SymbolSet all;
  for (const Range& range : ranges) all.insert(range.index);
  return all;
}

Expr Nest::size() const {
  Expr count = integer(1, span);
  for (const Range& range : ranges) count = times(count, length_of(range.start, range.stop));
  return count;
}

bool Nest::is_fixed(const Expr& expr, const Draft& draft) const {
  return !mentions(expr, indices()) && effects_of(body, draft.module).leaves_alone(expr) &&
         !contains(expr, [](const Expr& part) {
           return part.as<Call>() != nullptr || part.as<External>() != nullptr;
         });
}

bool Nest::commutes() const {
  return std::ranges::none_of(accumulators, [](const Accumulator& each) {
    return each.observed || each.reducer >= Reducer::MinLoc;
  });
}

Stmt Nest::as_loops() const {
  Block loops = body;
  for (std::size_t at = ranges.size(); at-- > 0;)
    loops = {
        loop_over(ranges[at].index, ranges[at].start, ranges[at].stop, std::move(loops), span)};
  return loops[0];
}

Block first_that_applies(std::vector<Alternative> alternatives, Span span) {
  If choice{{}, std::move(alternatives.back().body)};
  alternatives.pop_back();
  for (Alternative& each : alternatives)
    choice.branches.push_back({*each.guard, std::move(each.body)});
  return choice.branches.empty() ? std::move(choice.otherwise) : Block{{std::move(choice), span}};
}

bool is_parallel(const Stmt& loop, const Nest& nest, const Draft& draft) {
  if (loop.as<For>() == nullptr) return false;
  const Carried carried = Assumptions(draft.module, Aliasing::Excluded).carried(loop);
  const auto is_partial = [&](const Conflict& conflict) {
    return nest.commutes() && std::ranges::count(nest.accumulators, conflict.first.container,
                                                 &Accumulator::symbol) > 0;
  };
  return !carried.opaque && carried.updated.empty() &&
         std::ranges::all_of(carried.ordered, is_partial);
}

bool absorb_inner_loops(Nest& nest, const Draft& draft) {
  const std::size_t before = nest.ranges.size();
  while (nest.independent && !nest.keeps_order && nest.commutes() && absorb_one(nest, draft)) {
  }
  return nest.ranges.size() > before;
}

Order order_by_memory(const Nest& nest, const Draft& draft) {
  const std::size_t last = nest.ranges.size() - 1;
  if (nest.keeps_order || last == 0) return {last, last};
  const Effects effects = effects_of(nest.body, draft.module);
  std::vector<Strides> strides;
  std::vector<double> penalties;
  for (const Range& range : nest.ranges) {
    strides.push_back(draft.strides(range.index, nest.body));
    penalties.push_back(strides.back().penalty(effects));
  }
  std::size_t fastest = last;
  for (std::size_t at = last; at-- > 0;) {
    if (penalties[at] > 0 && (penalties[at] < penalties[fastest] || penalties[fastest] == 0))
      fastest = at;
  }
  for (std::size_t at = 0; at <= last; ++at) {
    const auto crosses = [&](const Access& access) {
      return strides[at].of(access) == Stride::Unit && strides[fastest].of(access) == Stride::Far;
    };
    if (depth_of(nest.body) == 0 && std::ranges::any_of(effects.accesses, crosses))
      return {fastest, at};
  }
  return {fastest, fastest};
}

void put_in_order(Nest& nest, const Order& order, const Draft& draft) {
  std::vector<Range>& ranges = nest.ranges;
  if (ranges.size() == 1) return;
  const SymbolId fastest = ranges[order.fastest].index;
  const SymbolId across = ranges[order.across].index;
  if (order.fastest == 0) std::ranges::reverse(ranges);
  std::ranges::stable_sort(ranges, {}, [&](const Range& range) {
    return range.index == fastest ? 2 : range.index == across ? 1 : 0;
  });
  if (nest.keeps_order) return;
  draft.remark(nest.span, fmt::format("ran {} fastest, along memory", draft.quoted(fastest)) +
                              (across == fastest ? "" : ", in tiles with " + draft.quoted(across)));
}

Block hold_bounds(Nest& nest, const Draft& draft) {
  Block declarations;
  Builder out(draft.module, &declarations);
  for (Range& range : nest.ranges) {
    for (const auto& [bound, name] : {std::pair(&range.start, "_start"), {&range.stop, "_stop"}}) {
      if (bound->is(Builtin::PolicyStart) || bound->is(Builtin::PolicyStop))
        *bound = out.temporary(draft.module[range.index].name + name, *bound);
    }
  }
  return declarations;
}

Block locate(const Nest& nest, const Expr& position) {
  Block declarations;
  Expr rest = position;
  for (std::size_t at = nest.ranges.size(); at-- > 0;) {
    const Range& range = nest.ranges[at];
    const Expr length = minus(range.stop, range.start);
    const Expr offset = at == 0 ? rest : binary(BinaryOp::Modulo, rest, length);
    declarations.insert(declarations.begin(),
                        {Declare{range.index, plus(range.start, offset)}, nest.span});
    rest = quotient(rest, length);
  }
  return declarations;
}

Expr steps_of(const Nest& nest, const Draft& draft) {
  const Stmt loops = nest.as_loops();
  std::vector<const For*> around;
  for (const Stmt* next = &loops; around.size() < nest.ranges.size();
       next = around.back()->body.data()) {
    around.push_back(next->as<For>());
  }
  const auto shallower = [](const Stmt& a, const Stmt& b) {
    return depth_of({&a, 1}) < depth_of({&b, 1});
  };
  Expr steps = integer(1, nest.span);
  for (const Block* body = &nest.body; depth_of(*body) > 0;) {
    const Stmt& deepest = *std::ranges::max_element(*body, shallower);
    std::optional<Expr> trips;
    if (const auto* inner = deepest.as<For>()) {
      const bool descends = integer_value(inner->step).value_or(1) < 0;
      trips =
          extreme(descends ? minus(inner->start, inner->stop) : minus(inner->stop, inner->start),
                  around, true);
      around.push_back(inner);
    } else if (const auto* lanes = deepest.as<Parallel>();
               lanes != nullptr && lanes->schedule == Schedule::Lanes) {
      trips = extreme(minus(lanes->domain[1], lanes->domain[0]), around, true);
    }
    if (deepest.as<If>() == nullptr) {
      steps =
          times(steps,
                trips && nest.is_fixed(*trips, draft) ? *trips : integer(unknown_trips, nest.span));
    }
    body = std::ranges::max(blocks_of(deepest), {},
                            [](const Block* block) { return depth_of(*block); });
  }
  return steps;
}

SymbolSet own_views(const Nest& nest, const Draft& draft) {
  const Effects effects = effects_of(nest.body, draft.module);
  SymbolSet views = effects.opaque ? SymbolSet{} : stored_views(nest.body);
  std::erase_if(views, [&](SymbolId view) {
    const auto first = std::ranges::find(effects.accesses, view, &Access::container);
    if (first == effects.accesses.end()) return true;
    const auto tells_apart = [&](const Range& range) {
      for (std::size_t axis = 0; axis < first->subscripts.size(); ++axis) {
        const Expr& subscript = first->subscripts[axis];
        const Expr offset = substituted(subscript, {{range.index, integer(0, nest.span)}});
        const auto agrees = [&](const Access& access) {
          return access.container != view || same(access.subscripts[axis], subscript);
        };
        if (steps_with(subscript, range.index) && effects.leaves_alone(offset) &&
            !mentions(offset, nest.indices()) && std::ranges::all_of(effects.accesses, agrees)) {
          return true;
        }
      }
      return false;
    };
    return !std::ranges::all_of(nest.ranges, tells_apart);
  });
  return views;
}

}  // namespace pk2cpp::ir::schedule
