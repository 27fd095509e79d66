#include "ir/schedule/fission.hpp"

#include <algorithm>

#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// Makes a sum that grows under a condition grow in every step, by a term that changes no number
/// if the condition fails: not even the sign of a zero.
void add_unconditionally(Block& body, SymbolId sum, const Draft& draft) {
  const Symbol symbol = draft.module[sum];
  const auto adds = [&](const Stmt& stmt) {
    return stmt.as<Assign>() != nullptr && stmt.as<Assign>()->target.is(sum);
  };
  if (!symbol.type.is(TypeKind::Number) ||
      !(is_float(symbol.type.scalar()) || symbol.type.is(Scalar::Int64)) ||
      !only_adds_to(body, sum) || std::ranges::any_of(body, adds)) {
    return;
  }
  const Span span = body[0].span;
  const SymbolId id = draft.module.add_temporary(symbol.name + "_term", symbol.type, span);
  const Expr term = draft.variable(id);
  rewrite_statements(body, [&](Stmt& stmt) {
    if (!adds(stmt)) return;
    const Expr value = stmt.as<Assign>()->value;
    const Expr& added = value[value[0].is(sum) ? 1 : 0];
    stmt.node = Assign{term, value.is(BinaryOp::Add) ? added : unary(UnaryOp::Negate, added)};
  });
  const Expr nothing =
      is_float(symbol.type.scalar()) ? constant(-0.0, symbol.type, span) : zero(symbol.type, span);
  body.insert(body.begin(), {Declare{id, nothing}, span});
  const Expr total = draft.variable(sum);
  body.push_back({Assign{total, binary(BinaryOp::Add, total, term)}, span});
}

class Splitter {
 public:
  Splitter(const Stmt& loop, const Draft& draft)
      : body_(loop.as<For>()->body), index_(loop.as<For>()->index), draft_(draft) {
    const Effects effects = draft.effects(loop);
    for (const SymbolId id : effects.assigned) {
      if (effects.declared.contains(id)) continue;
      waiting_.insert(id);
      add_unconditionally(body_, id, draft);
    }
    const bool ascends = integer_value(loop.as<For>()->step) > 0;
    const Distance next =
        ascends ? Distance::later(index_, index_) : Distance::earlier(index_, index_);
    for (const Conflict& conflict :
         Assumptions(draft.module, Aliasing::Excluded).conflicts(effects, effects, {next})) {
      if (conflict.second.kind == Access::Kind::Read) waiting_.insert(conflict.second.container);
    }
    SymbolSet stored;
    for (const Stmt& stmt : body_) {
      const SymbolSet own = stored_views({&stmt, 1});
      if (!blocks_of(stmt).empty()) stored.insert(own.begin(), own.end());
      for (const Access& access : draft.effects(stmt).accesses) {
        if (access.kind == Access::Kind::Read && stored.contains(access.container))
          waiting_.insert(access.container);
      }
      stored.insert(own.begin(), own.end());
    }
  }

  Fission run() {
    for (std::size_t known = 0; std::exchange(known, waiting_.size() + 1) != waiting_.size() + 1;) {
      for (const Stmt& stmt : body_) {
        if (!must_wait(stmt)) continue;
        waiting_.merge(assigned_in({&stmt, 1}, draft_.module));
        if (const auto* declare = stmt.as<Declare>()) waiting_.insert(declare->symbol);
      }
    }
    changing_ = assigned_in(body_, draft_.module);
    for (Stmt& stmt : body_) {
      if (must_wait(stmt)) {
        take_early_parts(stmt);
        parts_.late.push_back(std::move(stmt));
        continue;
      }
      if (const auto* declare = stmt.as<Declare>()) early_variables_.insert(declare->symbol);
      parts_.early.push_back(std::move(stmt));
    }
    return std::move(parts_);
  }

 private:
  bool must_wait(const Stmt& stmt) const {
    const auto* declare = stmt.as<Declare>();
    return mentions({&stmt, 1}, waiting_) || !stored_views({&stmt, 1}).empty() ||
           (declare != nullptr && (waiting_.contains(declare->symbol) ||
                                   !draft_.module[declare->symbol].type.is(TypeKind::Number)));
  }

  Expr hand_over(const Expr& value) {
    const bool is_steady = !mentions(value, changing_);
    if (is_steady && value.as<Variable>() != nullptr) return value;
    for (const Stmt& stmt : parts_.early) {
      const auto* declare = stmt.as<Declare>();
      if (is_steady && declare != nullptr && declare->value && same(*declare->value, value) &&
          !changing_.contains(declare->symbol)) {
        return draft_.variable(declare->symbol);
      }
    }
    return Builder(draft_.module, &parts_.early).temporary("term", value);
  }

  /// `is_sure` says whether the expression is evaluated in every step.
  Expr with_early_parts(const Expr& expr, bool is_sure) {
    const bool is_worth_it = mentions(expr, early_variables_) || expr.effect() == Effect::Reads;
    if (is_worth_it && expr.type().is(TypeKind::Number) && !mentions(expr, waiting_) &&
        expr.effect() != Effect::Writes && (is_sure || expr.as<Variable>() != nullptr)) {
      return hand_over(expr);
    }
    return with_early_operands(expr, is_sure);
  }

  Expr with_early_operands(const Expr& expr, bool is_sure) {
    const bool starts_with_place = expr.as<Atomic>() != nullptr || is_part(expr);
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) {
      operands.push_back(
          operands.empty() && starts_with_place
              ? with_early_operands(operand, is_sure)
              : with_early_parts(operand, is_sure && (operands.empty() || !is_lazy(expr))));
    }
    return expr.with_operands(std::move(operands));
  }

  void take_early_parts(Stmt& stmt, bool is_sure = true) {
    const auto* assign = stmt.as<Assign>();
    for (Expr* expr : expressions_of(stmt)) {
      *expr = assign != nullptr && expr == &assign->target ? with_early_operands(*expr, is_sure)
                                                           : with_early_parts(*expr, is_sure);
      is_sure = is_sure && stmt.as<If>() == nullptr;
    }
    for (Block* nested : blocks_of(stmt)) {
      for (Stmt& inner : *nested) take_early_parts(inner, false);
    }
  }

  Block body_;
  SymbolId index_;
  const Draft& draft_;
  SymbolSet waiting_;  // The variables and views that hold a result of an earlier step.
  SymbolSet changing_;
  SymbolSet early_variables_;
  Fission parts_;
};

}  // namespace

bool has_conditional_load(const Block& block) {
  int loads = 0;
  walk_expressions(block, [&](const Expr& part) { loads += is_view_element(part) ? 1 : 0; });
  for (const Stmt& stmt : block) {
    const std::vector<const Expr*> parts = expressions_of(stmt);
    for (const Expr* root : std::span(parts).first(stmt.as<If>() != nullptr ? 1 : parts.size()))
      walk_eager(*root, [&](const Expr& part) { loads -= is_view_element(part) ? 1 : 0; });
  }
  return loads > 0;
}

std::pair<Block, Block> set_loads_apart(Block block, const Draft& draft) {
  SymbolSet needed;
  const auto need = [&](const Expr& part) {
    if (const auto* variable = part.as<Variable>()) needed.insert(variable->symbol);
  };
  walk_expressions(block, [&](const Expr& part) {
    if (is_view_element(part)) walk(part, need);
  });
  const auto is_needed = [&](const Stmt& stmt) {
    return stmt.as<Declare>() != nullptr && needed.contains(stmt.as<Declare>()->symbol);
  };
  for (std::size_t at = block.size(); at-- > 0;) {
    if (is_needed(block[at])) walk_expressions({&block[at], 1}, need);
  }
  const SymbolSet assigned = assigned_in(block, draft.module);
  if (std::ranges::any_of(assigned, [&](SymbolId id) { return needed.contains(id); }))
    return {block, {}};
  Block loads;
  Block rest;
  const Replacement load_first = [&](const Expr& part) -> std::optional<Expr> {
    if (!is_view_element(part) || !part.type().is(TypeKind::Number)) return std::nullopt;
    return Builder(draft.module, &loads)
        .temporary(draft.module[part[0].as<Variable>()->symbol].name + "_loaded", part);
  };
  for (Stmt& stmt : block) {
    if (!is_needed(stmt)) rewrite_expressions({&stmt, 1}, load_first, Direction::TopDown);
    (is_needed(stmt) ? loads : rest).push_back(std::move(stmt));
  }
  return {std::move(loads), std::move(rest)};
}

std::optional<Fission> split_steps(const Stmt& loop, const Draft& draft) {
  if (loop.as<For>() == nullptr || !is_innermost(*loop.as<For>())) return std::nullopt;
  const Effects effects = effects_of(loop.as<For>()->body, draft.module);
  if (effects.opaque || effects.jumps || !integer_value(loop.as<For>()->step)) return std::nullopt;
  return Splitter(loop, draft).run();
}

}  // namespace pk2cpp::ir::schedule
