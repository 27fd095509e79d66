// Assignments of every form.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

void lower_assignment(Context& cx, const syntax::Stmt& stmt);
void assign(Context& cx, const syntax::Expr& target, const Value& value);

/// What assigning to a subscript does, given the place that reading it would give.
void store(Context& cx, const Expr& place, const Value& value, Span span);

/// Converts it to the type of the element, which may be that of a small array.
void store_number(Context& cx, const Expr& element, const Expr& number, Span span);

/// Tells the inference behind `place` that it must hold a `type`, and gives the type it has now.
Type widen(Context& cx, const Expr& place, const Type& type, const Expr* value = nullptr);

}  // namespace pk2cpp::frontend
