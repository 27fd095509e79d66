// Calls of the user's functions, each specialised for the types of its arguments.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

Value lower_call(Context& cx, const syntax::Expr& call);
Value call(Context& cx, const Value& callee, Arguments arguments);

/// A value for each of the parameters.
Values match_arguments(Context& cx, const Closure& closure,
                       const std::vector<const syntax::Parameter*>& parameters,
                       const Arguments& arguments);

/// With `constructed`, the function is an `__init__` that makes and returns its own `self`.
Value call_function(Context& cx, const Closure& closure, Arguments arguments,
                    const Type* constructed = nullptr);

}  // namespace pk2cpp::frontend
