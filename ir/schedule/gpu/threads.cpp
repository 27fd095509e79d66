#include "ir/schedule/gpu/threads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/schedule/edges.hpp"
#include "ir/schedule/forwarding.hpp"
#include "ir/schedule/gpu/batches.hpp"
#include "ir/schedule/gpu/sines.hpp"
#include "ir/schedule/gpu/warps.hpp"
#include "ir/schedule/products.hpp"
#include "ir/schedule/registers.hpp"
#include "ir/schedule/scatters.hpp"
#include "ir/transforms/normal_form.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer large_team = 512;  // As in pk::large_teams.
constexpr int largest_batch = 8;
constexpr Integer largest_team_copy = 40 << 10;

/// A compiler cannot otherwise start a load before a store, or keep its value across one.
void mark_read_only(Block& block, const SymbolSet& inputs) {
  rewrite_expressions(block, [&](const Expr& part) -> std::optional<Expr> {
    const std::optional<SymbolId> view =
        is_view_element(part) ? AccessPath(part).direct_view() : std::nullopt;
    if (!view || !inputs.contains(*view) || !part.type().is(TypeKind::Number)) return std::nullopt;
    return intrinsic(Builtin::ReadOnly, part.type(), part.span(), part.operands());
  });
}

SymbolSet inputs_of(const Nest& nest, const Draft& draft) {
  SymbolSet inputs;
  const SymbolSet stored = stored_views(nest.body);
  if (!nest.independent || stored.empty()) return inputs;
  for (const Access& access : effects_of(nest.body, draft.module).accesses) {
    if (!access.subscripts.empty() && !stored.contains(access.container))
      inputs.insert(access.container);
  }
  return inputs;
}

/// A thread's iterations from `first`, a team apart. Their loads come before their updates.
Block batch_of(const Nest& nest, const Block& body, const Expr& first, const Expr& count, int batch,
               const Draft& draft) {
  const Span span = nest.span;
  const SymbolId position = draft.new_index("position", span);
  Block whole = locate(nest, draft.variable(position));
  append(whole, body);
  const Stmt loop{For{position, first, smaller(plus(first, batch * large_team), count),
                      integer(large_team, span), whole},
                  span};
  std::optional<Fission> parts = split_steps(loop, draft);
  if (batch == 1 || !parts || parts->early.empty()) return {loop};
  return as_batch(*loop.as<For>(), std::move(*parts), first, batch, draft);
}

std::optional<Alternative> with_team_copies(Nest nest, const Draft& draft) {
  const Scatters scatters(nest, draft);
  if (scatters.views().empty() || !nest.accumulators.empty() ||
      needs_console(nest.body, draft.module))
    return std::nullopt;
  const Span span = nest.span;
  const auto number = [&](Integer value) { return integer(value, span); };
  const int batch = std::clamp(2 * largest_batch / draft.cost(nest.body).loads, 1, largest_batch);
  const auto teams_for = [&](const Expr& count) {
    return smaller(intrinsic(Builtin::ResidentTeams, int_type(), span, {draft.space}),
                   plus(quotient(count, number(large_team * batch)), 1));
  };
  // A copy pays for clearing and merging it only if it gets more updates than it has elements.
  const Expr pays = binary(
      BinaryOp::And, binary(BinaryOp::LessEqual, scatters.bytes(), number(largest_team_copy)),
      binary(BinaryOp::LessEqual,
             times(times(number(2), scatters.elements()), teams_for(nest.size())),
             times(nest.size(), scatters.updates())));
  Block block = hold_bounds(nest, draft);
  Builder out(draft.module, &block);
  const Expr count = out.temporary("count", nest.size());
  const Expr teams = out.temporary("teams", teams_for(count));
  const SymbolId member = draft.module.add_temporary("team", TeamType{}, span);
  const Expr team = draft.variable(member);
  const auto allocate = [&](const Type& type, std::vector<Expr> extents) {
    extents.insert(extents.begin(), team);
    return intrinsic(Builtin::TeamArray, type, span, std::move(extents));
  };
  const auto for_each = [&](const std::vector<SymbolId>& indices, std::vector<Expr> extents,
                            const Stmt& stmt) {
    if (indices.size() == 1) extents.insert(extents.begin(), number(0));
    extents.insert(extents.begin(), team);
    return run_by(Schedule::AsWritten,
                  indices.size() == 1 ? Level::TeamThread : Level::TeamThreadMD, extents, indices,
                  {stmt}, span);
  };
  Scatters::Copies copies = scatters.in_copies(nest.body, allocate, for_each);
  const SymbolId thread = draft.new_index("thread", span);
  const SymbolId first = draft.new_index("first", span);
  const Expr start = plus(
      times(intrinsic(Builtin::LeagueRank, int_type(), span, {team}), number(large_team * batch)),
      draft.variable(thread));
  const Stmt batches{For{first, start, count, times(teams, number(large_team * batch)),
                         batch_of(nest, copies.body, draft.variable(first), count, batch, draft)},
                     span};
  const Stmt barrier{Evaluate{intrinsic(Builtin::TeamBarrier, {}, span, {team})}, span};
  Block body = std::move(copies.start);
  append(body, {barrier, for_each({thread}, {number(large_team)}, batches), barrier});
  append(body, std::move(copies.merge));
  constexpr Integer padding = 16;  // Of each array.
  const Expr policy = intrinsic(
      Builtin::MakeLargeTeams, TeamPolicyType{}, span,
      {draft.space, teams, plus(scatters.bytes(), padding * std::ssize(scatters.views()))});
  out.emit(run_by(Schedule::Teams, Level::Launch, {policy}, {member}, std::move(body), span, {},
                  nest.label));
  draft.remark(span,
               fmt::format("gathered each team's updates of {} in scratch memory, if they fit",
                           draft.quoted(scatters.views())));
  return Alternative{pays, std::move(block)};
}

/// With a short side, one factor stays in the cache, and most of a tile would be empty.
bool fills_tiles(const Product& product) {
  constexpr Integer shortest_side = 33;
  const auto is_long = [&](const Range& side) {
    return trip_count({side.index, side.start, side.stop, side.step, {}}).value_or(shortest_side) >=
           shortest_side;
  };
  return is_long(product.rows) && is_long(product.columns);
}

/// A thread that stores a whole short row writes a part of each sector at a time.
bool absorb_short_loops(Nest& nest, const Draft& draft) {
  constexpr Integer fewest_points = 8;
  Nest wider = nest;
  wider.body = std::exchange(wider.rolled_body, {});
  if (!absorb_inner_loops(wider, draft) ||
      order_by_memory(wider, draft).fastest < nest.ranges.size())
    return false;
  Integer points = 1;
  for (const Range& range : std::span(wider.ranges).subspan(nest.ranges.size()))
    points *= trip_count({range.index, range.start, range.stop, range.step, {}}).value_or(0);
  if (points < fewest_points || own_views(wider, draft).empty()) return false;
  normalise(wider.body, draft.float_mode, nullptr, draft.module);
  nest = std::move(wider);
  return true;
}

Block thread_for_each(const Nest& nest, const Order& order, const Draft& draft) {
  const Span span = nest.span;
  std::vector<Expr> starts;
  std::vector<Expr> stops;
  std::vector<SymbolId> indices;
  for (const Range& range : nest.ranges) {
    starts.push_back(range.start);
    stops.push_back(range.stop);
    indices.push_back(range.index);
  }
  const bool is_whole_policy =
      std::ranges::all_of(starts, [](const Expr& start) { return start.is(Builtin::PolicyStart); });
  const Expr domain = is_whole_policy
                          ? draft.space
                          : intrinsic(Builtin::MakeDomain, RangePolicyType{}, span,
                                      {draft.space, tuple_of(starts, span), tuple_of(stops, span)});
  Stmt launch = run_by(Schedule::Walk, Level::Launch,
                       {domain, integer(order.fastest, span), integer(order.across, span)},
                       std::move(indices), nest.body, span, nest.accumulators, nest.label);
  const Cost cost = draft.cost(nest.body);
  const auto is_array = [&](const Accumulator& each) {
    return draft.module[each.symbol].type.is(TypeKind::FixedList);
  };
  if (!cost.loops && nest.commutes() && std::ranges::none_of(nest.accumulators, is_array))
    launch.as<Parallel>()->operations = std::max(cost.operations, 1);
  return {std::move(launch)};
}

}  // namespace

Threads give_to_threads(Nest nest, const Draft& draft) {
  const bool has_absorbed = absorb_short_loops(nest, draft) || absorb_inner_loops(nest, draft);
  if (nest.independent) forward_stores(nest.body, draft);
  const bool saves_stores = nest.independent && keep_in_registers(nest, draft);
  if (const std::optional<Product> product = find_product(nest, draft);
      product && fills_tiles(*product)) {
    Block block = hold_bounds(nest, draft);
    block.push_back(tile(*find_product(nest, draft), nest.label, nest.span, draft));
    return {{{std::nullopt, std::move(block)}}, false};
  }
  const Order order = order_by_memory(nest, draft);
  Nest ordered = nest;
  ordered.body = cloned(nest.body, draft.module);  // So that the ranges of its values stay apart.
  put_in_order(ordered, order, draft);
  // A tile's loads share their sectors only if none waits for a store.
  Threads threads{{}, !has_absorbed && !saves_stores && order.across == order.fastest};
  std::optional<Alternative> special = with_team_copies(ordered, draft);
  if (!special) special = share_loops_in_warps(std::move(ordered), draft);
  if (special) threads.alternatives.push_back(std::move(*special));
  if (!special) draft.remark(nest.span, "ran a thread for each " + draft.quoted(nest.indices()));
  if (nest.independent) {
    const int nodes = draft.cost(nest.body).nodes;
    batch_gathers(nest.body, draft);
    branch_to_interior(nest, draft);
    threads.ends_plainly = threads.ends_plainly && draft.cost(nest.body).nodes == nodes;
    load_before_stores(nest.body, draft);
  }
  threads.alternatives.push_back({std::nullopt, thread_for_each(nest, order, draft)});
  for (Alternative& alternative : threads.alternatives) {
    if (nest.independent) pair_sines(alternative.body, draft);
    mark_read_only(alternative.body, inputs_of(nest, draft));
  }
  return threads;
}

}  // namespace pk2cpp::ir::schedule
