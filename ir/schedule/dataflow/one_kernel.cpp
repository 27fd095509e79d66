#include "ir/schedule/dataflow/one_kernel.hpp"

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/analysis/affine.hpp"
#include "ir/analysis/uniformity.hpp"
#include "ir/builder.hpp"
#include "ir/rewriter.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/updates.hpp"
#include "ir/transforms/folding.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr std::size_t most_results_of_crew = 8;  // As in pk::Crew.

/// Thrown where a statement does not suit the crew.
struct Unsuitable {};

/// The accesses to arrays since the last barrier.
struct Pending {
  Effects by_all;
  Effects by_leader;

  void add(const Pending& other) {
    for (Effects Pending::*side : {&Pending::by_all, &Pending::by_leader}) {
      const std::vector<Access>& more = (other.*side).accesses;
      (this->*side).accesses.insert((this->*side).accesses.end(), more.begin(), more.end());
    }
  }
};

/// Every thread follows the control flow and has its own copy of each number. They share the wide
/// loops, and leave other stores to one of them.
class CrewScheduler {
 public:
  CrewScheduler(const Stmt& loop, const SymbolSet& scalars, const Width& width, const Draft& draft)
      : loop_(loop),
        span_(loop.span),
        effects_(draft.effects(loop)),
        scalars_(scalars),
        width_(width),
        draft_(draft),
        crew_(draft.variable(draft.module.add_temporary("crew", TeamType{}, span_))) {}

  Alternative run(const Assumptions& assumed) {
    if (effects_.opaque || effects_.jumps) throw Unsuitable{};
    Block body;
    Block stores;
    Block fetches;
    Block loop = {loop_};
    for (const SymbolId id : effects_.assigned) {
      if (!effects_.declared.contains(id))
        substitute(loop, id, copy_variable(id, body, stores, fetches));
    }
    for (const SymbolId id : scalars_) {
      if (effects_.touches(id)) copy_scalar(id, body, stores);
    }
    append(body, convert(std::move(loop), assumed));
    if (nests_ == 0) throw Unsuitable{};
    if (!stores.empty()) append(body, {barrier(), by_leader(std::move(stores))});

    const Expr points =
        points_.size() == 1 ? points_[0] : intrinsic(Builtin::Max, int_type(), span_, points_);
    const Expr steps = integer_value(steps_) ? integer(*integer_value(steps_) / nests_, span_)
                                             : quotient(steps_, integer(nests_, span_));
    before_.push_back(run_by(Schedule::OneKernel, Level::Launch, {draft_.space, points},
                             {crew_.as<Variable>()->symbol}, std::move(body), span_, {},
                             draft_.label({&loop_, 1})));
    append(before_, std::move(fetches));
    draft_.remark(
        span_,
        "ran this loop as one kernel, with barriers in place of launches, if its arrays are small");
    return {intrinsic(Builtin::SuitsOneKernel, bool_type(), span_, {draft_.space, points, steps}),
            std::move(before_)};
  }

 private:
  // ---- Numbers ----

  /// For one of the host's, which gets the final value back.
  Expr copy_variable(SymbolId id, Block& body, Block& stores, Block& fetches) {
    const Symbol symbol = draft_.module[id];
    if (!symbol.type.is(TypeKind::Number)) throw Unsuitable{};
    Expr own = Builder(draft_.module, &body).temporary(symbol.name, draft_.variable(id));
    const Type type = Type::view(symbol.type.scalar(), 1);
    const Expr array =
        Builder(draft_.module, &before_)
            .temporary(symbol.name + "_final",
                       intrinsic(Builtin::EmptyArray, type, span_,
                                 {draft_.space, text(symbol.name, span_), integer(1, span_)}));
    stores.push_back({Assign{element(array, {integer(0, span_)}), own}, span_});
    fetches.push_back(
        {Assign{draft_.variable(id), intrinsic(Builtin::Fetch, symbol.type, span_,
                                               {draft_.space, array, integer(0, span_)})},
         span_});
    return own;
  }

  void copy_scalar(SymbolId id, Block& body, Block& stores) {
    const Expr array = draft_.variable(id);
    if (draft_.module[id].memory) return;
    const Expr place = element(array, std::vector(array.type().rank(), integer(0, span_)));
    const Expr own = Builder(draft_.module, &body).temporary(draft_.module[id].name, place);
    numbers_.emplace(id, own);
    if (effects_.writes(id)) stores.push_back({Assign{place, own}, span_});
  }

  Block with_numbers(Block block) const {
    rewrite_expressions(block, [&](const Expr& part) -> std::optional<Expr> {
      const auto* array = is_view_element(part) ? part[0].as<Variable>() : nullptr;
      if (array == nullptr || !numbers_.contains(array->symbol)) return std::nullopt;
      return numbers_.at(array->symbol);
    });
    if (contains(block, [&](const Expr& part) {
          return part.as<Variable>() != nullptr && numbers_.contains(part.as<Variable>()->symbol);
        }))
      throw Unsuitable{};
    return block;
  }

  // ---- Barriers ----

  Stmt barrier() {
    pending_ = {};
    return {Evaluate{intrinsic(Builtin::CrewBarrier, {}, span_, {crew_})}, span_};
  }

  Stmt by_leader(Block body) const {
    const Span span = body[0].span;
    return only_if(intrinsic(Builtin::LeadsCrew, bool_type(), span, {crew_}), std::move(body),
                   span);
  }

  /// Notes the accesses of `work`, after a barrier if it must wait for earlier ones.
  void wait_for(const Block& work, bool is_leaders, Block& block) {
    Effects effects = effects_of(work, draft_.module);
    std::erase_if(effects.accesses, [](const Access& access) { return access.subscripts.empty(); });
    const auto meets = [&](const Effects& earlier) {
      return disturbs(effects, earlier, draft_.module) || disturbs(earlier, effects, draft_.module);
    };
    if (meets(pending_.by_all) || (!is_leaders && meets(pending_.by_leader)))
      block.push_back(barrier());
    pending_.add(is_leaders ? Pending{{}, effects} : Pending{effects, {}});
  }

  void wait_for_all(Block& block) {
    if (!pending_.by_all.accesses.empty() || !pending_.by_leader.accesses.empty())
      block.push_back(barrier());
  }

  // ---- Statements ----

  Block convert(Block block, const Assumptions& assumed) {
    Block result;
    for (Stmt& stmt : block) {
      if (declares_array(stmt)) {
        append(result, allocate(stmt, assumed));
      } else if (stmt.as<For>() != nullptr && width_.is_wide(stmt, assumed)) {
        share(stmt, assumed, result);
      } else if (width_.holds_wide_loop(stmt, assumed) ||
                 (stmt.as<If>() != nullptr && !is_alone(stmt))) {
        follow(std::move(stmt), assumed, result);
      } else {
        run_alone(std::move(stmt), result);
      }
    }
    return result;
  }

  /// Gives what clears the array.
  Block allocate(Stmt stmt, const Assumptions& assumed) {
    const SymbolId id = stmt.as<Declare>()->symbol;
    if (declares_scalar(stmt)) {
      const Symbol symbol = draft_.module[id];
      const SymbolId number =
          draft_.module.add_temporary(symbol.name, symbol.type.element(), stmt.span);
      numbers_.insert_or_assign(id, draft_.variable(number));
      return {{Declare{number, zero(symbol.type.element(), stmt.span)}, stmt.span}};
    }
    const auto measures_it = [&](const Expr& part) {
      return (part.is(Builtin::Extent) || part.is(Builtin::Size)) && part[0].is(id);
    };
    if (contains({&loop_, 1}, measures_it) || !enlarge_array(stmt, around_, effects_))
      throw Unsuitable{};
    Block nested = {only_if(boolean(true, stmt.span), {stmt}, stmt.span)};
    append(before_, hoist_arrays(nested, {}, draft_));
    return convert(std::move(nested[0].as<If>()->branches[0].body), assumed);
  }

  /// With its updates plain, and its arrays of one element as numbers.
  Block for_one_thread(Stmt stmt) const {
    Block block = {std::move(stmt)};
    make_updates_plain(block);
    scalars_to_variables(block, draft_);
    if (has_statement(block, declares_array)) throw Unsuitable{};
    return with_numbers(std::move(block));
  }

  /// Whether it can be left to the leader, or else be repeated by all.
  bool is_alone(const Stmt& stmt) const {
    const Block block = for_one_thread(stmt);
    const Effects effects = effects_of(block, draft_.module);
    return !effects.jumps && (stored_views(block).empty() ||
                              std::ranges::includes(effects.declared, effects.assigned));
  }

  void run_alone(Stmt stmt, Block& block) {
    if (stmt.as<Break>() != nullptr || stmt.as<Continue>() != nullptr) {
      wait_for_all(block);
      return block.push_back(std::move(stmt));
    }
    if (!is_alone(stmt)) throw Unsuitable{};
    Block work = for_one_thread(std::move(stmt));
    const bool stores = !stored_views(work).empty();
    wait_for(work, stores, block);
    append(block, stores ? Block{by_leader(std::move(work))} : std::move(work));
  }

  void follow(Stmt stmt, const Assumptions& assumed, Block& block) {
    Block header;
    for (Expr* expr : expressions_of(stmt)) {
      append(header, with_numbers({{Evaluate{*expr}, stmt.span}}));
      *expr = header.back().as<Evaluate>()->value;
    }
    const bool repeats = stmt.as<If>() == nullptr;
    if (repeats) wait_for_all(block);
    wait_for(header, false, block);
    const Pending at_start = pending_;
    Pending at_end = pending_;
    if (const auto* loop = stmt.as<For>()) around_.push_back(loop);
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      pending_ = at_start;
      nested = convert(std::move(nested), inside);
      if (repeats) wait_for_all(nested);
      at_end.add(pending_);
    });
    if (stmt.as<For>() != nullptr) around_.pop_back();
    pending_ = std::move(at_end);
    block.push_back(std::move(stmt));
  }

  void share(const Stmt& stmt, const Assumptions& assumed, Block& block) {
    Reduction reduction =
        as_reduction(stmt, Partials::PerLane, assumed, draft_)
            .value_or(Reduction{*stmt.as<For>(), {}, {}, {}, {}, assumed.carried(stmt).updated});
    For& loop = reduction.loop;
    count_by_one(loop, draft_);
    make_updates_plain(loop.body, reduction.colliding);
    scalars_to_variables(loop.body, draft_);
    const auto is_number = [&](SymbolId view) { return numbers_.contains(view); };
    if (has_statement(loop.body, declares_array) ||
        std::ranges::any_of(stored_views(loop.body), is_number) ||
        reduction.accumulators.size() > most_results_of_crew)
      throw Unsuitable{};
    const Block whole = with_numbers({{std::move(loop), stmt.span}});
    const For& outer = *whole[0].as<For>();
    // A thread that comes late would see other bounds.
    if (mentions(plus(outer.start, outer.stop), stored_views(whole))) throw Unsuitable{};
    Nest nest{{{outer.index, outer.start, outer.stop, outer.step}},
              outer.body,
              reduction.accumulators,
              {},
              stmt.span};
    absorb_inner_loops(nest, draft_);
    measure(nest);

    wait_for(whole, false, block);
    append(block, std::move(reduction.before));
    Range points = nest.ranges[0];
    if (nest.ranges.size() > 1) {
      points = {draft_.new_index("point", stmt.span), integer(0, stmt.span), nest.size(),
                points.step};
      const Block indices = locate(nest, draft_.variable(points.index));
      nest.body.insert(nest.body.begin(), indices.begin(), indices.end());
      drop_unused(nest.body);
    }
    block.push_back(run_by(Schedule::Crew, Level::TeamThread, {crew_, points.start, points.stop},
                           {points.index}, std::move(nest.body), stmt.span, nest.accumulators));
    if (!nest.accumulators.empty()) pending_ = {};
    for (Stmt& update : reduction.after) run_alone(std::move(update), block);
  }

  // ---- Sizes ----

  /// The most iterations that a range has, or else the length of an axis along which it runs.
  std::pair<Expr, bool> longest(const Range& range, const Block& body,
                                const std::vector<const For*>& around) const {
    const bool descends = integer_value(range.step).value_or(1) < 0;
    const Expr length = descends ? minus(range.start, range.stop) : minus(range.stop, range.start);
    const std::optional<Expr> most = extreme(to_expr(affine_of(length), span_), around, true);
    if (most && is_known(*most)) return {*most, true};
    for (const Access& access : effects_of(body, draft_.module).accesses) {
      for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
        if (mentions(access.subscripts[axis], range.index) &&
            is_known(draft_.variable(access.container)))
          return {extent_of(draft_.variable(access.container), static_cast<int>(axis)), false};
      }
    }
    throw Unsuitable{};
  }

  /// Whether the host can evaluate it before the kernel.
  bool is_known(const Expr& expr) const {
    return effects_.leaves_alone(expr) && !contains(expr, [&](const Expr& part) {
             const auto* variable = part.as<Variable>();
             return variable != nullptr && !mentions({&loop_, 1}, variable->symbol);
           });
  }

  Expr steps_in(const Block& body, const Expr& points, std::vector<const For*> around) const {
    Expr steps = integer(0, span_);
    for (const Stmt& stmt : body) {
      Expr trips = integer(stmt.as<While>() != nullptr ? 16 : 1, span_);
      const auto* loop = stmt.as<For>();
      if (loop != nullptr) {
        const auto [most, is_bound] =
            longest({loop->index, loop->start, loop->stop, loop->step}, loop->body, around);
        // As the rows of a sparse matrix do, the points may divide an array between them.
        trips = is_bound ? most : quotient(most, larger(points, integer(1, span_)));
        around.push_back(loop);
      }
      for (const Block* nested : blocks_of(stmt)) {
        const Expr inner = steps_in(*nested, points, around);
        steps = plus(steps, stmt.as<If>() != nullptr ? inner : times(trips, plus(inner, 1)));
      }
      if (loop != nullptr) around.pop_back();
    }
    return steps;
  }

  void measure(const Nest& nest) {
    Expr points = integer(1, span_);
    std::vector<For> loops;
    for (const Range& range : nest.ranges) {
      points = times(points, longest(range, nest.body, around_).first);
      loops.push_back({range.index, range.start, range.stop, range.step, {}});
    }
    std::vector<const For*> around = around_;
    for (const For& loop : loops) around.push_back(&loop);
    steps_ = plus(steps_, steps_in(nest.body, points, around));
    ++nests_;
    if (std::ranges::none_of(points_, [&](const Expr& other) { return same(other, points); }))
      points_.push_back(points);
  }

  const Stmt& loop_;
  Span span_;
  const Effects effects_;
  const SymbolSet& scalars_;
  const Width& width_;
  const Draft& draft_;
  Expr crew_;
  Block before_;          // The host's allocations.
  Substitution numbers_;  // The variables that stand for arrays of one element.
  Pending pending_;
  std::vector<const For*> around_;
  std::vector<Expr> points_;
  Expr steps_ = integer(0, span_);
  int nests_ = 0;
};

}  // namespace

std::optional<Alternative> as_one_kernel(const Stmt& loop, const SymbolSet& scalars,
                                         const Width& width, const Assumptions& assumed,
                                         const Draft& draft) {
  try {
    return CrewScheduler(cloned(loop, draft.module), scalars, width, draft).run(assumed);
  } catch (const Unsuitable&) {
    return std::nullopt;
  }
}

}  // namespace pk2cpp::ir::schedule
