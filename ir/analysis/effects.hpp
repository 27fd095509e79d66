// What statements read and write.
#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// A For without its body.
struct Range {
  SymbolId index;
  Expr start;
  Expr stop;
  Expr step;
};

struct Condition {
  Expr test;
  bool holds = true;
};

/// What must be so for a statement to run.
using Precondition = std::variant<Range, Condition>;

struct Access {
  enum class Kind {
    Read,
    Write,
    Indivisible,  // A Write that is part of an indivisible Assign.
    Update,       // An associative Atomic on a whole element, whose result is unused.
  };

  Kind kind;
  SymbolId container;            // A View, or a variable as a whole.
  std::vector<Expr> subscripts;  // Of the element that it is, or is a part of. None for a variable.
  std::vector<Precondition>
      preconditions;  // Those within the statements analysed, outermost first.
  Span span;
  AtomicOp op = AtomicOp::Add;  // Of an Update.
};

struct Effects {
  /// Those to storage that is declared outside the statements.
  std::vector<Access> accesses;

  SymbolSet declared;  // With the indices of loops.
  SymbolSet assigned;  // Variables, wherever they are declared.

  /// Where they do more than `accesses` shows: print, say, or slice a view.
  std::optional<Span> opaque = {};
  bool jumps = false;  // A Break, Continue or Return may leave them.

  bool writes(SymbolId container) const;
  bool touches(SymbolId container) const;

  /// Whether `expr` has one value all through the statements, and can be evaluated before them.
  bool leaves_alone(const Expr& expr) const;

  /// Whether it has one value, even if it loads elements. No view may have a second name.
  bool keeps_value_of(const Expr& expr) const;
};

Effects effects_of(std::span<const Stmt> statements, const Module& module);
inline Effects effects_of(const Stmt& stmt, const Module& module) {
  return effects_of({&stmt, 1}, module);
}

/// Whether the two are one variable, or Views that an array function may give one memory.
bool may_be_one(SymbolId first, SymbolId second, const Module& module);

/// Whether `later` may write something that `earlier` accesses.
bool disturbs(const Effects& later, const Effects& earlier, const Module& module);

/// The Atomic, if the statement is an Update.
const Expr* update_in(const Stmt& stmt);

/// Whether all that a block without loops does with the variable is to add at most one term to it.
bool only_adds_to(const Block& block, SymbolId sum);

/// Whether an expression in the block, or in a function that it calls, satisfies `test`.
bool reaches(const Block& block, const Module& module,
             const std::function<bool(const Expr&)>& test);

/// Whether this operation itself prints, or reports a failed check.
bool writes_to_console(const Expr& expr);

/// Whether this operation itself reports bad input, on which a GPU can also just abort.
bool may_stop(const Expr& expr);

/// Whether the block, or a function that it calls, may do either.
bool needs_console(const Block& block, const Module& module);

}  // namespace pk2cpp::ir
