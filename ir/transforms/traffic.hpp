// How much memory a launch moves.
#pragma once

#include "ir/module.hpp"

namespace pk2cpp::ir {

/// The least that one iteration reads and writes, or 0 unless it surely takes the next elements of
/// each array that it goes through. Neighbours in a stencil count once.
int bytes_per_iteration(const Function& launcher, Module module);

}  // namespace pk2cpp::ir
