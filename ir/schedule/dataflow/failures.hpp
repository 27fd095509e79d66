// Loops that only their checks keep from running in parallel.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// An iteration that would raise notes its index instead, and the first of those is run again
/// after the loop. Only for loops that store into local arrays alone, which an exception discards.
void defer_failures(Block& block, const Assumptions& assumed, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
