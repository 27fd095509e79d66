// Keeps Python's left-to-right evaluation, which C++ does not promise for operands.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

using Lowering = std::function<Value()>;

/// Whether later statements and side effects leave the value of `expr` as it is.
bool is_stable(const Context& cx, const Expr& expr);

/// Whether the statements do more than work out temporaries and make checks. Only the first
/// `older_symbols` variables count, if the others were made for these statements.
bool changes_anything(const Context& cx, const ir::Block& statements,
                      std::size_t older_symbols = SIZE_MAX);

/// Evaluates now, so that the result can be used later and more than once.
Expr hold(Context& cx, const Expr& expr, const std::string& name = "value");
Value hold(Context& cx, const Value& value);

/// The same, but also safe from later assignments to the variables in it.
Value snapshot(Context& cx, const Value& value);

/// The same place, with its indices evaluated now.
Expr hold_place(Context& cx, const Expr& place);

/// Lowers each in turn, holding those whose value a later one could change.
Values in_order(Context& cx, const std::vector<Lowering>& operands);
Values lower_all(Context& cx, const std::vector<syntax::Expr>& operands);

}  // namespace pk2cpp::frontend
