#include "ir/schedule/dataflow/gpu.hpp"

#include <algorithm>

#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/lone_loops.hpp"
#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/one_kernel.hpp"
#include "ir/schedule/dataflow/placement.hpp"
#include "ir/schedule/dataflow/products.hpp"
#include "ir/schedule/dataflow/threads.hpp"
#include "ir/schedule/dataflow/wavefronts.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer steps_to_fill_gpu = 1 << 25;

/// A warp for each point of a front beats a launch for each, unless the points are few and long.
Expr has_short_points(const Stmt& stmt, const Draft& draft) {
  constexpr Integer steps_worth_a_launch = 128;
  const For& loop = *stmt.as<For>();
  const Expr rows =
      intrinsic(Builtin::RangeLength, int_type(), stmt.span, {loop.start, loop.stop, loop.step});
  const Nest nest{{{loop.index, loop.start, loop.stop, loop.step}}, loop.body, {}, {}, stmt.span};
  return binary(BinaryOp::LessEqual, steps_of(nest, draft),
                times(integer(steps_worth_a_launch, stmt.span), times(rows, rows)));
}

/// Finds parallelism in the nests whose outer loops are sequential.
void expose_parallelism(Block& block, const Assumptions& assumed, const Draft& draft) {
  for (Stmt& stmt : block) {
    std::optional<Stmt> better;
    if (stmt.as<For>() != nullptr) {
      if (!assumed.carried(stmt).is_sequential()) continue;
      better = with_parallel_outside(stmt, assumed, draft);
      if (!better)
        better =
            as_wavefront(with_one_inner_loop(stmt, assumed, draft).value_or(stmt), assumed, draft);
    }
    if (better && depth_of({&stmt, 1}) == 2) {
      stmt = std::move(*better);
      continue;
    }
    if (better)
      better = only_if(has_short_points(stmt, draft), {cloned(std::move(*better), draft.module)},
                       stmt.span);
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      expose_parallelism(nested, inside, draft);
    });
    if (!better) continue;
    better->as<If>()->otherwise = {std::move(stmt)};
    stmt = std::move(*better);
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
    if (stmt.as<For>() == nullptr || !is_wide(stmt, assumed)) return launch_once(stmt, assumed);
    std::optional<Block> block = tile_product(stmt, assumed, draft_);
    if (!block) {
      Stmt nest = stmt;
      block = fetch_bounds(*nest.as<For>());
      count_by_one(*nest.as<For>(), draft_);
      append(*block, launch_nest(nest, assumed, draft_));
    }
    if (const auto in_turn = has_large_products(stmt, steps_to_fill_gpu, assumed, draft_)) {
      const Block products = {on_host(cloned(stmt, draft_.module), assumed)};
      return first_that_applies({{in_turn, products}, {std::nullopt, std::move(*block)}},
                                stmt.span);
    }
    return unless_by_library(stmt, std::move(*block), assumed, draft_);
  }

  std::optional<Alternative> spread(const Stmt& loop, const Assumptions& assumed) override {
    if (std::optional<Alternative> scan = as_scan(loop, assumed, draft_)) return scan;
    std::optional<Alternative> loops = as_parallel_stores(loop, assumed, draft_);
    if (!loops) loops = with_terms_ahead(loop, draft_);
    if (loops) loops->body = place(std::move(loops->body), assumed);
    return loops;
  }

  std::optional<Block> launch_once(const Stmt& stmt, const Assumptions& assumed) {
    if (in_long_loop_ || needs_host({&stmt, 1})) return std::nullopt;
    const WideLoops wide = {
        [this](const Stmt& loop, const Assumptions& known) { return is_wide(loop, known); },
        [this](const Stmt& any, const Assumptions& known) { return holds_wide_loop(any, known); }};
    std::optional<Alternative> kernel = as_one_kernel(stmt, scalars_, wide, assumed, draft_);
    if (!kernel) return std::nullopt;
    in_long_loop_ = true;
    const Alternative launches{std::nullopt, {on_host(stmt, assumed)}};
    in_long_loop_ = false;
    return first_that_applies({std::move(*kernel), launches}, stmt.span);
  }

  bool in_long_loop_ = false;
};

}  // namespace

Block schedule_for_gpu(Block block, const Assumptions& assumed, const Draft& draft) {
  expose_parallelism(block, assumed, draft);
  return GpuPlacer(draft).place_program(std::move(block), assumed);
}

}  // namespace pk2cpp::ir::schedule
