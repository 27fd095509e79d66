#include "ir/transforms/flat_launch.hpp"

#include <algorithm>

#include "ir/analysis/launches.hpp"
#include "ir/exits.hpp"
#include "ir/rewriter.hpp"
#include "ir/transforms/folding.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/slices.hpp"
#include "ir/transforms/unrolling.hpp"

namespace pk2cpp::ir {
namespace {

constexpr int largest_flattened = 10 * largest_inlined;

class Flattener {
 public:
  Flattener(const Parallel& launch, Span span, Module& module)
      : launch_(launch), span_(span), module_(module) {}

  FlatLaunch run(const Costs& costs) {
    Block body = cloned(launch_.body, module_);
    flat_.indices = launch_.indices;
    if (launch_.domain[0].type().is(TypeKind::TeamPolicy)) {
      flat_.indices = {new_integer("team")};
      flat_.rank = new_integer("rank");
      flat_.team_size = new_integer("team_size");
    }
    inline_calls(body, costs, module_);
    remove_returns(body, std::nullopt, module_);
    rewrite_expressions(body, [&](const Expr& part) { return team_query(part); });
    rewrite_statements(body, [&](Stmt& stmt) { make_sequential(stmt); });
    do {
      fold_slices(body, module_);
      fold_constants(body, module_);
    } while (split_aggregates(body, module_));
    rewrite_blocks(body, [&](Block& block) {
      std::erase_if(block, [&](const Stmt& stmt) { return takes_scratch(stmt); });
    });

    if (flat_.rank)
      body = {loop_over(*flat_.rank, integer(0, span_), variable(*flat_.team_size), body, span_)};
    for (std::size_t axis = flat_.indices.size(); axis-- > 0;) {
      const auto [start, stop] = bounds_of_policy(launch_.domain[0], axis);
      body = {loop_over(flat_.indices[axis], start, stop, std::move(body), span_)};
    }
    flat_.loops = std::move(body);
    return std::move(flat_);
  }

 private:
  SymbolId new_integer(const char* name) { return module_.add_temporary(name, int_type(), span_); }
  Expr variable(SymbolId id) const { return module_.variable(id, span_); }

  std::optional<Expr> team_query(const Expr& expr) const {
    if (expr.is(Builtin::LeagueRank)) return variable(flat_.indices[0]);
    if (expr.is(Builtin::LeagueSize)) return bounds_of_policy(launch_.domain[0], 0).second;
    if (expr.is(Builtin::TeamRank)) return variable(*flat_.rank);
    if (expr.is(Builtin::TeamSize)) return variable(*flat_.team_size);
    return std::nullopt;
  }

  void make_sequential(Stmt& stmt) {
    const Span span = stmt.span;
    if (stmt.as<If>() != nullptr || blocks_of(stmt).empty()) return;
    Block& own = *blocks_of(stmt)[0];
    if (stmt.as<For>() != nullptr || stmt.as<While>() != nullptr) {
      remove_continues(own, module_);
      if (breaks_out(own)) {
        const SymbolId goes_on = module_.add_temporary("goes_on", bool_type(), span);
        own = {only_if(variable(goes_on), std::move(own), span)};
      }
      return;
    }
    Block body = std::move(own);
    remove_returns(body, std::nullopt, module_);
    if (const auto* single = stmt.as<Single>()) {
      const Expr is_first = binary(BinaryOp::Equal, variable(*flat_.rank), integer(0, span));
      stmt = only_if(single->per_team ? is_first : boolean(true, span), std::move(body), span);
      return;
    }
    const Parallel nested = *stmt.as<Parallel>();
    const bool is_box = nested.level == Level::TeamThreadMD;
    for (std::size_t axis = nested.indices.size(); axis-- > 0;) {
      flat_.nested[nested.indices[axis]] = nested.level;
      body = {loop_over(nested.indices[axis], is_box ? integer(0, span) : nested.domain[1],
                        nested.domain[is_box ? axis + 1 : 2], std::move(body), span)};
    }
    // A result differs from run to run, so nothing may take it for its first value.
    for (const Accumulator& each : nested.accumulators)
      body.push_back({Assign{variable(each.result), variable(each.symbol)}, span});
    stmt = only_if(boolean(true, span), std::move(body), span);
  }

  bool takes_scratch(const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || !declare->value) return false;
    if (declare->value->is(Builtin::TeamScratch))
      return flat_.team_scratch.insert(declare->symbol).second;
    return declare->value->is(Builtin::ThreadScratch) &&
           flat_.thread_scratch.insert(declare->symbol).second;
  }

  const Parallel& launch_;
  Span span_;
  Module& module_;
  FlatLaunch flat_;
};

}  // namespace

std::optional<FlatLaunch> flatten_launch(const Function& launcher, Module& module) {
  const Stmt launch = *std::ranges::find_if(
      launcher.body, [](const Stmt& stmt) { return stmt.as<Parallel>() != nullptr; });
  const Costs costs(module, launcher.float_mode);
  if (costs.of(launch.as<Parallel>()->body).nodes > largest_flattened) return std::nullopt;
  return Flattener(*launch.as<Parallel>(), launch.span, module).run(costs);
}

}  // namespace pk2cpp::ir
