// Hiding the latency of memory from a crew, whose steps would each wait for it.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Makes `work` start to fetch what it will read in the next iteration of `steps`, from the views
/// that the code with these effects only reads.
void read_next_step_ahead(Block& work, const For& steps, const Effects& whole, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
