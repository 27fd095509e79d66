// Local arrays that need no memory, or need it only for a while.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Works the elements of a local array out where they are read, if that is the same and is about
/// as much work.
void forward_arrays(Block& block, const Assumptions& assumed, const Draft& draft);

/// Frees each local array after its last use, if another is allocated later.
void release_arrays(Block& block, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
