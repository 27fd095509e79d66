// Loops and comprehensions.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void lower_for(Context& cx, const syntax::Stmt& loop);
void lower_while(Context& cx, const syntax::Stmt& loop);
Value lower_comprehension(Context& cx, const syntax::Expr& expr);

/// The items of a comprehension, if they are arrays of an array function, which no list can hold.
std::optional<Values> written_out_arrays(Context& cx, const syntax::Expr& comprehension);

/// Emits a loop that gives `body` each item of `iterable`.
void iterate(Context& cx, const Value& iterable, const std::function<void(const Value&)>& body);

}  // namespace pk2cpp::frontend
