#include "ir/schedule/gpu/sines.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {
namespace {

/// Its position in the pair.
std::optional<std::size_t> sine_or_cosine(const Expr& expr) {
  const auto* math = expr.as<Math>();
  if (math == nullptr || !is_float(expr.type().scalar())) return std::nullopt;
  if (math->function == MathFunction::Sin) return 0;
  return math->function == MathFunction::Cos ? std::optional<std::size_t>(1) : std::nullopt;
}

/// Gives the declaration of a pair that the first statement is sure to need half of, if any.
std::optional<Stmt> take_pair(std::span<Stmt> statements, const Draft& draft) {
  const Stmt& first = statements[0];
  std::vector<Expr> halves;
  for (const Expr* root : expressions_of(first)) {
    if (!blocks_of(first).empty() || root->effect() == Effect::Writes) return std::nullopt;
    walk_eager(*root, [&](const Expr& part) {
      if (sine_or_cosine(part)) halves.push_back(part);
    });
  }
  for (const Expr& half : halves) {
    const Expr& angle = half[0];
    const auto changes_it = [&](const Stmt& stmt) {
      return !draft.effects(stmt).keeps_value_of(angle);
    };
    const std::span<Stmt> reach(
        statements.begin(),
        changes_it(first) ? statements.begin() + 1 : std::ranges::find_if(statements, changes_it));
    const auto is_half = [&](const Expr& part) {
      return sine_or_cosine(part) && same(part[0], angle);
    };
    if (!contains(reach, [&](const Expr& part) { return is_half(part) && !same(part, half); }))
      continue;
    const Type type = TupleType{{half.type(), half.type()}};
    const SymbolId pair = draft.module.add_temporary("sine_and_cosine", type, half.span());
    rewrite_expressions(
        reach,
        [&](const Expr& part) -> std::optional<Expr> {
          if (!is_half(part)) return std::nullopt;
          return field(draft.module, draft.variable(pair), *sine_or_cosine(part));
        },
        Direction::TopDown);
    return Stmt{Declare{pair, intrinsic(Builtin::SinCos, type, half.span(), {angle})}, first.span};
  }
  return std::nullopt;
}

}  // namespace

void pair_sines(Block& body, const Draft& draft) {
  rewrite_blocks(body, [&](Block& block) {
    for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
      if (const std::optional<Stmt> pair = take_pair({stmt, block.end()}, draft))
        stmt = block.insert(stmt, *pair);
    }
  });
}

}  // namespace pk2cpp::ir::schedule
