// Turns values into expressions of a wanted type.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// Whether it is a number, or an enumerator that stands for one.
bool acts_as_number(Context& cx, const Value& value);

/// The integer of such an enumerator. Any other value is unchanged.
Value as_number(Context& cx, const Value& value);

/// An enumerator or an object of the host, as a value that a variable can hold.
std::optional<Expr> as_run_time_value(Context& cx, const Value& value);

Expr expr_of(Context& cx, const Value& value);
Expr number_of(Context& cx, const Value& value);
Expr integer_of(Context& cx, const Value& value, std::string_view role);
Expr truth_of(Context& cx, const Value& value);
Expr convert(Context& cx, const Expr& expr, const Type& type);

/// What an operation on float16 gives, from its result as a float.
Expr rounded_to_half(const Expr& number);

/// The number as an array with such elements holds it, which for float16 is its bits.
Expr as_stored(Context& cx, const Expr& number, const Type& element);

/// The uint64 in `int(that)`, which unlike the 64-bit result holds all that Python's does.
const Expr* unsigned_source(const Expr& expr);

/// The type that holds all of `items`.
Type common_type(Context& cx, const std::vector<Expr>& items);

Expr text_of(Context& cx, std::string text, Span span);

}  // namespace pk2cpp::frontend
