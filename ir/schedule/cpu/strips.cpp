#include "ir/schedule/cpu/strips.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/exits.hpp"
#include "ir/schedule/cpu/inner_loops.hpp"
#include "ir/schedule/jam.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int widest_of_one_pass = 1024;
constexpr int widest_of_many_passes = 128;  // So that the strip stays in the cache.
constexpr int most_overlapped_operations = 64;

SymbolId lane_index(const Nest& nest) { return nest.ranges.back().index; }

/// A loop whose loads of the strip's own rows come again in each step of the loop around it.
struct Reuse {
  const Stmt* outer;
  const For* inner;
  std::vector<Expr> loads;
};

std::vector<Reuse> find_reuses(const Block& block, const Nest& nest, const Draft& draft) {
  std::vector<Reuse> found;
  const SymbolSet stored = stored_views(nest.body);
  const Strides strides = draft.strides(lane_index(nest), nest.body);
  for (const Stmt& outer : block) {
    if (depth_of({&outer, 1}) != 2 || !is_regular(outer, draft)) continue;
    const Effects effects = draft.effects(outer);
    for (const Stmt& stmt : outer.as<For>()->body) {
      const auto* inner = stmt.as<For>();
      if (!is_regular(stmt, draft) || !nest.is_fixed(inner->start, draft) ||
          !nest.is_fixed(inner->stop, draft))
        continue;
      Reuse reuse{&outer, inner, {}};
      const auto consider = [&](const Expr& part) {
        if (!is_view_element(part) || mentions(part, stored) || !part.type().is(TypeKind::Number))
          return;
        const Expr first = substituted(part, {{inner->index, inner->start}});
        const Access access{Access::Kind::Read,
                            part[0].as<Variable>()->symbol,
                            {part.operands().begin() + 1, part.operands().end()},
                            {},
                            part.span()};
        if (strides.of(access) >= Stride::Far &&
            std::ranges::all_of(first.operands(),
                                [&](const Expr& one) { return effects.leaves_alone(one); }) &&
            std::ranges::none_of(reuse.loads, [&](const Expr& one) { return same(one, part); })) {
          reuse.loads.push_back(part);
        }
      };
      for (const Stmt& step : inner->body) {
        for (const Expr* root :
             blocks_of(step).empty() ? expressions_of(step) : std::vector<const Expr*>{})
          walk_eager(*root, consider);
      }
      if (!reuse.loads.empty()) found.push_back(std::move(reuse));
    }
  }
  return found;
}

/// What the lanes would meet in one innermost loop.
struct Survey {
  bool shared = false;   // All lanes take the same steps.
  bool settles = false;  // They do not, but it only computes, and can go on until all are done.
  bool alone = false;
  int crossing = 0;   // Accesses along the lanes, whose steps leap.
  int streaming = 0;  // Those of them that other lines of the nest do not repeat.
  int scattered = 0;  // Accesses that leap from lane to lane.
  int carried = 0;    // Variables.
  Cost cost = {};
};

Survey survey(const Stmt& loop, bool masked, const Divergence& divergence, const Nest& nest,
              const Draft& draft) {
  const Block& body = *blocks_of(loop)[0];
  Survey found{.shared = divergence.is_shared(loop, masked), .cost = draft.cost(body)};
  found.alone = vectorises_alone(loop, nest, draft);
  const Effects effects = draft.effects(loop);
  for (const SymbolId id : effects.assigned)
    found.carried +=
        !effects.declared.contains(id) && draft.module[id].type.is(TypeKind::Number) ? 1 : 0;
  const auto* header = loop.as<For>();
  const auto is_same_for_all = [&](const Expr* bound) {
    return !divergence.varies(*bound) && bound->effect() == Effect::Pure;
  };
  found.settles =
      !found.shared && loop.as<Parallel>() == nullptr && !found.cost.scalar && !found.cost.lists &&
      (header == nullptr || std::ranges::all_of(expressions_of(loop), is_same_for_all)) &&
      draft.cost({&loop, 1}).loads == 0;
  if (header == nullptr) return found;

  const Strides by_lane = draft.strides(lane_index(nest), nest.body);
  const Strides by_step = draft.strides(header->index, body);
  for (const Access& access : effects.accesses) {
    const Stride stride = by_lane.of(access);
    found.scattered += stride >= Stride::Far ? 1 : 0;
    if (stride != Stride::Unit || by_step.of(access) < Stride::Far) continue;
    ++found.crossing;
    const auto moves_it = [&](const Range& range) {
      return draft.strides(range.index, nest.body).of(access) != Stride::None;
    };
    found.streaming += std::ranges::all_of(nest.ranges, moves_it) ? 1 : 0;
  }
  for (const Reuse& reuse : find_reuses(nest.body, nest, draft)) {
    if (reuse.inner->index != header->index) continue;
    walk_expressions(body, [&](const Expr& part) {
      found.scattered -= static_cast<int>(
          std::ranges::count_if(reuse.loads, [&](const Expr& load) { return same(load, part); }));
    });
  }
  return found;
}

/// Sums the surveys of the loops that a strip could enter.
Survey survey_all(const Nest& nest, const Draft& draft) {
  const Divergence divergence({lane_index(nest)}, nest.body, draft.module);
  Survey all{.alone = true};
  for (const auto& [loop, masked] : divergence.reachable_loops(nest.body)) {
    const Survey one = survey(*loop, masked, divergence, nest, draft);
    if (one.alone || !(one.shared || one.settles)) continue;
    if (one.scattered > one.crossing && has_terms_for_lanes(*loop, draft)) continue;
    all.shared = all.shared || one.shared;
    all.alone = false;
    all.crossing += one.crossing;
    all.streaming += one.streaming;
    all.scattered = std::max(all.scattered, one.scattered);
    all.carried = std::max(all.carried, one.carried);
    all.cost.add(one.cost);
  }
  return all;
}

/// Whether other iterations must not come between some two uses of a partial result.
bool would_part_uses(const Nest& nest) {
  return std::ranges::any_of(nest.accumulators, [&](const Accumulator& partial) {
    const auto names_it = [&](const Stmt& stmt) { return mentions({&stmt, 1}, partial.symbol); };
    const auto has_loop = [](const Stmt& stmt) { return depth_of({&stmt, 1}) > 0; };
    const auto guards_loop = [&](const Stmt& stmt) {
      return has_loop(stmt) && std::ranges::any_of(expressions_of(stmt), [&](const Expr* part) {
               return mentions(*part, partial.symbol);
             });
    };
    const auto is_with_loop = [&](const Stmt& stmt) { return has_loop(stmt) && names_it(stmt); };
    return has_statement(nest.body, guards_loop) ||
           (!nest.commutes() && (std::ranges::count_if(nest.body, names_it) > 1 ||
                                 std::ranges::any_of(nest.body, is_with_loop)));
  });
}

class HostJam : public ListJam {
 public:
  using ListJam::ListJam;

  /// Copies the loads that come again into arrays in which the lanes are adjacent.
  void stage(Block& body, const Nest& nest) {
    const Block original = body;
    for (const Reuse& reuse : find_reuses(original, nest, draft_)) {
      const For& inner = *reuse.inner;
      const For& outer = *reuse.outer->as<For>();
      const Span span = reuse.outer->span;
      const auto at = std::ranges::find_if(body, [&](const Stmt& stmt) {
        return stmt.as<For>() != nullptr && stmt.as<For>()->index == outer.index;
      });
      Block copies;
      for (const Expr& load : reuse.loads) {
        const SymbolId view = load[0].as<Variable>()->symbol;
        const Expr array =
            Builder(draft_.module, &storage)
                .temporary(
                    draft_.module[view].name + "_strip",
                    intrinsic(Builtin::PrivateArray, ViewType{load.type(), 2}, span,
                              {minus(inner.stop, inner.start), integer(strip_.widest, span)}));
        const Expr place = element(
            array, {minus(draft_.variable(inner.index), inner.start), draft_.variable(lane)});
        copies.push_back({Assign{place, load}, span});
        rewrite_expressions({&*at, 1}, [&](const Expr& part) {
          return same(part, load) ? std::optional(place) : std::nullopt;
        });
        draft_.remark(
            load.span(),
            fmt::format(
                "copied each strip's rows of {} side by side, since every step of {} reads them",
                draft_.quoted(view), draft_.quoted(outer.index)));
      }
      const Stmt copy = cloned(
          loop_over(inner.index, inner.start, inner.stop, std::move(copies), span), draft_.module);
      body.insert(at, only_if(binary(BinaryOp::Less, outer.start, outer.stop), {copy}, span));
    }
  }

 protected:
  Block enter(Stmt loop, const std::optional<Expr>& mask) override {
    if (loop.as<For>() != nullptr && !breaks_out(loop.as<For>()->body))
      return ListJam::enter(std::move(loop), mask);
    const Span span = loop.span;
    Block block;
    const Expr running = add_variable("is_running", integer(1, span), mask, block);
    if (auto* repeat = loop.as<While>()) move_condition_inside(*repeat);
    Block& body = *blocks_of(loop)[0];
    rewrite_blocks(body, [&](Block& nested) {
      const auto exit = std::ranges::find_if(
          nested, [](const Stmt& stmt) { return stmt.as<Break>() != nullptr; });
      if (exit == nested.end()) return;
      exit->node = Continue{};
      nested.insert(exit, {Assign{running, integer(0, span)}, span});
    });
    remove_continues(body, draft_.module);
    const SymbolId left = draft_.new_index("lanes_left", span);
    Block step = across(std::move(body), running);
    step[0].as<For>()->body.push_back(
        {Assign{draft_.variable(left), plus(draft_.variable(left), running)}, span});
    body = {{Declare{left, integer(0, span)}, span},
            std::move(step[0]),
            only_if(binary(BinaryOp::Equal, draft_.variable(left), integer(0, span)),
                    {{Break{}, span}}, span)};
    block.push_back(std::move(loop));
    return block;
  }
};

}  // namespace

Strips choose_strips(const Nest& nest, const Draft& draft) {
  if (!nest.independent || !can_widen(nest.body, true, draft.module) || would_part_uses(nest))
    return Strips::None;
  const Survey all = survey_all(nest, draft);
  if (all.alone) return Strips::None;
  if (all.streaming > 0 && all.crossing >= all.scattered) return Strips::Wide;
  if (all.cost.scalar) return Strips::None;
  if (all.scattered == 0 || all.crossing > all.scattered) return Strips::InLanes;
  return all.shared && all.cost.operations <= most_overlapped_operations ? Strips::Overlapped
                                                                         : Strips::None;
}

int strip_width(Strips kind, const Nest& nest, const Draft& draft) {
  const Survey all = survey_all(nest, draft);
  const bool has_lists = draft.cost(nest.body).lists;
  if (kind == Strips::Wide)
    return depth_of(nest.body) > 1 || has_lists ? widest_of_many_passes : widest_of_one_pass;
  // A CPU fetches about eight streams ahead.
  if (kind == Strips::Overlapped) return all.scattered > 1 ? 4 : 8;
  return all.carried <= 2 && all.shared ? 32 : 16;
}

Stmt in_strips(Strips kind, const Nest& nest, const Expr& first, const Expr& last, Block& storage,
               const Draft& draft) {
  const Span span = nest.span;
  const int width = strip_width(kind, nest, draft);
  const SymbolId strip = draft.new_index("strip", span);
  Block body;
  Expr count = integer(width, span);
  if (kind == Strips::Wide)
    count = Builder(draft.module, &body)
                .temporary("lanes", smaller(minus(last, draft.variable(strip)), count));
  const For::Advice advice = width > 16                ? For::Advice::Vectorize
                             : kind == Strips::InLanes ? For::Advice::VectorizeShort
                                                       : For::Advice::None;
  HostJam jam({lane_index(nest), draft.variable(strip), count, width}, advice, draft);

  const Divergence divergence({lane_index(nest)}, nest.body, draft.module);
  Block work = nest.body;
  LoopSet entered;
  for (const auto& [loop, masked] : divergence.reachable_loops(work)) {
    const Survey one = survey(*loop, masked, divergence, nest, draft);
    const bool gains = kind == Strips::Overlapped
                           ? one.shared && !one.alone
                           : (one.shared || one.settles) && !(one.alone && one.scattered > 0);
    if (gains) entered.insert(*loop);
  }
  if (kind == Strips::InLanes) jam.stage(work, nest);
  Block steps = jam.run(std::move(work), std::move(entered));
  use_lanes(steps, nest, storage, draft);
  for (Stmt& place : jam.storage) {
    const bool stays_in_registers = kind != Strips::Wide && !place.as<Declare>()->value;
    (stays_in_registers ? body : storage).push_back(std::move(place));
  }
  append(body, std::move(steps));

  constexpr std::array reasons = {"", "along memory", "in vector lanes",
                                  "so that their steps overlap"};
  draft.remark(span, fmt::format("ran {} values of {} side by side inside their loops, {}", width,
                                 draft.quoted(lane_index(nest)),
                                 reasons.at(static_cast<std::size_t>(kind))));
  return {For{strip, first, last, integer(width, span), std::move(body)}, span};
}

}  // namespace pk2cpp::ir::schedule
