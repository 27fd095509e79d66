// Where a program's variables live.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Declares a variable anew in each loop whose iterations set it before they read it, if nothing
/// else uses it. It then no longer ties those iterations together.
void privatise_variables(Block& block, const Draft& draft);

struct Division {
  std::function<bool(const Stmt&)>
      needs_host;  // It is or holds a launch, or what no kernel can do.
  std::function<bool(const Stmt&)> is_launch;
};

/// Turns the host's variables that come from elements into arrays of one element, unless the host
/// needs them. No launch then waits for the one before.
void variables_to_device(Block& block, const Division& division, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
