#include "ir/schedule/dataflow/gpu.hpp"

#include <algorithm>

#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/placement.hpp"
#include "ir/schedule/dataflow/products.hpp"
#include "ir/schedule/dataflow/threads.hpp"
#include "ir/schedule/dataflow/wavefronts.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// Finds parallelism in the nests whose outer loops are sequential.
void expose_parallelism(Block& block, const Assumptions& assumed, const Draft& draft) {
  for (Stmt& stmt : block) {
    if (stmt.as<For>() != nullptr) {
      if (!assumed.carried(stmt).is_sequential()) continue;
      std::optional<Stmt> better = with_parallel_outside(stmt, assumed, draft);
      if (!better) better = as_wavefront(stmt, assumed, draft);
      if (better) {
        stmt = std::move(*better);
        continue;
      }
    }
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      expose_parallelism(nested, inside, draft);
    });
  }
}

class GpuPlacer : public Placer {
 public:
  using Placer::Placer;

 private:
  bool is_wide(const Stmt& loop, const Assumptions& assumed) const override {
    return !assumed.carried(loop).is_sequential() && can_hoist_arrays({&loop, 1}, draft_);
  }

  std::optional<Block> launch(const Stmt& stmt, const Assumptions& assumed) override {
    if (auto tiled = tile_product(stmt, assumed, draft_)) return tiled;
    if (!is_wide(stmt, assumed))
      return in_long_loop_ ? std::nullopt : launch_one_team(stmt, assumed);
    Stmt nest = stmt;
    Block block = fetch_bounds(*nest.as<For>());
    count_by_one(*nest.as<For>(), draft_);
    append(block, launch_nest(nest, assumed, draft_));
    return block;
  }

  /// A sequential loop around short maps as one kernel, with barriers in place of launches.
  std::optional<Block> launch_one_team(const Stmt& stmt, const Assumptions& assumed) {
    const Effects effects = draft_.effects(stmt);
    if (effects.opaque || !fits_kernel({&stmt, 1})) return std::nullopt;
    const Span span = stmt.span;
    const SymbolId team = draft_.module.add_temporary("team", TeamType{}, span);
    Block loop = {stmt};
    Block allocations;
    std::optional<Block> body = for_team(loop, draft_.variable(team), assumed, allocations);
    if (!body) return std::nullopt;
    allocations.push_back(run_by(Schedule::OneTeam, Level::Launch, {draft_.space}, {team},
                                 std::move(*body), span, {}, draft_.label({&stmt, 1})));
    draft_.remark(span, "ran this loop and its maps in one team, if its arrays are short");

    SymbolSet seen;
    std::vector<Expr> views;
    for (const Access& access : effects.accesses) {
      if (!access.subscripts.empty() && seen.insert(access.container).second) {
        views.push_back(draft_.variable(access.container));
      }
    }
    Stmt choice = only_if(intrinsic(Builtin::SuitsOneTeam, bool_type(), span, std::move(views)),
                          std::move(allocations), span);
    in_long_loop_ = true;
    choice.as<If>()->otherwise = {on_host(stmt, assumed)};
    in_long_loop_ = false;
    return Block{std::move(choice)};
  }

  /// All threads follow the control flow around the maps, so that may depend on no element.
  std::optional<Block> for_team(Block block, const Expr& team, const Assumptions& assumed,
                                Block& allocations) const {
    Block result;
    Block serial;
    const auto synchronise = [&](Span span) {
      result.push_back({Evaluate{intrinsic(Builtin::TeamBarrier, {}, span, {team})}, span});
    };
    const auto run_once = [&](Block body) {
      const Span span = body[0].span;
      make_updates_plain(body);
      scalars_to_variables(body, draft_);
      append(allocations, hoist_arrays(body, {}, draft_));
      result.push_back({Single{true, team, {}, std::move(body)}, span});
      synchronise(span);
    };
    for (std::size_t at = 0; at < block.size(); ++at) {
      Stmt& stmt = block[at];
      if (declares_array(stmt)) {
        // Hoisting from a nested block leaves the code that clears the array.
        Block nested = {only_if(boolean(true, stmt.span), {stmt}, stmt.span)};
        append(allocations, hoist_arrays(nested, {}, draft_));
        append(serial, nested[0].as<If>()->branches[0].body);
        continue;
      }
      if (!holds_wide_loop(stmt, assumed)) {
        serial.push_back(stmt);
        continue;
      }
      if (uses_declarations(std::span(block).subspan(at), serial)) return std::nullopt;
      if (!serial.empty()) run_once(std::exchange(serial, {}));
      const auto is_pure = [](const Expr* expr) { return expr->effect() == Effect::Pure; };
      if (!std::ranges::all_of(expressions_of(stmt), is_pure)) return std::nullopt;
      if (stmt.as<For>() != nullptr && is_wide(stmt, assumed)) {
        const Block& body = stmt.as<For>()->body;
        if (depth_of(body) > 0 || !declares_only_numbers(body)) return std::nullopt;
        serial = share_in_team(stmt, team, assumed, result);
        synchronise(stmt.span);
        continue;
      }
      bool fits = true;
      for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
        std::optional<Block> body = effects_of(nested, draft_.module).jumps
                                        ? std::nullopt
                                        : for_team(nested, team, inside, allocations);
        fits = fits && body;
        if (body) nested = std::move(*body);
      });
      if (!fits) return std::nullopt;
      result.push_back(stmt);
    }
    if (!serial.empty()) run_once(std::move(serial));
    return result;
  }

  /// Adds the loop to `block`, and gives what one thread must do with its results.
  Block share_in_team(const Stmt& stmt, const Expr& team, const Assumptions& assumed,
                      Block& block) const {
    Reduction reduction =
        as_reduction(stmt, Partials::PerLane, assumed, draft_)
            .value_or(Reduction{*stmt.as<For>(), {}, {}, {}, {}, assumed.carried(stmt).updated});
    For& loop = reduction.loop;
    count_by_one(loop, draft_);
    make_updates_plain(loop.body, reduction.colliding);
    scalars_to_variables(loop.body, draft_);
    append(block, std::move(reduction.before));
    block.push_back(run_by(Schedule::AsWritten, Level::TeamThread, {team, loop.start, loop.stop},
                           {loop.index}, std::move(loop.body), stmt.span,
                           std::move(reduction.accumulators)));
    return std::move(reduction.after);
  }

  bool in_long_loop_ = false;
};

}  // namespace

Block schedule_for_gpu(Block block, const Assumptions& assumed, const Draft& draft) {
  expose_parallelism(block, assumed, draft);
  return GpuPlacer(draft).place_program(std::move(block), assumed);
}

}  // namespace pk2cpp::ir::schedule
