#include "ir/schedule/dataflow/host.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/schedule/cpu/inner_loops.hpp"
#include "ir/schedule/cpu/workers.hpp"
#include "ir/schedule/dataflow/blocks.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/products.hpp"
#include "ir/schedule/dataflow/wavefronts.hpp"
#include "ir/schedule/jam.hpp"
#include "ir/schedule/updates.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/normal_form.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int recurrences_at_once = 8;
constexpr Integer steps_of_large_product = 1 << 19;

/// Whether memory is read in a better order with the loop's index inside the loops of its body.
bool belongs_inside(const Stmt& loop, const Draft& draft) {
  int own = 0;
  int inner = 0;
  for (const Stmt* stmt : innermost_loops(loop.as<For>()->body)) {
    if (stmt->as<For>() == nullptr) continue;
    own += count_accesses(*stmt, loop.as<For>()->index, Stride::Far, draft);
    inner += count_accesses(*stmt, stmt->as<For>()->index, Stride::Far, draft);
  }
  return own < inner;
}

void allocate_privately(Block& block) {
  rewrite_expressions(block, [](const Expr& part) -> std::optional<Expr> {
    if (!allocates(part)) return std::nullopt;
    return intrinsic(Builtin::PrivateArray, part.type(), part.span(),
                     {part.operands().begin() + 2, part.operands().end()});
  });
}

class HostScheduler {
 public:
  explicit HostScheduler(const Draft& draft) : draft_(draft) {}

  /// For code that the calling thread runs.
  Block schedule(Block block, const Assumptions& assumed) {
    Block result;
    for (std::span<Stmt> rest = block; !rest.empty();) {
      std::optional<Blocked> blocked = in_cache_blocks(rest, assumed, draft_);
      if (blocked) {
        For& blocks = *blocked->loop.as<For>();
        const Assumptions inside =
            assumed.with_constant(blocked->rows.as<Declare>()->symbol).inside(blocks);
        for (Stmt& part : std::exchange(blocks.body, {}))
          append(blocks.body, schedule_one(std::move(part), inside));
        count_by_one(blocks, draft_);
        append(result, {std::move(blocked->rows), std::move(blocked->loop)});
      } else {
        append(result, schedule_one(std::move(rest[0]), assumed));
      }
      rest = rest.subspan(blocked ? blocked->count : 1);
    }
    return result;
  }

 private:
  Block schedule_one(Stmt stmt, const Assumptions& assumed) {
    std::optional<Block> shared = stmt.as<For>() != nullptr ? share(stmt, assumed) : std::nullopt;
    const std::optional<Expr> in_turn =
        shared ? has_large_products(stmt, steps_of_large_product, assumed, draft_) : std::nullopt;
    if (in_turn) {
      const Block products = {schedule_parts(cloned(stmt, draft_.module), assumed)};
      return first_that_applies({{in_turn, products}, {std::nullopt, std::move(*shared)}},
                                stmt.span);
    }
    return shared ? unless_by_library(stmt, std::move(*shared), assumed, draft_)
                  : Block{schedule_parts(std::move(stmt), assumed)};
  }
  Stmt schedule_parts(Stmt stmt, const Assumptions& assumed) {
    if (update_in(stmt) != nullptr) make_updates_plain({&stmt, 1});
    const int repeats = stmt.as<If>() == nullptr ? 1 : 0;
    loops_around_ += repeats;
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      nested = schedule(std::move(nested), inside);
    });
    loops_around_ -= repeats;
    return stmt;
  }

  std::optional<Block> share(const Stmt& stmt, const Assumptions& assumed) {
    if (auto tiled = tile_product(stmt, assumed, draft_)) return tiled;
    const For& loop = *stmt.as<For>();
    const Carried carried = assumed.carried(stmt);
    if (carried.is_parallel()) return spread(stmt, {}, assumed);
    if (auto reduction = in_lanes(stmt, assumed)) {
      Block block = std::move(reduction->before);
      append(block, spread({std::move(reduction->loop), stmt.span}, {}, assumed,
                           std::move(reduction->accumulators), draft_.label({&stmt, 1})));
      make_updates_plain(reduction->after);
      append(block, std::move(reduction->after));
      return block;
    }
    if (!carried.is_sequential()) {
      // In a loop of small launches, partial results or atomics would cost more than they gain.
      if (is_innermost(loop) && loops_around_ > 0) return std::nullopt;
      const auto is_vector = [&](SymbolId view) { return draft_.module[view].type.rank() == 1; };
      if (std::ranges::all_of(carried.updated, is_vector))
        return spread(stmt, carried.updated, assumed);
    }
    if (auto exchanged = with_parallel_outside(stmt, assumed, draft_))
      return spread(std::move(*exchanged), {}, assumed);
    if (!carried.is_sequential()) return spread(stmt, carried.updated, assumed);
    if (auto sweep = as_short_wavefronts(stmt, recurrences_at_once, assumed, draft_)) {
      make_updates_plain({&*sweep, 1});
      return Block{std::move(*sweep)};
    }
    // Points with loops of their own are work enough to share.
    if (auto sweep = depth_of(loop.body) > 1
                         ? as_wavefront(with_bands(stmt, assumed), assumed, draft_)
                         : std::nullopt) {
      return Block{schedule_parts(std::move(*sweep), assumed)};
    }
    if (!carried.ordered.empty()) {
      draft_.remark(stmt.span, fmt::format("kept {} in order: its iterations share elements of {}",
                                           draft_.quoted(loop.index),
                                           draft_.quoted(carried.ordered[0].first.container)));
    }
    return std::nullopt;
  }

  /// Turns a wavefront that is the loop's whole body into bands, to be the points of a larger one.
  Stmt with_bands(Stmt stmt, const Assumptions& assumed) const {
    For& loop = *stmt.as<For>();
    if (only_child(stmt) == nullptr) return stmt;
    if (auto bands =
            as_short_wavefronts(loop.body[0], recurrences_at_once, assumed.inside(loop), draft_)) {
      count_by_one(*bands->as<For>(), draft_);
      loop.body = {std::move(*bands)};
    }
    return stmt;
  }

  std::optional<Reduction> in_lanes(const Stmt& stmt, const Assumptions& assumed) const {
    if (!suits_lanes(stmt.as<For>()->body, draft_)) return std::nullopt;
    std::optional<Reduction> reduction = as_reduction(stmt, Partials::PerLane, assumed, draft_);
    return reduction && reduction->colliding.empty() ? reduction : std::nullopt;
  }

  /// For code that one worker runs.
  void reduce_in_lanes(Block& block, const Assumptions& assumed) const {
    for (Stmt& stmt : std::exchange(block, {})) {
      auto reduction = stmt.as<For>() != nullptr ? in_lanes(stmt, assumed) : std::nullopt;
      if (!reduction) {
        for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
          reduce_in_lanes(nested, inside);
        });
        block.push_back(std::move(stmt));
        continue;
      }
      draft_.remark(stmt.span, fmt::format("reduced into {} in vector registers",
                                           draft_.quoted(reduction->targets)));
      For& loop = reduction->loop;
      append(block, std::move(reduction->before));
      block.push_back(run_by(Schedule::Lanes, Level::Host, {loop.start, loop.stop}, {loop.index},
                             std::move(loop.body), stmt.span, std::move(reduction->accumulators)));
      append(block, std::move(reduction->after));
    }
  }

  /// Shares a loop among the workers, whose iterations update the views in `atomic` in common.
  Block spread(Stmt stmt, const SymbolSet& atomic, const Assumptions& assumed,
               std::vector<Accumulator> accumulators = {}, std::string label = {}) const {
    For& loop = *stmt.as<For>();
    if (label.empty()) label = draft_.label({&stmt, 1});
    const Assumptions inside = assumed.inside(loop);
    count_by_one(loop, draft_);
    if (draft_.cost(loop.body).nodes <= largest_inlined)
      normalise(loop.body, draft_.float_mode, nullptr, draft_.module);
    if (!atomic.empty() || !belongs_inside(stmt, draft_)) reduce_in_lanes(loop.body, inside);
    make_updates_plain(loop.body, atomic);
    scalars_to_variables(loop.body, draft_);
    allocate_privately(loop.body);
    Draft draft = draft_;
    // A loop that comes round again finds its outputs in the cache, or is not worth a second copy.
    draft.knows_layouts = draft.knows_layouts && loops_around_ == 0;
    return share_among_workers({{{loop.index, loop.start, loop.stop, loop.step}},
                                std::move(loop.body),
                                std::move(accumulators),
                                std::move(label),
                                stmt.span},
                               draft)
        .body;
  }

  const Draft& draft_;
  int loops_around_ = 0;
};

}  // namespace

Block schedule_for_host(Block block, const Assumptions& assumed, const Draft& draft) {
  block = HostScheduler(draft).schedule(std::move(block), assumed);
  scalars_to_variables(block, draft);
  return block;
}

}  // namespace pk2cpp::ir::schedule
