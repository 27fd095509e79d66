// A workload's main method as an array function. It is compiled only where that gives what CPython
// would, and is otherwise refused.
#pragma once

#include "frontend/live/world.hpp"

namespace pk2cpp::frontend::live {

/// `plan` is a mode, then the fields that the method assigns to. In the mode "restartable" it
/// stores into no array; in any other it has no arithmetic that Python's large integers could
/// change. For each field it gives the final value, and whether that was assigned.
Value lower_main(Context& cx, World& world, ObjectId workload, const Closure& main,
                 const std::string& plan);

}  // namespace pk2cpp::frontend::live
