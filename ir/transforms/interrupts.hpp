// Lets an interpreter's Ctrl-C end the loops that an array function runs on the host.
#pragma once

#include "ir/module.hpp"

namespace pk2cpp::ir {

/// For scheduled functions. The runtime sees to their launches.
void heed_interrupts(Module& module);

}  // namespace pk2cpp::ir
