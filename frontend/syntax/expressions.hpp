// Converts tree-sitter's expressions to ours, mending the trees that it gets wrong.
#pragma once

#include "frontend/syntax/fragment.hpp"

namespace pk2cpp::syntax {

/// Parses tokens that form one expression, as if they stood in parentheses.
Expr parse_expression(Grammar& grammar, Tokens tokens);

class ExpressionConverter {
 public:
  explicit ExpressionConverter(const Fragment& fragment) : fragment_(fragment) {}

  /// Gives Absent for a null node.
  Expr convert(TSNode node);

  /// The same where a bare `*x` or `x := y` has no meaning.
  Expr operand(TSNode node);

  /// The same for the target of an assignment, a loop or `del`.
  Expr target(TSNode node);

  /// The children of `node`: a tuple if there is a comma between or after them.
  Expr items(TSNode node, const std::vector<TSNode>& parts);

  Expr annotation(TSNode node);
  std::string name(TSNode node) const;
  std::vector<Expr> arguments(TSNode list);
  std::vector<Parameter> parameters(TSNode list);

 private:
  Expr make(ExprKind kind, TSNode node, std::string text = "") const;
  Expr with_children(ExprKind kind, TSNode node, std::string text = "");
  Expr convert_kind(TSNode node);
  Expr number(TSNode node) const;
  Expr parenthesized(TSNode node);
  Expr binary(TSNode node);
  Expr comparison(TSNode node);
  Expr slice(TSNode node);
  Expr comprehension(TSNode node, std::string kind);
  Expr lambda(TSNode node);
  Parameter parameter(TSNode node);

  const Fragment& fragment_;
};

/// Rejects anything that cannot be assigned to.
void check_target(const Expr& target);

}  // namespace pk2cpp::syntax
