#include "ir/transforms/normal_form.hpp"

#include <algorithm>

#include "ir/analysis/affine.hpp"
#include "ir/exits.hpp"
#include "ir/rewriter.hpp"
#include "ir/transforms/folding.hpp"
#include "ir/transforms/inlining.hpp"
#include "ir/transforms/slices.hpp"
#include "ir/transforms/unrolling.hpp"

namespace pk2cpp::ir {
namespace {

constexpr int most_rounds = 12;

/// The extents and parameters that decide how long the loop is, if nothing else does.
std::vector<Expr> find_sizes(const For& loop, const LaunchSite& site) {
  std::vector<Expr> found;
  const Expr length = to_expr(affine_of(loop.stop) - affine_of(loop.start), loop.stop.span());
  const Replacement take = [&](const Expr& part) -> std::optional<Expr> {
    const bool is_size = part.as<Variable>() != nullptr || part.is(Builtin::Extent);
    if (!is_size || !site.value_of(part)) return std::nullopt;
    found.push_back(part);
    return integer(1, part.span());
  };
  const auto is_variable = [](const Expr& part) { return part.as<Variable>() != nullptr; };
  if (contains(rewritten(length, take), is_variable)) found.clear();
  return found;
}

void specialise(Block& body, const KnownCall& known) {
  std::vector<Expr> settled;
  walk(body, [&](const Stmt& stmt) {
    if (stmt.as<For>() == nullptr) return;
    const std::vector<Expr> group = find_sizes(*stmt.as<For>(), known.site);
    if (!group.empty() && known.settle(group))
      settled.insert(settled.end(), group.begin(), group.end());
  });
  rewrite_expressions(body, [&](const Expr& part) -> std::optional<Expr> {
    if (std::ranges::none_of(settled, [&](const Expr& size) { return same(size, part); }))
      return std::nullopt;
    return constant(*known.site.value_of(part), part.type(), part.span());
  });
}

}  // namespace

Block normalise(Block& body, FloatMode mode, const KnownCall* known, Module& module) {
  body = cloned(std::move(body), module);  // Each symbol then has one declaration.
  inline_calls(body, Costs(module, mode), module);
  remove_returns(body, std::nullopt, module);
  rewrite_statements(body, [&](Stmt& stmt) {
    if (stmt.as<For>() != nullptr || stmt.as<While>() != nullptr)
      remove_continues(*blocks_of(stmt)[0], module);
  });
  Block rolled;
  for (int round = 0; round < most_rounds; ++round) {
    fold_slices(body, module);
    fold_constants(body, module);
    if (known != nullptr) {
      specialise(body, *known);
      fold_constants(body, module);
    }
    if (round == 0) rolled = body;
    if (!unroll_short_loops(body, module) && !split_aggregates(body, module)) break;
  }
  return rolled;
}

}  // namespace pk2cpp::ir
