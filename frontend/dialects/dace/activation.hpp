// One call of a program: matching its arguments, and solving its symbols from their shapes.
#pragma once

#include "frontend/dialects/dace/dataflow.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend::dace {

/// What the annotation of a parameter says. A scalar has no shape.
struct Declared {
  Scalar scalar;
  std::vector<Expr> shape = {};
};

/// The annotation of a parameter, which the old spelling puts in the decorator. Null if it has
/// none.
const syntax::Expr* annotation_of(const syntax::Function& program, std::size_t position);

/// One call of a program, whose body is written out where the call is lowered.
class Activation {
 public:
  using Argument = std::variant<ArrayValue, Expr>;

  Activation(Dataflow& flow, const Closure& program, const std::string& key, Span use);

  /// For each parameter.
  std::vector<std::optional<Declared>> declared;

  /// Lowers the body, and gives its result. `missing` supplies the symbols that neither a keyword
  /// nor a shape gives.
  Value run(std::vector<Argument> arguments, std::map<std::string, Expr> keywords,
            const decltype(SymbolValues::missing)& missing);

 private:
  std::optional<Declared> read_annotation(std::size_t position);

  /// Brings an argument to its parameter's type, and notes what its shape says of the symbols.
  void fit(std::size_t position, Argument& argument);
  Expr converted(const std::string& name, const Expr& number, const Type& type);

  /// `value` as a variable that is never assigned, unless it is one or belongs to a nested call.
  Expr settled(const std::string& name, const Expr& value);
  Expr as_symbol(const std::string& name, const Type& type, const Expr& value);
  void solve_symbols(const std::map<std::string, Expr>& keywords);
  void check(const Equation& equation, const std::map<SymbolId, std::string>& origins);
  void bind(std::size_t position, const Argument& argument);

  Dataflow& flow_;
  Context& cx_;
  const syntax::Function& definition_;
  Span use_;
  bool outermost_;
  SymbolValues symbols_;
  Scope& surroundings_;
  std::vector<SymbolId> unknowns_;  // Stand for the symbols in the annotations.
  ir::Substitution solutions_;
  std::vector<Equation> equations_;
};

}  // namespace pk2cpp::frontend::dace
