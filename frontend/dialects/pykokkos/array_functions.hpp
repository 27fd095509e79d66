// Functions under pk.jit, and the launches in array functions.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::pykokkos {

/// `arguments` gives its arguments, as the new function sees them.
Frame& jit_function_for(Context& cx, const Closure& closure, const Type& policy, Span use,
                        const std::function<Arguments()>& arguments);

/// With the types of its annotations.
void add_jit_to_library(Context& cx, const Closure& closure);

void add_array_functions(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::pykokkos
