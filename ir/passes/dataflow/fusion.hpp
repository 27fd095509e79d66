// Joining neighbouring loops, so that they pass over their arrays once.
#pragma once

#include "ir/passes/dataflow/building.hpp"

namespace pk2cpp::ir::dataflow {

void fuse(Block& block, Target target, const Scope& scope, const Program& program);

}  // namespace pk2cpp::ir::dataflow
