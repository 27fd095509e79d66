// The schedule for a GPU: neighbouring threads take neighbouring elements.
#pragma once

#include "ir/passes/dataflow/building.hpp"

namespace pk2cpp::ir::dataflow {

Block schedule_for_gpu(Block block, const Scope& scope, const Program& program);

}  // namespace pk2cpp::ir::dataflow
