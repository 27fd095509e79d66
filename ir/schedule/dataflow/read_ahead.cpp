#include "ir/schedule/dataflow/read_ahead.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {

void read_next_step_ahead(Block& work, const For& steps, const Effects& whole, const Draft& draft) {
  constexpr std::size_t most_fetches = 4;
  if (!integer_value(steps.step)) return;
  const Effects own = effects_of(work, draft.module);
  const Substitution next = {{steps.index, plus(draft.variable(steps.index), steps.step)}};
  const auto is_ready = [&](const Expr& subscript) { return own.leaves_alone(subscript); };
  const auto moves = [&](const Expr& subscript) { return mentions(subscript, steps.index); };
  Block fetches;
  for (const Access& access : own.accesses) {
    const std::vector<Expr>& subscripts = access.subscripts;
    // A vector that it walks along is fetched by the line.
    if (fetches.size() == most_fetches || subscripts.size() < 2 || whole.writes(access.container) ||
        whole.declared.contains(access.container) || draft.module[access.container].memory ||
        !access.preconditions.empty() || !std::ranges::all_of(subscripts, is_ready) ||
        std::ranges::none_of(subscripts, moves))
      continue;
    std::vector<Expr> operands = {draft.variable(access.container)};
    for (const Expr& subscript : subscripts) operands.push_back(substituted(subscript, next));
    const Expr fetch = intrinsic(Builtin::ReadAhead, {}, access.span, std::move(operands));
    if (!contains(fetches, [&](const Expr& known) { return same(known, fetch); }))
      fetches.push_back({Evaluate{fetch}, access.span});
  }
  work.insert(work.begin(), fetches.begin(), fetches.end());
}

}  // namespace pk2cpp::ir::schedule
