// The sine and the cosine of one angle, which share most of their work.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Computes them together, in a body whose views have no second names. A CPU's compiler does so by
/// itself.
void pair_sines(Block& body, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
