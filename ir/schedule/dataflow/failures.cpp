#include "ir/schedule/dataflow/failures.hpp"

#include <algorithm>

#include "ir/builder.hpp"
#include "ir/rewriter.hpp"
#include "ir/schedule/dataflow/locals.hpp"

namespace pk2cpp::ir::schedule {
namespace {

/// One of ours, which has the place of its Raise. The user's own may be what makes later
/// iterations safe.
bool is_host_check(const Stmt& stmt) {
  const auto* choice = stmt.as<If>();
  if (choice == nullptr || choice->branches.size() != 1 || !choice->otherwise.empty()) return false;
  const Block& body = choice->branches[0].body;
  return body.size() == 1 && body[0].span == stmt.span && body[0].as<Evaluate>() != nullptr &&
         body[0].as<Evaluate>()->value.is(Builtin::Raise);
}

/// With `note` in place of each raise, and what follows a check left out if that fails.
Block noting(std::span<const Stmt> statements, const Stmt& note) {
  const auto check = std::ranges::find_if(statements, is_host_check);
  Block block(statements.begin(), check);
  if (check == statements.end()) return block;
  block.push_back({If{{{check->as<If>()->branches[0].condition, {note}}},
                      noting({check + 1, statements.end()}, note)},
                   check->span});
  return block;
}

bool stores_only_locals(const Effects& effects, const Module& module) {
  return std::ranges::all_of(effects.accesses, [&](const Access& access) {
    const Symbol& symbol = module[access.container];
    const auto* view = symbol.type.as<ViewType>();
    return access.kind == Access::Kind::Read ||
           (view != nullptr && view->holding == ViewType::Holding::Dense && !symbol.memory);
  });
}

std::optional<Block> with_failures_deferred(const Stmt& stmt, const Assumptions& assumed,
                                            const Draft& draft) {
  const auto* loop = stmt.as<For>();
  if (loop == nullptr || integer_value(loop->step) != 1 || is_innermost(*loop)) return std::nullopt;
  const Block checks(loop->body.begin(),
                     std::find_if(loop->body.rbegin(), loop->body.rend(), is_host_check).base());
  const Effects early = effects_of(checks, draft.module);
  const auto is_store = [](const Access& access) { return access.kind != Access::Kind::Read; };
  if (checks.empty() || std::ranges::any_of(early.accesses, is_store)) return std::nullopt;

  const Span span = stmt.span;
  Block block;
  const Expr array = new_array("first_failure", Scalar::Int64, {integer(1, span)}, block, draft);
  const Expr first = element(array, {integer(0, span)});
  Stmt unchecked = stmt;
  unchecked.as<For>()->body =
      noting(loop->body,
             {Evaluate{atomic(AtomicOp::Min, first, {draft.variable(loop->index)}, span)}, span});
  if (!is_regular(unchecked, draft) || assumed.carried(unchecked).is_sequential() ||
      !stores_only_locals(draft.effects(unchecked), draft.module))
    return std::nullopt;

  Block again = {{Declare{loop->index, first}, span}};
  append(again, checks);
  append(block, {{Assign{first, loop->stop}, span},
                 std::move(unchecked),
                 only_if(binary(BinaryOp::Less, first, loop->stop),
                         cloned(std::move(again), draft.module), span)});
  draft.remark(span,
               "put this loop's exceptions off until its end, so that it can run in parallel");
  return block;
}

}  // namespace

void defer_failures(Block& block, const Assumptions& assumed, const Draft& draft) {
  for (Stmt& stmt : std::exchange(block, {})) {
    if (std::optional<Block> deferred = with_failures_deferred(stmt, assumed, draft)) {
      append(block, std::move(*deferred));
      continue;
    }
    for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
      defer_failures(nested, inside, draft);
    });
    block.push_back(std::move(stmt));
  }
}

}  // namespace pk2cpp::ir::schedule
