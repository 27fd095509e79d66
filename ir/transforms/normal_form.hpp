// The one form in which all spellings of a kernel reach the scheduler.
#pragma once

#include "ir/analysis/costs.hpp"
#include "ir/analysis/launches.hpp"

namespace pk2cpp::ir {

/// Leaves a kernel's body no comments, no helpers but formulas, no rows or slices, no Return or
/// Continue, no short loops and no small lists. In a known call, its sizes may make a loop short.
/// Gives what the body was before any loop was unrolled.
Block normalise(Block& body, FloatMode mode, const KnownCall* known, Module& module);

}  // namespace pk2cpp::ir
