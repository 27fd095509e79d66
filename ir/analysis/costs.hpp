// About how much work code is, and whether vector lanes can do it.
#pragma once

#include <map>
#include <span>

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// Of running each statement once, with the functions that it calls. The counts saturate.
struct Cost {
  int nodes = 0;       // The size of the code if every call were inlined.
  int operations = 0;  // A division or a mathematical function counts as several.
  int arithmetic = 0;  // Those on floats.
  int loads = 0;       // Accesses to views, of any kind.
  bool loops = false;  // It has some, or calls C++ that may.
  bool lists = false;  // It uses some, which a compiler may keep in memory.

  /// The first operation that has no vector instruction, if any.
  std::optional<Span> scalar = std::nullopt;

  void add(const Cost& other);
};

class Costs {
 public:
  Costs(const Module& module, FloatMode mode) : module_(&module), mode_(mode) {}

  Cost of(const Expr& expr) const;
  Cost of(std::span<const Stmt> statements) const;
  const Cost& of(FunctionId function) const;
  Cost of_operation(const Expr& expr) const;  // Without its operands.

 private:
  const Module* module_;
  FloatMode mode_;
  mutable std::map<FunctionId, Cost> functions_;
};

}  // namespace pk2cpp::ir
