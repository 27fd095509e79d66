// Spells the expressions of one function.
#pragma once

#include <string>

#include "codegen/code.hpp"
#include "codegen/outline.hpp"
#include "codegen/variables.hpp"

namespace pk2cpp::codegen {

class Expressions {
 public:
  Expressions(const ir::Module& module, const Outline& outline, Variables& variables,
              const ir::Function& function)
      : module_(module),
        outline_(outline),
        variables_(variables),
        is_host_(function.kind == ir::FunctionKind::Host),
        float_mode_(function.float_mode) {}

  /// For a context that converts to the expression's type: an initialiser, or a plain parameter.
  Code loose(const ir::Expr& expr);

  /// For a context that deduces the type. A View keeps its own.
  Code exact(const ir::Expr& expr);

  /// For the target of an assignment, or a reference.
  std::string place(const ir::Expr& expr);

  /// "target = value", or "target += operand" where that means the same.
  std::string assign(const ir::Expr& target, const ir::Expr& value);

 private:
  // expressions.cpp
  Code constant(const std::optional<ir::Literal>& value, const ir::Type& type);
  Code variable(ir::SymbolId id);
  std::string element(const ir::Expr& expr, bool store);
  std::string field(const ir::Expr& expr, std::size_t index, bool store);
  Code whole_of(const ir::Expr& step, bool store);
  std::string aggregate(const ir::Expr& expr);
  std::string function_call(const ir::Expr& expr, ir::FunctionId id);
  std::string external_call(const ir::Expr& expr, const ir::External& callee);
  std::string atomic(const ir::Expr& expr, ir::AtomicOp op);
  Code intrinsic(const ir::Expr& expr, ir::Builtin builtin);
  Code math(const ir::Expr& expr, const ir::Math& op);
  Code lambda(const ir::Expr& expr, std::string_view capture);
  Code builtin_operand(const ir::Expr& operand, ir::Builtin builtin);
  std::string placeholder(char letter, const ir::Expr& expr) const;

  // operators.cpp
  Code unary(const ir::Expr& expr, ir::UnaryOp op);
  Code binary(const ir::Expr& expr, ir::BinaryOp op);
  bool is_strict_product(const ir::Expr& expr) const;
  Code logical(const ir::Expr& expr, ir::BinaryOp op);
  Code comparison(const ir::Expr& expr, ir::BinaryOp op);
  Code compared(const ir::Expr& operand, bool against_zero);
  Code cast(const ir::Expr& expr);
  Code select(const ir::Expr& expr);

  const ir::Module& module_;
  const Outline& outline_;
  Variables& variables_;
  bool is_host_;
  ir::FloatMode float_mode_;
};

}  // namespace pk2cpp::codegen
