// The schedule for a CPU: workers share the outer loops, and vector lanes the inner ones.
#pragma once

#include "ir/passes/dataflow/building.hpp"

namespace pk2cpp::ir::dataflow {

Block schedule_for_host(Block block, const Scope& scope, const Program& program);

}  // namespace pk2cpp::ir::dataflow
