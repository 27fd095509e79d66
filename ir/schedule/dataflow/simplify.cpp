#include "ir/schedule/dataflow/simplify.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {
namespace {

constexpr int largest_expression = 400;

/// Moves a declaration with no value down to the assignment that first names its variable.
bool join_assignment(Block& block, std::size_t at) {
  const auto* declare = block[at].as<Declare>();
  if (declare->value && declare->value->as<Constant>() == nullptr) return false;
  const SymbolId id = declare->symbol;
  for (std::size_t i = at + 1; i < block.size(); ++i) {
    if (!mentions({&block[i], 1}, id)) continue;
    const auto* assign = block[i].as<Assign>();
    if (assign == nullptr || !assign->target.is(id) || mentions(assign->value, id)) return false;
    block[i].node = Declare{id, assign->value};
    return true;
  }
  return false;
}

/// Puts a variable's value in place of its uses, if that is the same there and no more work.
bool forward(Block& block, std::size_t at, const Draft& draft) {
  const auto [id, value] = *block[at].as<Declare>();
  if (!value || !value->type().is(TypeKind::Number) || node_count(*value) > largest_expression) {
    return false;
  }
  const Effects source = draft.effects(block[at]);
  if (source.opaque) return false;
  const bool is_cheap = value->operands().empty() || (value->as<Element>() != nullptr &&
                                                      node_count(*value) < largest_expression / 20);
  int uses = 0;
  bool is_stale = false;
  std::size_t end = at + 1;
  for (std::size_t i = at + 1; i < block.size(); ++i) {
    if (!mentions({&block[i], 1}, id)) continue;
    for (; end <= i; ++end) {
      const Stmt& stmt = block[end];
      const Effects effects = draft.effects(stmt);
      const bool overwrites = disturbs(effects, source, draft.module);
      // A simple statement evaluates all that it reads before it stores.
      const bool is_simple = blocks_of(stmt).empty() && !effects.opaque;
      if (end == i && (is_stale || effects.assigned.contains(id) || (overwrites && !is_simple) ||
                       (depth_of({&stmt, 1}) > 0 && !value->operands().empty()))) {
        return false;
      }
      is_stale = is_stale || overwrites;
    }
    walk_expressions({&block[i], 1},
                     [&, symbol = id](const Expr& part) { uses += part.is(symbol) ? 1 : 0; });
  }
  if (uses > 1 && !is_cheap) return false;
  substitute(std::span(block).subspan(at + 1), id, *value);
  return true;
}

/// `x[i] = max(x[i], y)` of integers gives the same in any order, as an update does.
void recognise_update(Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  if (assign == nullptr || !is_view_element(assign->target)) return;
  const Expr target = assign->target;
  const Expr value = assign->value;
  if (!(value.is(Builtin::Min) || value.is(Builtin::Max)) || value.operands().size() != 2 ||
      !value.type().is(TypeKind::Number) || !is_integer(value.type().scalar()) ||
      !same(value[0], target) || value.effect() == Effect::Writes) {
    return;
  }
  const AtomicOp op = value.is(Builtin::Min) ? AtomicOp::Min : AtomicOp::Max;
  stmt.node = Evaluate{atomic(op, target, {value[1]}, stmt.span)};
}

/// An axis of length 1 would hide what a nest is.
void drop_single_loops(Block& block, const Draft& draft) {
  for (Stmt& stmt : std::exchange(block, {})) {
    auto* loop = stmt.as<For>();
    if (loop == nullptr || integer_value(loop->start) != 0 || integer_value(loop->stop) != 1 ||
        !is_regular(stmt, draft)) {
      block.push_back(std::move(stmt));
      continue;
    }
    substitute(loop->body, loop->index, loop->start);
    append(block, std::move(loop->body));
  }
}

void simplify_own_statements(Block& block, const Draft& draft) {
  std::erase_if(block, [](const Stmt& stmt) { return stmt.as<Comment>() != nullptr; });
  drop_single_loops(block, draft);
  for (std::size_t at = 0; at < block.size();) {
    if (block[at].as<Declare>() != nullptr &&
        (join_assignment(block, at) || forward(block, at, draft))) {
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(at));
    } else {
      recognise_update(block[at++]);
    }
  }
}

}  // namespace

void simplify(Block& block, const Draft& draft) {
  rewrite_blocks(block, [&](Block& nested) { simplify_own_statements(nested, draft); });
}

}  // namespace pk2cpp::ir::schedule
