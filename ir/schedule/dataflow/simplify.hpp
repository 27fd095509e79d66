// Folds a tasklet's connectors away, so that each statement shows all that it reads and can move.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Also drops the comments, which would keep nests from being perfect. Views must not alias.
void simplify(Block& block, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
