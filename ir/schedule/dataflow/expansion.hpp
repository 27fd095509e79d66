// Parallel loops whose iterations each work through arrays of their own.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Gives those arrays an axis for the loop, so that each statement becomes a nest of its own: a
/// loop of matrix-vector products is then a product of matrices. It takes a chunk of iterations at
/// a time, which bounds the memory.
void expand_arrays(Block& block, Target target, const Assumptions& assumed, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
