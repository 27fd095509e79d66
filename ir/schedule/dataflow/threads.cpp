#include "ir/schedule/dataflow/threads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/gpu/threads.hpp"
#include "ir/schedule/gpu/warps.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer rows_per_thread = 32;
constexpr Integer iterations_per_warp = 1024;
constexpr Integer enough_warps = 8192;
constexpr Integer shortest_sum_for_warp = 16;
constexpr int loads_ahead = 8;
constexpr std::size_t most_streams = 3;

/// The elements that each iteration surely loads from a row of its own, before it stores any.
std::vector<Expr> find_streams(const For& loop, SymbolId along, const Draft& draft) {
  const Effects effects = effects_of(loop.body, draft.module);
  std::vector<Expr> streams;
  const std::function<void(const Expr&)> search = [&](const Expr& part) {
    if (is_lazy(part)) return;
    if (part.as<Element>() == nullptr)
      return std::ranges::for_each(part.operands(), search), void();
    const auto is_fixed = [&](const Expr& operand) { return effects.leaves_alone(operand); };
    const auto is_same = [&](const Expr& known) { return same(known, part); };
    if (mentions(part, loop.index) && mentions(part, along) && streams.size() < most_streams &&
        std::ranges::all_of(part.operands(), is_fixed) && std::ranges::none_of(streams, is_same)) {
      streams.push_back(part);
    }
  };
  if (const auto* assign = loop.body[0].as<Assign>()) search(assign->value);
  if (const auto* declare = loop.body[0].as<Declare>(); declare != nullptr && declare->value) {
    search(*declare->value);
  }
  return streams;
}

/// A compiler cannot move a load above a store, so each iteration would wait for memory in turn.
/// This starts the loads of several iterations first. They must be independent.
Stmt load_ahead(const Stmt& stmt, SymbolId along, const Draft& draft) {
  const For& loop = *stmt.as<For>();
  const std::vector<Expr> streams = find_streams(loop, along, draft);
  if (streams.empty()) return stmt;
  const Span span = stmt.span;
  const SymbolId group = draft.module.add_temporary("group", int_type(), span);
  const SymbolId slot = draft.module.add_temporary("slot", int_type(), span);
  Block block;
  Block loads;
  Block work = loop.body;
  for (const Expr& stream : streams) {
    const Type type = FixedListType{stream.type(), loads_ahead};
    const SymbolId list = draft.module.add_temporary("ahead", type, span);
    const Expr place = element(draft.variable(list), {draft.variable(slot)});
    block.push_back({Declare{list, std::nullopt}, span});
    loads.push_back({Assign{place, stream}, span});
    Expr& value = *expressions_of(work[0]).back();
    value = rewritten(value, [&](const Expr& part) {
      return same(part, stream) ? std::optional(place) : std::nullopt;
    });
  }
  for (const Block& step : {loads, work}) {
    const Block guarded = {
        {Declare{loop.index, plus(draft.variable(group), draft.variable(slot))}, span},
        only_if(binary(BinaryOp::Less, draft.variable(loop.index), loop.stop), step, span)};
    block.push_back(loop_over(slot, integer(0, span), integer(loads_ahead, span), guarded, span));
  }
  return {For{group, loop.start, loop.stop, integer(loads_ahead, span), std::move(block)}, span};
}

class MapNest {
 public:
  MapNest(const Stmt& loop, const Assumptions& assumed, const Draft& draft)
      : nest_(loop), effects_(draft.effects(loop)), assumed_(assumed), draft_(draft) {
    loops_ = {loop.as<For>()};
    Assumptions inside = assumed.inside(*loops_[0]);
    for (const Stmt* next = only_child(loop);
         next != nullptr && is_regular(*next, draft) && !inside.carried(*next).is_sequential() &&
         box_of(*next->as<For>());
         next = only_child(*next)) {
      loops_.push_back(next->as<For>());
      inside = inside.inside(*loops_.back());
    }
  }

  Block launch() const {
    const bool is_flat = is_innermost(*loops_.back());
    for (std::size_t level = loops_.size(); is_flat && level-- > 0;) {
      std::vector<const For*> others = loops_;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(level));
      const For& summed = *loops_[level];
      if (bounds_another(summed.index) || !declares_only_numbers(summed.body)) continue;
      Stmt inner{summed, nest_.span};
      inner.as<For>()->body = loops_.back()->body;
      const bool in_lanes = level + 1 == loops_.size() &&
                            (others.empty() || trip_count(summed).value_or(shortest_sum_for_warp) >=
                                                   shortest_sum_for_warp);
      // A thread takes all the summed loops next to this one, so that no two share a target.
      for (std::size_t below = level; !in_lanes && below > 1 && can_sink(below - 1); --below) {
        const std::size_t outer = below - 1;
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(outer));
        const For& also = *loops_[outer];
        inner = {For{also.index, also.start, also.stop, also.step, {inner}, also.independent},
                 nest_.span};
      }
      auto reduction =
          as_reduction(inner, in_lanes ? Partials::PerLane : Partials::One, inside(others), draft_);
      if (!reduction) continue;
      return in_lanes ? warp_per_sum(others, std::move(*reduction))
                      : thread_per_sum(others, std::move(*reduction));
    }
    Block body = loops_.back()->body;
    use_registers(body, inside(loops_), draft_);
    return kernel(loops_, {}, std::move(body), colliding(loops_));
  }

 private:
  /// The least range that holds the loop's own in all iterations of those around it.
  std::optional<Range> box_of(const For& loop) const {
    const auto start = extreme(loop.start, loops_, false);
    const auto stop = extreme(loop.stop, loops_, true);
    if (!start || !stop) return std::nullopt;
    return Range{loop.index, *start, *stop, loop.step};
  }

  bool bounds_another(SymbolId index) const {
    return std::ranges::any_of(loops_, [&](const For* loop) {
      return mentions(loop->start, index) || mentions(loop->stop, index);
    });
  }

  /// Whether the loop at this level is summed over, and no other's range depends on it.
  bool can_sink(std::size_t level) const {
    const SymbolId index = loops_[level]->index;
    const auto moves_store = [&](const Access& access) {
      return access.kind != Access::Kind::Read &&
             std::ranges::any_of(access.subscripts,
                                 [&](const Expr& subscript) { return mentions(subscript, index); });
    };
    return !bounds_another(index) && std::ranges::none_of(effects_.accesses, moves_store);
  }

  Assumptions inside(const std::vector<const For*>& loops) const {
    Assumptions assumed = assumed_;
    for (const For* loop : loops) assumed = assumed.inside(*loop);
    return assumed;
  }

  /// The views with an element that is updated at two values of one of these indices.
  SymbolSet colliding(const std::vector<const For*>& loops) const {
    SymbolSet views;
    for (const For* loop : loops) {
      for (const Conflict& conflict :
           assumed_.conflicts(effects_, effects_, {Distance::later(loop->index, loop->index)})) {
        if (conflict.commutes()) views.insert(conflict.first.container);
      }
    }
    return views;
  }

  /// Makes the loop run one band of its range, and gives the range of bands.
  Range cut_into_bands(For& loop, const Expr& step, Block& declarations) const {
    const Span span = nest_.span;
    const SymbolId band = draft_.module.add_temporary("band", int_type(), span);
    const Expr count =
        intrinsic(Builtin::RangeLength, int_type(), span, {loop.start, loop.stop, step});
    Builder out(draft_.module, &declarations);
    loop.start = out.temporary("first", int_type(),
                               plus(loop.start, times(step, draft_.variable(band))), span);
    loop.stop = out.temporary("last", int_type(), smaller(plus(loop.start, step), loop.stop), span);
    return {band, integer(0, span), count, integer(1, span)};
  }

  Block warp_per_sum(const std::vector<const For*>& others, Reduction reduction) const {
    const Span span = nest_.span;
    const SymbolId team = draft_.module.add_temporary("team", TeamType{}, span);
    const Expr member = draft_.variable(team);
    SymbolSet atomic = colliding(others);
    atomic.insert(reduction.colliding.begin(), reduction.colliding.end());
    remark(fmt::format("reduced into {} over the lanes of a warp for each",
                       draft_.quoted(reduction.targets)),
           others, atomic);
    Block body;
    std::optional<Range> bands;
    const For& whole = reduction.loop;
    const auto is_real = [&](SymbolId view) {
      return !is_complex(draft_.module[view].type.scalar());
    };
    Block block;
    if (others.empty() ||
        (effects_.leaves_alone(whole.start) && effects_.leaves_alone(whole.stop) &&
         std::ranges::all_of(reduction.targets, is_real))) {
      // Few sums give too few warps to fill a GPU, so each is cut up.
      Expr length = integer(iterations_per_warp, span);
      if (!others.empty()) {
        Expr all = length_of(whole.start, whole.stop);
        for (const For* other : others)
          all = times(all, length_of(box_of(*other)->start, box_of(*other)->stop));
        length = Builder(draft_.module, &block)
                     .temporary("band_length",
                                larger(length, quotient(all, integer(enough_warps, span))));
      }
      bands = cut_into_bands(reduction.loop, length, body);
      atomic.insert(reduction.targets.begin(), reduction.targets.end());
    }
    append(body, std::move(reduction.before));
    const For& loop = reduction.loop;
    body.push_back(run_by(Schedule::Split, Level::ThreadVector, {member, loop.start, loop.stop},
                          {loop.index}, loop.body, span, std::move(reduction.accumulators)));
    body.push_back({Single{false, member, {}, std::move(reduction.after)}, span});
    append(block, kernel(others, bands, std::move(body), atomic, team));
    return block;
  }

  Block thread_per_sum(const std::vector<const For*>& others, Reduction reduction) const {
    SymbolSet atomic = colliding(others);
    const std::string targets = draft_.quoted(reduction.targets);
    Block body;
    std::optional<Range> bands;
    // One index alone gives too few threads to fill a GPU.
    if (others.size() == 1 && effects_.leaves_alone(reduction.loop.start) &&
        effects_.leaves_alone(reduction.loop.stop) && reduction.colliding.empty()) {
      remark(fmt::format("reduced into {} in a register, with one atomic for {} rows, for each",
                         targets, to_string(rows_per_thread)),
             others, atomic);
      bands = cut_into_bands(reduction.loop, integer(rows_per_thread, nest_.span), body);
      atomic.insert(reduction.targets.begin(), reduction.targets.end());
    } else {
      remark(fmt::format("reduced into {} in a register for each", targets), others, atomic);
    }
    append(body, std::move(reduction.before));
    // An update that has become a plain store has a load to start early.
    if (reduction.colliding.empty()) make_updates_plain(reduction.loop.body, atomic);
    const Stmt steps{reduction.loop, nest_.span};
    body.push_back(is_innermost(reduction.loop) ? load_ahead(steps, others.back()->index, draft_)
                                                : steps);
    append(body, std::move(reduction.after));
    return kernel(others, bands, std::move(body), atomic);
  }

  void remark(const std::string& action, const std::vector<const For*>& loops,
              const SymbolSet& atomic) const {
    std::string indices;
    for (const For* loop : loops)
      indices += (indices.empty() ? "" : ", ") + draft_.quoted(loop->index);
    draft_.remark(nest_.span, action + " " + (loops.empty() ? "part of the range" : indices));
    if (atomic.empty()) return;
    draft_.remark(nest_.span,
                  fmt::format("kept the updates of {} atomic: threads share their targets",
                              draft_.quoted(atomic)));
  }

  Block kernel(const std::vector<const For*>& loops, const std::optional<Range>& bands, Block body,
               const SymbolSet& atomic, std::optional<SymbolId> team = std::nullopt) const {
    const Span span = nest_.span;
    make_updates_plain(body, atomic);
    scalars_to_variables(body, draft_);
    std::vector<Range> axes;
    if (bands) axes.push_back(*bands);
    std::optional<Expr> in_range;
    const auto require = [&](const Expr& condition) {
      in_range = in_range ? binary(BinaryOp::And, *in_range, condition) : condition;
    };
    for (const For* loop : loops) {
      const Range& box = axes.emplace_back(*box_of(*loop));
      const Expr index = draft_.variable(loop->index);
      if (!same(box.start, loop->start))
        require(binary(BinaryOp::GreaterEqual, index, loop->start));
      if (!same(box.stop, loop->stop)) require(binary(BinaryOp::Less, index, loop->stop));
    }
    Block block = hoist_arrays(body, axes, draft_);
    if (in_range) body = {only_if(*in_range, std::move(body), span)};

    Nest nest{std::move(axes), std::move(body), {}, draft_.label({&nest_, 1}), span};
    nest.independent = !effects_.opaque;
    append(block,
           team ? warp_for_each(std::move(nest), *team, draft_)
                : first_that_applies(give_to_threads(std::move(nest), draft_).alternatives, span));
    return block;
  }

  const Stmt& nest_;
  const Effects effects_;
  const Assumptions& assumed_;
  const Draft& draft_;
  std::vector<const For*> loops_;  // Those whose iterations may run in any order.
};

}  // namespace

Block launch_nest(const Stmt& loop, const Assumptions& assumed, const Draft& draft) {
  return MapNest(loop, assumed, draft).launch();
}

}  // namespace pk2cpp::ir::schedule
