// What each command does.
#pragma once

#include "driver/arguments.hpp"

namespace pk2cpp {

/// False if the program was refused, after its diagnostics are shown. Other failures are thrown as
/// runtime::Error. A successful `run` does not return.
bool execute(const Arguments& arguments);

}  // namespace pk2cpp
