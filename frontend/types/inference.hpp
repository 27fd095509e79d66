// Finds the one type that holds everything assigned to a variable, a field or a result.
//
// The whole program is lowered again until no such type changes. Each round starts from the types
// that the round before arrived at.
#pragma once

#include <bitset>
#include <optional>

#include "frontend/types/ir_names.hpp"

namespace pk2cpp::frontend {

class Inference {
 public:
  /// Records an assignment of `type`; `value` is the expression, if there is one. Returns false,
  /// and records nothing, if no type holds this and the earlier ones.
  bool add(const Type& type, Span span, const Expr* value = nullptr);

  /// The type to use for now. Null if nothing is known yet.
  const Type* current();

  Span first_assignment() const { return first_; }

  /// Ends a round, and says whether the types given out during it were final.
  bool settle();

  /// For code in which signed integers wrap at their own width, as a Python int must not.
  bool keeps_python_ints = false;

 private:
  /// What the assignments of one round add up to. Literals take on any type that holds them.
  struct Evidence {
    std::optional<Type> values;
    std::optional<Type> literals;
    std::bitset<16> holds_literals = 0xFFFF;  // By Scalar.
    bool keeps_python_ints = false;

    bool add(const Type& type, const Expr* value);
    std::optional<Type> resolve() const;
  };

  Evidence evidence_;
  std::optional<Type> current_;
  Span first_;
  bool assumed_ = false;  // `current_` comes from an earlier round.
  bool missed_ = false;   // Someone asked before anything was known.
  bool changed_ = false;
};

}  // namespace pk2cpp::frontend
