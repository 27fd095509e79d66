#include "ir/schedule/gpu/warps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/schedule/gpu/tiles.hpp"
#include "ir/schedule/updates.hpp"
#include "ir/transforms/folding.hpp"
#include "ir/transforms/lanes.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer fewest_steps = 16;
constexpr Integer fewest_steps_of_few_iterations = 256;
constexpr Integer few_iterations = 1 << 15;
constexpr Integer very_few_iterations = 1 << 13;
constexpr Integer most_steps_in_registers = 64;
constexpr int most_lone_operations = 256;
constexpr int most_scratch_bytes = 11 << 10;   // Of one warp.
constexpr int warps_in_team = 4;               // As in pk::warps.
constexpr int least_scratch_bytes = 64 << 10;  // That a processor of any GPU has.
constexpr int reserved_bytes = 4 << 10;        // What Kokkos and the driver may add for each team.

/// How the accesses of the innermost loops lie.
struct Pull {
  int along = 0;                // Adjacent from step to step, and far apart between iterations.
  int across = 0;               // The reverse.
  int common = 0;               // Adjacent from step to step, and the same in all iterations.
  std::optional<Expr> is_long;  // Whether the first loop that is along has steps enough for a warp.
};

/// Only short ranges move it, so it stays in the cache however it lies.
bool is_in_small_table(const Access& access, const Nest& nest, const Draft& draft) {
  return std::ranges::all_of(nest.ranges, [&](const Range& range) {
    const std::optional<Integer> trips =
        trip_count({range.index, range.start, range.stop, range.step, {}});
    return (trips && *trips <= most_steps_in_registers) ||
           draft.strides(range.index, nest.body).of(access) == Stride::None;
  });
}

Pull measure_pull(const Nest& nest, const Draft& draft) {
  Pull pull;
  const Strides by_iteration = draft.strides(nest.ranges.back().index, nest.body);
  for (const Access& access : effects_of(nest.body, draft.module).accesses) {
    std::vector<const Range*> loops;
    for (const Precondition& each : access.preconditions) {
      if (const auto* range = std::get_if<Range>(&each)) loops.push_back(range);
    }
    if (loops.empty() || access.subscripts.empty()) continue;
    const Range& loop = *loops.back();
    const Stride step = draft.strides(loop.index, {}).of(access);
    const Stride iteration = by_iteration.of(access);
    pull.common += step == Stride::Unit && iteration == Stride::None ? 1 : 0;
    if (is_in_small_table(access, nest, draft)) continue;
    pull.across += iteration == Stride::Unit && step >= Stride::Far ? 1 : 0;
    if (step != Stride::Unit || iteration < Stride::Far) continue;

    // A short row that a loop around it reads again and again stays in a thread's registers.
    const auto repeats_it = [&](const Range* outer) {
      return draft.strides(outer->index, nest.body).of(access) == Stride::None;
    };
    const std::optional<Integer> trips =
        trip_count({loop.index, loop.start, loop.stop, loop.step, {}});
    if (trips && (*trips < fewest_steps ||
                  (*trips <= most_steps_in_registers && std::ranges::any_of(loops, repeats_it))))
      continue;
    ++pull.along;
    if (pull.is_long) continue;
    const Expr length =
        integer_value(loop.step) > 0 ? minus(loop.stop, loop.start) : minus(loop.start, loop.stop);
    const Expr fewest = integer(fewest_steps, nest.span);
    const Expr elements =
        intrinsic(Builtin::Size, int_type(), nest.span, {draft.variable(access.container)});
    pull.is_long = nest.is_fixed(length, draft)
                       ? binary(BinaryOp::GreaterEqual, length, fewest)
                       : binary(BinaryOp::GreaterEqual, elements, times(fewest, nest.size()));
  }
  return pull;
}

Expr warp_number(const Expr& team) {
  const auto query = [&](Builtin builtin) {
    return intrinsic(builtin, int_type(), team.span(), {team});
  };
  return plus(times(query(Builtin::LeagueRank), query(Builtin::TeamSize)),
              query(Builtin::TeamRank));
}

Stmt launch_warps(const Nest& nest, const Expr& team, const Expr& warps, int bytes, Block body,
                  const Draft& draft) {
  int resident = std::clamp(least_scratch_bytes / (warps_in_team * bytes + reserved_bytes), 1, 8);
  // Most GPUs have room for a fourth, which is worth more than the registers that it costs.
  if (resident == 3) resident = 4;
  const Expr policy =
      intrinsic(Builtin::MakeWarps, TeamPolicyType{true}, nest.span,
                {draft.space, warps, integer(bytes, nest.span), integer(resident, nest.span)});
  return run_by(Schedule::Teams, Level::Launch, {policy}, {team.as<Variable>()->symbol},
                std::move(body), nest.span, nest.accumulators, nest.label);
}

class WarpScheduler {
 public:
  WarpScheduler(Nest nest, bool along, const Draft& draft)
      : nest_(std::move(nest)),
        span_(nest_.span),
        along_(along),
        draft_(draft),
        team_(draft.variable(draft.module.add_temporary("team", TeamType{}, span_))),
        row_(draft.new_index("row", span_)) {}

  std::optional<Block> run() {
    std::optional<Block> launch = along_ ? one_iteration() : std::nullopt;
    return launch ? launch : several_iterations();
  }

  std::optional<Block> run_as_whole_warps() const { return one_iteration(); }

 private:
  /// Nothing if some loop must keep the order of its steps.
  std::optional<Block> across_lanes(Stmt stmt) const {
    const auto* loop = stmt.as<For>();
    if (loop == nullptr || integer_value(loop->step) != 1) return std::nullopt;
    std::optional<std::vector<Accumulator>> sums = regroup_sums(stmt, draft_);
    if (!sums && !Assumptions(draft_.module, Aliasing::Excluded).carried(stmt).is_parallel())
      return std::nullopt;
    Block block;
    Block additions;
    std::vector<Accumulator> parts = sums.value_or(std::vector<Accumulator>{});
    for (Accumulator& part : parts) {
      const Expr sum = draft_.variable(part.result);
      const Expr total = Builder(draft_.module, &block).temporary("total", zero(sum.type(), span_));
      part.result = total.as<Variable>()->symbol;
      additions.push_back({Assign{sum, binary(BinaryOp::Add, sum, total)}, stmt.span});
    }
    block.push_back(run_by(parts.empty() ? Schedule::AsWritten : Schedule::Split,
                           Level::ThreadVector, {team_, loop->start, loop->stop}, {loop->index},
                           loop->body, stmt.span, parts));
    append(block, std::move(additions));
    return block;
  }

  std::optional<Block> one_iteration() const {
    Nest nest = nest_;
    bool suits = true;
    rewrite_blocks(nest.body, [&](Block& block) {
      for (Stmt& stmt : std::exchange(block, {})) {
        const bool is_loop = stmt.as<If>() == nullptr && depth_of({&stmt, 1}) == 1;
        const std::optional<Block> shared = is_loop ? across_lanes(stmt) : Block{stmt};
        suits = suits && shared;
        append(block, shared.value_or(Block{stmt}));
      }
    });
    // Each lane has a copy of the iteration's variables, which a shared loop could not change.
    if (!suits || draft_.cost(nest_.body).lists) return std::nullopt;
    guard_lanes(nest.body, team_.as<Variable>()->symbol, draft_.module);
    draft_.remark(span_, "gave each iteration a warp, whose lanes share its loops along memory");
    return warp_for_each(std::move(nest), team_.as<Variable>()->symbol, draft_);
  }

  std::optional<Block> several_iterations() {
    Block block = hold_bounds(nest_, draft_);
    const Expr count = Builder(draft_.module, &block).temporary("count", nest_.size());
    Block work = locate(nest_, draft_.variable(row_));
    append(work, nest_.body);
    if (!can_widen(work, false, draft_.module)) return std::nullopt;
    const Divergence divergence({row_}, work, draft_.module);
    const auto loops = divergence.reachable_loops(work);
    if (loops.size() != innermost_loops(work).size()) return std::nullopt;
    LoopSet entered;
    int waiting = 0;
    int lone = draft_.cost(work).operations;
    for (const auto& [loop, masked] : loops) {
      const auto names_it = [&, stmt = loop](const Accumulator& each) {
        return mentions({stmt, 1}, each.symbol);
      };
      const std::optional<int> operations = operations_in_order(*loop, along_, nest_, draft_);
      if (!operations || std::ranges::any_of(nest_.accumulators, names_it)) return std::nullopt;
      waiting = std::max(waiting, *operations);
      lone -= draft_.cost({loop, 1}).operations;
      entered.insert(*loop);
    }
    if (lone > most_lone_operations) return std::nullopt;

    // Only as many lanes as there are rows do what must wait, so more of that takes more rows.
    const int widest = waiting <= 3 ? (along_ ? 4 : 8) : waiting <= 24 ? 8 : 16;
    Block body;
    Builder out(draft_.module, &body);
    const Expr first = out.temporary("first", times(warp_number(team_), integer(widest, span_)));
    const Expr rows = out.temporary("rows", smaller(minus(count, first), integer(widest, span_)));
    WarpJam jam({row_, first, rows, widest}, team_, along_, nest_.accumulators, draft_);
    Block steps = jam.run(std::move(work), std::move(entered));
    if (jam.bytes() > most_scratch_bytes) return std::nullopt;
    out.splice(std::move(jam.storage));
    out.emit(only_if(binary(BinaryOp::Greater, rows, integer(0, span_)), std::move(steps), span_));
    draft_.remark(
        span_,
        fmt::format("gave each warp {} iterations, {}: its lanes load a tile of steps "
                    "together, and then one takes each iteration's in order",
                    widest, along_ ? "whose loops run along memory" : "if they are few and long"));
    const Expr warps = quotient(plus(count, widest - 1), integer(widest, span_));
    block.push_back(launch_warps(nest_, team_, warps, jam.bytes(), std::move(body), draft_));
    return block;
  }

  Nest nest_;
  Span span_;
  bool along_;
  const Draft& draft_;
  Expr team_;
  SymbolId row_;
};

/// A thread for each would leave most of a GPU idle.
std::optional<Alternative> for_few_long_iterations(Nest nest, const Pull& pull,
                                                   const Draft& draft) {
  const Span span = nest.span;
  if (pull.common == 0 || depth_of(nest.body) > 1 || integer_value(steps_of(nest, draft)))
    return std::nullopt;
  const Expr guard =
      binary(BinaryOp::And, binary(BinaryOp::Less, nest.size(), integer(very_few_iterations, span)),
             binary(BinaryOp::GreaterEqual, steps_of(nest, draft),
                    integer(fewest_steps_of_few_iterations, span)));
  std::optional<Block> body = WarpScheduler(std::move(nest), true, draft).run_as_whole_warps();
  return body ? std::optional(Alternative{guard, std::move(*body)}) : std::nullopt;
}

}  // namespace

Block warp_for_each(Nest nest, SymbolId team, const Draft& draft) {
  Block block = hold_bounds(nest, draft);
  const Expr count = Builder(draft.module, &block).temporary("count", nest.size());
  Block body;
  const Expr row = Builder(draft.module, &body).temporary("row", warp_number(draft.variable(team)));
  Block work = locate(nest, row);
  append(work, nest.body);
  drop_unused(work);
  body.push_back(only_if(binary(BinaryOp::Less, row, count), std::move(work), nest.span));
  block.push_back(launch_warps(nest, draft.variable(team), count, 0, std::move(body), draft));
  return block;
}

std::optional<Alternative> share_loops_in_warps(Nest nest, const Draft& draft) {
  // Kokkos joins the results of teams with vector lanes rightly only if they are sums.
  const auto is_sum = [](const Accumulator& each) {
    return each.reducer == Reducer::Sum && !each.observed;
  };
  if (!nest.independent || depth_of(nest.body) == 0 ||
      !std::ranges::all_of(nest.accumulators, is_sum))
    return std::nullopt;
  const Span span = nest.span;
  const Pull pull = measure_pull(nest, draft);
  const bool along = pull.along > 0 && pull.along >= pull.across;
  if (!along && pull.across == 0) return for_few_long_iterations(std::move(nest), pull, draft);
  const Expr guard =
      along ? *pull.is_long
            : binary(BinaryOp::And,
                     binary(BinaryOp::Less, nest.size(), integer(few_iterations, span)),
                     binary(BinaryOp::GreaterEqual, steps_of(nest, draft),
                            integer(fewest_steps_of_few_iterations, span)));
  if (!along && (depth_of(nest.body) > 1 || integer_value(steps_of(nest, draft))))
    return std::nullopt;
  std::optional<Block> body = WarpScheduler(std::move(nest), along, draft).run();
  if (body) return Alternative{guard, std::move(*body)};
  if (along) {
    draft.remark(span,
                 "did not share this kernel's loops among lanes, though they run along memory: "
                 "one may end early, or its steps load what earlier ones decide");
  }
  return std::nullopt;
}

}  // namespace pk2cpp::ir::schedule
