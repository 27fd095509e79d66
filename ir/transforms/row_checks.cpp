#include "ir/transforms/row_checks.hpp"

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/builder.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::ir {
namespace {

/// Whether the check is of parts of arguments, the first of which is none of the others.
bool is_of_other_arguments(const Expr& check, const Function& launcher) {
  const std::optional<SymbolId> target = AccessPath(check[1]).root_symbol();
  const auto is_argument = [&](std::optional<SymbolId> id) {
    return std::ranges::count(launcher.parameters, id) > 0;
  };
  return is_argument(target) &&
         std::all_of(check.operands().begin() + 2, check.operands().end(), [&](const Expr& view) {
           const std::optional<SymbolId> source = AccessPath(view).root_symbol();
           return source != target && is_argument(source);
         });
}

bool is_decided(const Expr& check, const Function& launcher, const KnownCall& known) {
  if (check.is(Builtin::MustReverse) || check.is(Builtin::RequireApart))
    return known.disjoint && is_of_other_arguments(check, launcher);
  if (!check.is(Builtin::MatchExtents)) return false;
  const std::optional<Integer> first = known.site.value_of(check[1]);
  if (!first || first != known.site.value_of(check[2])) return false;
  known.assume_not_negative(binary(BinaryOp::Subtract, check[1], check[2]));
  known.assume_not_negative(binary(BinaryOp::Subtract, check[2], check[1]));
  return true;
}

}  // namespace

void drop_decided_row_checks(Module& module, const KnownCall& known) {
  for (Function& launcher : module.functions) {
    if (launcher.kind != FunctionKind::Launcher || launcher.is_called) continue;
    rewrite_blocks(launcher.body, [&](Block& block) {
      Block kept;
      for (Stmt& stmt : block) {
        auto* const choice = stmt.as<If>();
        if (choice != nullptr && is_decided(choice->branches[0].condition, launcher, known)) {
          append(kept, std::move(choice->otherwise));
        } else if (stmt.as<Evaluate>() == nullptr ||
                   !is_decided(stmt.as<Evaluate>()->value, launcher, known)) {
          kept.push_back(std::move(stmt));
        }
      }
      block = std::move(kept);
    });
  }
}

}  // namespace pk2cpp::ir
