#include "ir/schedule/dataflow/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/products.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// A longer loop runs out of registers, and each further fusion would compare all its accesses.
constexpr std::size_t most_accesses = 32;
constexpr int most_loops_passed = 1;

class Fuser {
 public:
  Fuser(Target target, const Draft& draft) : target_(target), draft_(draft) {}

  void fuse_in(Block& block, const Assumptions& assumed) const {
    Block result;
    for (Stmt& stmt : block) {
      while (absorb_earlier(result, stmt, assumed)) continue;
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
    for (Stmt& stmt : block) {
      for_each_block(stmt, assumed,
                     [&](Block& nested, const Assumptions& inside) { fuse_in(nested, inside); });
    }
  }

 private:
  /// Moves a loop out of `block` into `stmt`, if there is one to fuse with.
  bool absorb_earlier(Block& block, Stmt& stmt, const Assumptions& assumed) const {
    const auto earlier = related_loop_within_reach(block, stmt);
    if (earlier == block.end()) return false;
    const std::optional<std::string> obstacle = find_obstacle(*earlier, stmt, assumed);
    const int line = draft_.sources.line(earlier->span);
    const std::string index = draft_.quoted(stmt.as<For>()->index);
    if (earlier->span.file == stmt.span.file && line != draft_.sources.line(stmt.span)) {
      draft_.remark(stmt.span,
                    obstacle ? fmt::format("did not fuse this loop over {} with line {}: {}", index,
                                           line, *obstacle)
                             : fmt::format("fused this loop over {} with line {}", index, line));
    }
    if (obstacle) return false;
    stmt = joined(*earlier, stmt, assumed);
    block.erase(earlier);
    return true;
  }

  /// The last loop that is related to `next`, if it could as well run after what follows it.
  Block::iterator related_loop_within_reach(Block& block, const Stmt& next) const {
    if (next.as<For>() == nullptr) return block.end();
    auto last = block.rbegin();
    for (int loops = 0; last != block.rend(); ++last) {
      if (blocks_of(*last).empty()) continue;
      if (are_related(*last, next) && !prepares(*last, next)) break;
      if (++loops > most_loops_passed) return block.end();
    }
    if (last == block.rend()) return block.end();
    const Effects loop = draft_.effects(*last);
    const Effects rest = effects_of({last.base(), block.end()}, draft_.module);
    const bool may_pass =
        last == block.rbegin() || (!rest.jumps && !disturbs(loop, rest, draft_.module) &&
                                   !disturbs(rest, loop, draft_.module));
    return may_pass ? std::prev(last.base()) : block.end();
  }

  /// Whether the first only fills a row that all iterations of the second share.
  bool prepares(const Stmt& fill, const Stmt& nest) const {
    if (depth_of({&fill, 1}) != 1 || depth_of({&nest, 1}) < 2) return false;
    const Effects filling = draft_.effects(fill);
    return std::ranges::all_of(draft_.effects(nest).accesses, [&](const Access& access) {
      return access.subscripts.empty() || !filling.touches(access.container) ||
             (access.kind == Access::Kind::Update &&
              !mentions(access.subscripts.back(), nest.as<For>()->index));
    });
  }

  /// Whether both are loops, that share an array or were one to begin with.
  bool are_related(const Stmt& first, const Stmt& second) const {
    if (first.as<For>() == nullptr || second.as<For>() == nullptr) return false;
    const Effects earlier = draft_.effects(first);
    return first.span == second.span ||
           std::ranges::any_of(draft_.effects(second).accesses, [&](const Access& access) {
             return !access.subscripts.empty() && earlier.touches(access.container);
           });
  }

  /// Whether workers can share the loop, with at most a row of partial results each.
  bool can_spread(const Carried& carried) const {
    return !carried.is_sequential() && std::ranges::all_of(carried.updated, [&](SymbolId view) {
      return draft_.module[view].type.rank() == 1;
    });
  }

  std::optional<std::string> find_obstacle(const Stmt& first, const Stmt& second,
                                           const Assumptions& assumed) const {
    const For& a = *first.as<For>();
    const For& b = *second.as<For>();
    if (!is_regular(first, draft_) || !is_regular(second, draft_)) {
      return "one has a step, a jump, a side effect or a bound in memory";
    }
    const Effects earlier = draft_.effects(first);
    const Effects later = draft_.effects(second);
    if (earlier.accesses.size() > most_accesses) return "that is long enough already";
    if (!later.leaves_alone(a.start) || !later.leaves_alone(a.stop) ||
        !earlier.leaves_alone(b.start) || !earlier.leaves_alone(b.stop) ||
        !assumed.proves(binary(BinaryOp::Equal, a.start, b.start)) ||
        !assumed.proves(binary(BinaryOp::Equal, a.stop, b.stop))) {
      return "their ranges differ";
    }
    const Carried one = assumed.carried(first);
    const Carried two = assumed.carried(second);

    // Sequential loops need only that no iteration of the second waits for a later one of the
    // first.
    std::vector<Distance> apart = {Distance::earlier(a.index, b.index)};
    if (!one.is_sequential() || !two.is_sequential()) {
      apart.push_back(Distance::later(a.index, b.index));
    }
    for (const Distance& distance : apart) {
      for (const Conflict& conflict : assumed.conflicts(earlier, later, {distance})) {
        if (assumed.may_reorder(conflict, a.independent && b.independent)) continue;
        return fmt::format("it needs other iterations to be done with {}",
                           draft_.quoted(conflict.first.container));
      }
    }
    if (is_product(first, assumed, draft_) || is_product(second, assumed, draft_)) {
      return "a product is faster in tiles of its own";
    }
    const Stmt both = joined(first, second, assumed);
    const bool hides_parallel_loop =
        one.is_sequential() && (with_parallel_outside(first, assumed, draft_) ||
                                with_parallel_outside(second, assumed, draft_));
    if (hides_parallel_loop || one.is_sequential() != two.is_sequential() ||
        can_spread(one) != can_spread(two) ||
        can_spread(one) != can_spread(assumed.carried(both))) {
      return "that would lose parallelism";
    }
    if (target_ == Target::Gpu && !suit_one_launch(first, second, assumed)) {
      return "they need different mappings to threads";
    }
    return std::nullopt;
  }

  /// Whether they fuse at every level, and their updates collide along only one index.
  bool suit_one_launch(const Stmt& first, const Stmt& second, const Assumptions& assumed) const {
    const Stmt both = joined(first, second, assumed);
    const For& loop = *both.as<For>();
    if (is_innermost(loop)) return true;
    if (only_child(first) == nullptr || only_child(second) == nullptr) return false;
    const Assumptions inside = assumed.inside(loop);
    if (find_obstacle(loop.body[0], loop.body[1], inside)) return false;
    return assumed.carried(both).updated.empty() ||
           inside.carried(joined(loop.body[0], loop.body[1], inside)).updated.empty();
  }

  Stmt joined(Stmt first, const Stmt& second, const Assumptions& assumed) const {
    const bool is_sequential = assumed.carried(first).is_sequential();
    For& loop = *first.as<For>();
    For other = *cloned(second, draft_.module).as<For>();
    substitute(other.body, other.index, draft_.variable(loop.index));
    append(loop.body, std::move(other.body));
    loop.independent = loop.independent && other.independent && !is_sequential;
    return first;
  }

  Target target_;
  const Draft& draft_;
};

}  // namespace

void fuse(Block& block, Target target, const Assumptions& assumed, const Draft& draft) {
  Fuser(target, draft).fuse_in(block, assumed);
}

}  // namespace pk2cpp::ir::schedule
