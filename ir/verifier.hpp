// Checks the rules of ir.hpp, so that a fault shows in the stage that made it.
#pragma once

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// Throws std::logic_error at the first breach.
void verify(const Module& module);

}  // namespace pk2cpp::ir
