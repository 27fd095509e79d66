// The lengths that a library offers for a view's axes, where a kernel needs them and nothing states
// them. A C++ call chooses by its views' static extents.
#pragma once

#include "frontend/dialects/pykokkos/launchers.hpp"

namespace pk2cpp::frontend::pykokkos {

/// Calls `lower` with the signature itself or, if the kernel cannot do without those lengths, with
/// each length that suits it.
void for_each_length(Context& cx, const Closure& workunit, const Signature& signature,
                     const std::function<const Frame*(const Signature&)>& lower);

}  // namespace pk2cpp::frontend::pykokkos
