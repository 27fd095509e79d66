// Lets an interpreter's Ctrl-C end an array function's loops, and a kernel that prints or is
// checked.
#pragma once

#include "ir/module.hpp"

namespace pk2cpp::ir {

/// The runtime itself ends the launches that the optimiser has scheduled.
void heed_interrupts(Module& module, bool is_on_host);

/// Whether it calls the user's C++, or updates an element that is too wide for one instruction.
bool may_hold_locks(const Module& module);

}  // namespace pk2cpp::ir
