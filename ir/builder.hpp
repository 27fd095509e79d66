// Making expressions and statements, and emitting them into a block.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.hpp"

namespace pk2cpp::ir {

// ---- Expressions ----
//
// These work out the result's type where the operands decide it, and neither fold nor convert.
// Given no span, the result has that of the first operand. Module::variable names a symbol.

Expr constant(Literal value, const Type& type, Span span);
Expr integer(Integer value, Span span);
Expr boolean(bool value, Span span);
Expr text(std::string value, Span span);
Expr zero(const Type& type, Span span);

/// The value that an associative update leaves any other as it is with.
Expr identity_of(AtomicOp op, Scalar scalar, Span span);

Expr unary(UnaryOp op, const Expr& operand, std::optional<Span> span = std::nullopt);

/// A boolean for a comparison, and otherwise of the type of `left`.
Expr binary(BinaryOp op, const Expr& left, const Expr& right,
            std::optional<Span> span = std::nullopt);

Expr smaller(const Expr& left, const Expr& right);
Expr larger(const Expr& left, const Expr& right);

/// Their conjunction, or nothing if there are none.
std::optional<Expr> all_of(const std::vector<Expr>& conditions);

Expr cast(const Expr& operand, const Type& type, std::optional<Span> span = std::nullopt);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false,
            std::optional<Span> span = std::nullopt);
Expr math(MathFunction function, std::vector<Expr> operands,
          std::optional<Span> span = std::nullopt);

Expr element(const Expr& container, std::vector<Expr> subscripts,
             std::optional<Span> span = std::nullopt);
Expr field(const Module& module, const Expr& owner, std::size_t index,
           std::optional<Span> span = std::nullopt);
Expr aggregate(const Type& type, std::vector<Expr> items, Span span);

Expr atomic(AtomicOp op, const Expr& target, std::vector<Expr> values,
            std::optional<Span> span = std::nullopt);
Expr intrinsic(Builtin builtin, Type type, Span span, std::vector<Expr> operands = {});

// ---- Statements ----

/// Counts up by one.
Stmt loop_over(SymbolId index, const Expr& start, const Expr& stop, Block body, Span span);
Stmt only_if(const Expr& condition, Block body, Span span);
void append(Block& block, Block more);

/// Adds a function that only one launcher calls, with the policy and those other `inputs` that it
/// names for its parameters. Gives its call.
Expr add_internal(Function function, std::vector<SymbolId> inputs, Module& module);

/// Adds statements to the end of a block, and their temporaries to the module.
class Builder {
 public:
  /// Keeps both without looking at them, so a subclass may pass members of its own.
  explicit Builder(Module& module, Block* target = nullptr) : block(target), module_(&module) {}

  Block* block;  // Where statements go. It may be null while none is emitted.

  void emit(StmtNode node, Span span);
  void emit(Stmt stmt);
  void splice(Block statements);

  /// The statements that `action` emits, which do not go to `block`. It may throw.
  Block collect(const std::function<void()>& action);

  /// A symbol that the caller goes on to declare.
  SymbolId add_temporary(std::string name, const Type& type, Span span);

  /// Evaluates `value` now, into a new variable, which has the value's type unless one is given.
  Expr temporary(std::string name, const Expr& value);
  Expr temporary(std::string name, const Type& type, const Expr& value, Span span);

 private:
  Module* module_;
};

}  // namespace pk2cpp::ir
