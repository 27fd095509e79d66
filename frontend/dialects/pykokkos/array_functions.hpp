// The ways into a function under pk.jit.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::pykokkos {

/// Finds or makes the version for these `types`. `body` adds its parameters, and writes it out.
Frame& jit_function_for(Context& cx, const Closure& closure, const Type& policy, Span use,
                        const std::string& types, const std::function<Value()>& body);

/// With the types of its annotations.
void add_jit_to_library(Context& cx, const Closure& closure);

/// `pk.jit(f)` as an expression, and the calls of what it gives.
void add_jit_calls(Catalogue& catalogue);

Value call_jit_from_host(Context& cx, const Closure& closure, const Arguments& arguments);

}  // namespace pk2cpp::frontend::pykokkos
