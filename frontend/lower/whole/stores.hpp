// Stores into whole arrays, which act as if all that they read were read first.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

/// `target[...] = source`, or `target op= source`.
void store(Context& cx, const Array& target, const Value& source, std::optional<Operator> op,
           Span span);

/// As a ufunc's `at`: an index counts each time that it comes.
void accumulate(Context& cx, const Array& target, const Value& source, ir::AtomicOp op, Span span);

/// What NumPy's "same_kind" allows. `action` gives the value.
void require_castable(Context& cx, const Type& value, const Type& element, std::string_view action,
                      Span span);

}  // namespace pk2cpp::frontend::whole
