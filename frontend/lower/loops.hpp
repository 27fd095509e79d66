// Loops and comprehensions.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void lower_for(Context& cx, const syntax::Stmt& loop);
void lower_while(Context& cx, const syntax::Stmt& loop);
Value lower_comprehension(Context& cx, const syntax::Expr& expr);

/// Gives `take` each item of a comprehension, if they are an array function's arrays, which no loop
/// can give. Otherwise false.
bool write_out_arrays(Context& cx, const syntax::Expr& comprehension,
                      const std::function<void(const Value&)>& take);

/// Emits a loop that gives `body` each item of `iterable`.
void iterate(Context& cx, const Value& iterable, const std::function<void(const Value&)>& body);

}  // namespace pk2cpp::frontend
