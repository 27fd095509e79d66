#include "ir/schedule/dataflow/one_kernel.hpp"

#include <algorithm>
#include <utility>

#include "ir/access_path.hpp"
#include "ir/analysis/uniformity.hpp"
#include "ir/builder.hpp"
#include "ir/rewriter.hpp"
#include "ir/schedule/dataflow/barriers.hpp"
#include "ir/schedule/dataflow/buffers.hpp"
#include "ir/schedule/dataflow/crew_sizes.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/read_ahead.hpp"
#include "ir/schedule/updates.hpp"
#include "ir/transforms/folding.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr std::size_t most_results_of_crew = 8;  // As in pk::Crew.
constexpr Integer fewest_steps_for_group = 16;
constexpr int most_operations_in_batch = 16;

/// Thrown where a statement does not suit the crew.
struct Unsuitable {};

/// The threads that run the statements at hand: the whole crew, or one group of it.
struct Members {
  Expr crew;
  bool is_group = false;
  SymbolSet atomic = {};    // The views that other groups update too.
  SymbolSet partials = {};  // The group's results, which its leader holds.
  Pending pending = {};
};

/// Every thread follows the control flow and has its own copy of each number. They share the wide
/// loops, and leave other stores to one of them.
class CrewScheduler {
 public:
  CrewScheduler(const Stmt& loop, const SymbolSet& scalars, const WideLoops& wide,
                const Draft& draft)
      : loop_(loop),
        span_(loop.span),
        effects_(draft.effects(loop)),
        scalars_(scalars),
        wide_(wide),
        draft_(draft),
        members_{draft.variable(draft.module.add_temporary("crew", TeamType{}, span_))},
        changing_(effects_.assigned),
        sizes_(loop, draft) {}

  Alternative run(const Assumptions& assumed) {
    Block loop = {loop_};
    if (effects_.jumps || has_unknown_effects(loop)) throw Unsuitable{};
    Block body;
    Block stores;
    Block fetches;
    for (const SymbolId id : effects_.assigned) {
      if (!effects_.declared.contains(id))
        substitute(loop, id, copy_variable(id, body, stores, fetches));
    }
    for (const SymbolId id : scalars_) {
      if (effects_.touches(id)) copy_scalar(id, body, stores);
    }
    append(body, convert(std::move(loop), assumed));
    if (sizes_.is_empty()) throw Unsuitable{};
    if (!stores.empty()) append(body, {barrier(), by_leader(std::move(stores))});

    before_.push_back(run_by(Schedule::OneKernel, Level::Launch,
                             {draft_.space, sizes_.most_threads(), sizes_.mean_operations()},
                             {members_.crew.as<Variable>()->symbol}, std::move(body), span_, {},
                             draft_.label({&loop_, 1})));
    append(before_, std::move(fetches));
    draft_.remark(
        span_,
        "ran this loop as one kernel, with barriers in place of launches, if its arrays are small");
    return {intrinsic(Builtin::SuitsOneKernel, bool_type(), span_,
                      {draft_.space, sizes_.most_threads(), sizes_.mean_steps()}),
            std::move(before_)};
  }

 private:
  bool has_unknown_effects(Block block) const {
    rewrite_blocks(block, [&](Block& nested) {
      std::erase_if(nested, [&](const Stmt& stmt) { return rebinds(stmt, draft_.module); });
    });
    return effects_of(block, draft_.module).opaque.has_value();
  }

  // ---- Variables ----

  /// For one of the host's, which gets the final value of a number back.
  Expr copy_variable(SymbolId id, Block& body, Block& stores, Block& fetches) {
    const Symbol symbol = draft_.module[id];
    Expr own = draft_.variable(*changing_.insert(draft_.module.add(symbol)).first);
    body.push_back({Declare{own.as<Variable>()->symbol, draft_.variable(id)}, span_});
    if (symbol.type.is(TypeKind::View)) return own;
    if (!symbol.type.is(TypeKind::Number)) throw Unsuitable{};
    const Expr array = new_array(symbol.name + "_final", symbol.type.scalar(), {integer(1, span_)},
                                 before_, draft_);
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
    changing_.insert(own.as<Variable>()->symbol);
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
    members_.pending = {};
    return {Evaluate{intrinsic(Builtin::CrewBarrier, {}, span_, {members_.crew})}, span_};
  }

  Stmt by_leader(Block body) const {
    const Span span = body[0].span;
    return only_if(intrinsic(Builtin::LeadsCrew, bool_type(), span, {members_.crew}),
                   std::move(body), span);
  }

  /// Notes the accesses of `work`, after a barrier if it must wait for earlier ones.
  void wait_for(const Block& work, Runner runner, const Assumptions& assumed, Block& block) {
    Effects effects = effects_of(work, draft_.module);
    if (members_.pending.holds_up(effects, runner, changing_, assumed, draft_.module))
      block.push_back(barrier());
    members_.pending.add(std::move(effects), runner);
  }

  void wait_for_all(Block& block) {
    if (!members_.pending.is_empty()) block.push_back(barrier());
  }

  // ---- Statements ----

  Block convert(Block block, const Assumptions& assumed) {
    Block result;
    for (Stmt& stmt : block) {
      if (declares_array(stmt)) {
        append(result, allocate(stmt, assumed));
      } else if (stmt.as<For>() != nullptr && wide_.is_wide(stmt, assumed)) {
        share(stmt, assumed, result);
      } else if (wide_.holds_wide_loop(stmt, assumed) ||
                 (stmt.as<If>() != nullptr && !is_alone(stmt))) {
        follow(std::move(stmt), assumed, result);
      } else {
        run_alone(std::move(stmt), assumed, result);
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
      changing_.insert(number);
      return {{Declare{number, zero(symbol.type.element(), stmt.span)}, stmt.span}};
    }
    const auto measures_it = [&](const Expr& part) {
      return (part.is(Builtin::Extent) || part.is(Builtin::Size)) && part[0].is(id);
    };
    if (members_.is_group || contains({&loop_, 1}, measures_it) ||
        !enlarge_array(stmt, around_, effects_))
      throw Unsuitable{};
    Block nested = {only_if(boolean(true, stmt.span), {stmt}, stmt.span)};
    append(before_, hoist_arrays(nested, {}, draft_));
    return convert(std::move(nested[0].as<If>()->branches[0].body), assumed);
  }

  /// With its updates plain, and its arrays of one element as numbers.
  Block for_one_thread(Stmt stmt) const {
    Block block = {std::move(stmt)};
    make_updates_plain(block, members_.atomic);
    scalars_to_variables(block, draft_);
    if (has_statement(block, declares_array)) throw Unsuitable{};
    return with_numbers(std::move(block));
  }

  Runner runner_of(const Block& work) const {
    return !stored_views(work).empty() || mentions(work, members_.partials) ? Runner::Leader
                                                                            : Runner::All;
  }

  /// Whether it can be left to the leader, or else be repeated by all.
  bool is_alone(const Stmt& stmt) const {
    const Block block = for_one_thread(stmt);
    Effects effects = effects_of(block, draft_.module);
    effects.declared.insert(members_.partials.begin(), members_.partials.end());
    return !effects.jumps && (runner_of(block) == Runner::All ||
                              std::ranges::includes(effects.declared, effects.assigned));
  }

  void run_alone(Stmt stmt, const Assumptions& assumed, Block& block) {
    if (stmt.as<Break>() != nullptr || stmt.as<Continue>() != nullptr) {
      wait_for_all(block);
      return block.push_back(std::move(stmt));
    }
    if (!is_alone(stmt)) throw Unsuitable{};
    Block work = for_one_thread(std::move(stmt));
    const Runner runner = runner_of(work);
    wait_for(work, runner, assumed, block);
    if (!members_.is_group) sizes_.add_alone(work, around_);
    if (runner == Runner::All) return append(block, std::move(work));
    read_ahead(work);
    block.push_back(by_leader(std::move(work)));
  }

  void follow(Stmt stmt, const Assumptions& assumed, Block& block) {
    Block header;
    for (Expr* expr : expressions_of(stmt)) {
      append(header, with_numbers({{Evaluate{*expr}, stmt.span}}));
      *expr = header.back().as<Evaluate>()->value;
    }
    const bool repeats = stmt.as<If>() == nullptr;
    if (repeats) wait_for_all(block);
    wait_for(header, Runner::All, assumed, block);
    const Pending at_start = members_.pending;
    Pending at_end = members_.pending;
    if (const auto* loop = stmt.as<For>()) around_.push_back(loop);
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      members_.pending = at_start;
      nested = convert(std::move(nested), inside);
      if (repeats) wait_for_all(nested);
      at_end.add(members_.pending);
    });
    if (stmt.as<For>() != nullptr) around_.pop_back();
    members_.pending = std::move(at_end);
    block.push_back(std::move(stmt));
  }

  void read_ahead(Block& work) const {
    if (!members_.is_group && !around_.empty())
      read_next_step_ahead(work, *around_.back(), effects_, draft_);
  }

  // ---- Wide loops ----

  /// A nest, and those who take its points.
  struct Portions {
    Nest nest;
    Expr takers;
  };

  void share(const Stmt& stmt, const Assumptions& assumed, Block& block) {
    Reduction reduction =
        as_reduction(stmt, Partials::PerLane, assumed, draft_)
            .value_or(Reduction{*stmt.as<For>(), {}, {}, {}, {}, assumed.carried(stmt).updated});
    count_by_one(reduction.loop, draft_);
    reduction.colliding.insert(members_.atomic.begin(), members_.atomic.end());
    const auto is_number = [&](SymbolId view) { return numbers_.contains(view); };
    if (std::ranges::any_of(stored_views(reduction.loop.body), is_number) ||
        reduction.accumulators.size() > most_results_of_crew ||
        mentions({&stmt, 1}, members_.partials))
      throw Unsuitable{};
    const Stmt whole = with_numbers({{reduction.loop, stmt.span}})[0];
    // A thread that comes late would see other bounds.
    if (mentions(plus(whole.as<For>()->start, whole.as<For>()->stop), stored_views({&whole, 1})))
      throw Unsuitable{};

    wait_for({whole}, Runner::All, assumed, block);
    append(block, std::move(reduction.before));
    std::optional<Portions> by_groups = among_groups(whole, reduction, assumed);
    auto [nest, takers] = by_groups ? std::move(*by_groups) : among_threads(whole, reduction);
    Range points = nest.ranges[0];
    if (nest.ranges.size() > 1) {
      points = {draft_.new_index("point", stmt.span), integer(0, stmt.span), nest.size(),
                points.step};
      const Block indices = locate(nest, draft_.variable(points.index));
      nest.body.insert(nest.body.begin(), indices.begin(), indices.end());
      drop_unused(nest.body);
    }
    const Cost cost = draft_.cost(nest.body);
    const bool is_short_sum = !cost.loops && cost.operations <= most_operations_in_batch &&
                              stored_views(nest.body).empty();
    block.push_back(run_by(Schedule::Crew, Level::TeamThread, {takers, points.start, points.stop},
                           {points.index}, std::move(nest.body), stmt.span, nest.accumulators));
    if (is_short_sum) block.back().as<Parallel>()->operations = cost.operations;
    if (!nest.accumulators.empty()) members_.pending = {};
    for (Stmt& update : reduction.after) run_alone(std::move(update), assumed, block);
  }

  Nest nest_of(const Stmt& stmt, const Reduction& reduction) const {
    const For& loop = *stmt.as<For>();
    Nest nest{{{loop.index, loop.start, loop.stop, loop.step}},
              loop.body,
              reduction.accumulators,
              {},
              stmt.span};
    absorb_inner_loops(nest, draft_);
    return nest;
  }

  Portions among_threads(Stmt stmt, const Reduction& reduction) {
    Block& body = stmt.as<For>()->body;
    make_updates_plain(body, reduction.colliding);
    scalars_to_variables(body, draft_);
    if (has_statement(body, declares_array)) throw Unsuitable{};
    Nest nest = nest_of(stmt, reduction);
    if (!members_.is_group) {
      const std::optional<CrewSizes::Size> size = sizes_.of(nest, around_);
      if (!size) throw Unsuitable{};
      sizes_.add(nest, *size, integer(1, span_));
    }
    read_ahead(nest.body);
    return {std::move(nest), members_.crew};
  }

  /// For points that hold wide loops of their own: a group runs each as the crew runs the whole.
  std::optional<Portions> among_groups(const Stmt& stmt, const Reduction& reduction,
                                       Assumptions assumed) {
    if (members_.is_group) return std::nullopt;
    Nest nest = nest_of(stmt, reduction);
    for (const Range& range : nest.ranges)
      assumed = assumed.inside({range.index, range.start, range.stop, range.step, {}});
    const std::optional<CrewSizes::Size> size = sizes_.of(nest, around_);
    const auto has_more = [&](const Stmt& one) { return wide_.holds_wide_loop(one, assumed); };
    if (!size || std::ranges::none_of(nest.body, has_more) ||
        integer_value(size->steps).value_or(fewest_steps_for_group) < fewest_steps_for_group)
      return std::nullopt;

    const Expr chosen =
        intrinsic(Builtin::GroupWidth, int_type(), span_, {draft_.space, size->steps});
    const SymbolId width = draft_.new_index("width", span_);
    const std::vector<Expr> operands = {members_.crew, draft_.variable(width)};
    Members group{intrinsic(Builtin::CrewGroup, TeamType{}, span_, operands), true,
                  reduction.colliding};
    for (const Accumulator& partial : nest.accumulators) group.partials.insert(partial.symbol);
    Members all = std::exchange(members_, std::move(group));
    const std::size_t depth = around_.size();
    std::optional<Block> body;
    try {
      body = convert(nest.body, assumed);
    } catch (const Unsuitable&) {
      around_.resize(depth);
    }
    members_ = std::move(all);
    if (!body) return std::nullopt;
    sizes_.add(nest, *size, chosen);
    before_.push_back({Declare{width, chosen}, span_});
    nest.body = std::move(*body);
    return Portions{std::move(nest), intrinsic(Builtin::CrewGroups, TeamType{}, span_, operands)};
  }

  const Stmt& loop_;
  Span span_;
  const Effects effects_;
  const SymbolSet& scalars_;
  const WideLoops& wide_;
  const Draft& draft_;
  Members members_;
  Block before_;          // The host's allocations.
  Substitution numbers_;  // The variables that stand for arrays of one element.
  SymbolSet changing_;    // The variables that the kernel assigns.
  std::vector<const For*> around_;
  CrewSizes sizes_;
};

}  // namespace

std::optional<Alternative> as_one_kernel(const Stmt& loop, const SymbolSet& scalars,
                                         const WideLoops& wide, const Assumptions& assumed,
                                         const Draft& draft) {
  std::optional<Buffered> buffered = with_buffers(cloned(loop, draft.module), draft);
  if (!buffered) return std::nullopt;
  try {
    Alternative kernel = CrewScheduler(buffered->loop, scalars, wide, draft).run(assumed);
    append(buffered->before, std::move(kernel.body));
    append(buffered->before, std::move(buffered->after));
    return Alternative{kernel.guard, std::move(buffered->before)};
  } catch (const Unsuitable&) {
    return std::nullopt;
  }
}

}  // namespace pk2cpp::ir::schedule
