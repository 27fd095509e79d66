// The integers that shapes and slices are made of.
//
// A size is a sum of terms that never change: the function's invariants, loop counters, and
// variables that hold some value for good.
#pragma once

#include "frontend/lower/iteration.hpp"
#include "frontend/state/array_function.hpp"

namespace pk2cpp::frontend::whole {

bool is_invariant(const Context& cx, const Expr& expr);

/// The value that an integer has now, as a size. It may declare variables.
Expr size_of(Context& cx, const Expr& integer);

/// Nothing if that would take a new variable.
std::optional<Expr> known_size(Context& cx, const Expr& integer);

/// With its like terms collected.
Expr tidy(const Expr& size);

/// Holds the value in a variable, which stays within the bounds.
Expr pin(Context& cx, const std::string& name, const Expr& value,
         ArrayFunction::Bounds bounds = {});

/// Declares an invariant in the prologue.
Expr add_invariant(Context& cx, const std::string& name, const Expr& value);

void note_counter(Context& cx, SymbolId counter, const Iteration& iteration);

/// Remembers an integer, or a tuple of them, for as long as the variable surely keeps it.
void note_value(Context& cx, SymbolId variable, const Expr& value);
std::optional<Expr> present_value(Context& cx, SymbolId variable);

/// Forgets what was remembered after `time`, by code that may not have run.
void forget_since(Context& cx, std::uint64_t time);

}  // namespace pk2cpp::frontend::whole
