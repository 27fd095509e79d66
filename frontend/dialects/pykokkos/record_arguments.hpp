// The views of structs that a library takes for structured arrays.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend::pykokkos {

bool is_view_of_records(const Context& cx, const Type& type);

/// Makes it a parameter of the launcher under construction. Each field that the kernel goes on to
/// use becomes a further one, which C++ callers do not see.
void receive_records(Context& cx, const syntax::Parameter& parameter, const Type& view);

}  // namespace pk2cpp::frontend::pykokkos
