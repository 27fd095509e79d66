// The user's comments, in code that the optimiser has rearranged.
#pragma once

#include "ir/statement.hpp"

namespace pk2cpp::ir::schedule {

/// Puts each comment of `original` before the first statement that came from the lines below it.
void restore_comments(Block& block, const Block& original, const Sources& sources);

}  // namespace pk2cpp::ir::schedule
