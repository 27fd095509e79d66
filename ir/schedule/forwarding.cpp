#include "ir/schedule/forwarding.hpp"

#include <algorithm>

#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// The statements at the start of `later` all through which `element` keeps its place and value.
std::span<Stmt> while_unchanged(std::span<Stmt> later, const Expr& element, const Draft& draft) {
  const auto changes_it = [&](const Stmt& stmt) {
    const Effects effects = draft.effects(stmt);
    return effects.opaque || effects.writes(element[0].as<Variable>()->symbol) ||
           !std::ranges::all_of(subscripts_of(element),
                                [&](const Expr& part) { return effects.leaves_alone(part); });
  };
  return {later.begin(), std::ranges::find_if(later, changes_it)};
}

void forward_in(Block& steps, const Draft& draft) {
  for (auto stmt = steps.begin(); stmt != steps.end(); ++stmt) {
    if (!is_store(*stmt) || stmt->as<Assign>()->indivisible) continue;
    const Expr element = stmt->as<Assign>()->target;
    const auto is_pure = [](const Expr& part) { return part.effect() == Effect::Pure; };
    if (!is_view_element(element) || !element.type().is(TypeKind::Number) ||
        !std::ranges::all_of(element.operands(), is_pure)) {
      continue;
    }
    const std::span<Stmt> later = while_unchanged({stmt + 1, steps.end()}, element, draft);
    if (!contains(later, [&](const Expr& part) { return same(part, element); })) continue;
    const SymbolId stored = draft.module.add_temporary(
        draft.module[element[0].as<Variable>()->symbol].name + "_new", element.type(), stmt->span);
    rewrite_expressions(later, [&](const Expr& part) {
      return same(part, element) ? std::optional(draft.variable(stored)) : std::nullopt;
    });
    const Expr value = std::exchange(stmt->as<Assign>()->value, draft.variable(stored));
    stmt = steps.insert(stmt, {Declare{stored, value}, stmt->span}) + 1;
  }
}

/// Whether the difference of some subscript of two elements of one view passes the test.
bool any_difference(const Expr& a, const Expr& b, bool (*test)(const Affine<Expr>&)) {
  for (std::size_t at = 1; at < a.operands().size(); ++at) {
    if (test(affine_of(a[at]) - affine_of(b[at]))) return true;
  }
  return false;
}

/// Whether the load gives the same before the statement as after it.
bool may_pass(const Expr& load, const Stmt& stmt, const Draft& draft) {
  const Effects effects = draft.effects(stmt);
  const auto may_change_it = [&](const Access& access) {
    return load[0].is(access.container) && access.kind != Access::Kind::Read &&
           !are_distinct(load, element(load[0], access.subscripts));
  };
  return blocks_of(stmt).empty() && !effects.opaque && !effects.jumps &&
         std::ranges::none_of(effects.accesses, may_change_it) &&
         std::ranges::all_of(load.operands(), [&](const Expr& part) {
           return part.type().is(TypeKind::View)
                      ? !mentions(part, effects.declared) && !mentions(part, effects.assigned)
                      : effects.leaves_alone(part);
         });
}

void load_early_in(Block& block, const SymbolSet& stored, const Draft& draft) {
  constexpr int most_loads = 16;  // Each takes registers.
  int moved = 0;
  for (std::size_t at = 0; at < block.size() && moved < most_loads; ++at) {
    const auto* assign = block[at].as<Assign>();
    if (assign == nullptr || assign->indivisible || assign->value.effect() == Effect::Writes)
      continue;
    std::vector<Expr> loads;
    walk_eager(assign->value, [&](const Expr& part) {
      if (is_view_element(part) && part.type().is(TypeKind::Number) && mentions(part[0], stored) &&
          part[0].as<Variable>() != nullptr)
        loads.push_back(part);
    });
    for (const Expr& load : loads) {
      std::size_t before = at;
      for (std::size_t next = at; next > 0 && may_pass(load, block[next - 1], draft); --next) {
        if (!stored_views({&block[next - 1], 1}).empty()) before = next - 1;
      }
      Expr& value = block[at].as<Assign>()->value;
      const auto is_it = [&](const Expr& part) { return same(part, load); };
      if (before == at || !contains(value, is_it)) continue;
      const SymbolId old = draft.module.add_temporary(
          draft.module[load[0].as<Variable>()->symbol].name + "_old", load.type(), load.span());
      value = rewritten(value, [&](const Expr& part) {
        return is_it(part) ? std::optional(draft.variable(old)) : std::nullopt;
      });
      block.insert(block.begin() + static_cast<std::ptrdiff_t>(before),
                   {Declare{old, load}, load.span()});
      ++at;
      ++moved;
    }
  }
}

}  // namespace

bool are_distinct(const Expr& a, const Expr& b) {
  return any_difference(a, b,
                        [](const auto& gap) { return gap.terms.empty() && gap.constant != 0; });
}

bool coincide(const Expr& a, const Expr& b) {
  return !any_difference(a, b,
                         [](const auto& gap) { return !gap.terms.empty() || gap.constant != 0; });
}

void load_before_stores(Block& body, const Draft& draft) {
  const SymbolSet stored = stored_views(body);
  rewrite_blocks(body, [&](Block& block) { load_early_in(block, stored, draft); });
}

void forward_stores(Block& body, const Draft& draft) {
  rewrite_statements(body, [&](Stmt& stmt) {
    if (auto* loop = stmt.as<For>(); loop != nullptr && is_innermost(*loop))
      forward_in(loop->body, draft);
  });
}

}  // namespace pk2cpp::ir::schedule
