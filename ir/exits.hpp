// Turning early exits into conditions, so that a block runs to its end.
#pragma once

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// Each Return assigns its value, if it has one, to `result`.
void remove_returns(Block& body, const std::optional<Expr>& result, Module& module);

/// Removes the Continues of the loop that has this body.
void remove_continues(Block& body, Module& module);

}  // namespace pk2cpp::ir
