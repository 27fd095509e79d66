// The vector length of a team launch that leaves its sizes to pk.AUTO. Kokkos would choose 1.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Up to a warp if the vector loops of this normalised body run along memory, and otherwise 1.
int choose_lanes(const Block& body, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
