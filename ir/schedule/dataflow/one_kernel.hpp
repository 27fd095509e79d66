// A sequential loop around short parallel ones as one kernel, with barriers in place of launches.
#pragma once

#include "ir/schedule/nest.hpp"

namespace pk2cpp::ir::schedule {

/// Which loops would be launches, and which statements are or hold such.
struct WideLoops {
  std::function<bool(const Stmt&, const Assumptions&)> is_wide;
  std::function<bool(const Stmt&, const Assumptions&)> holds_wide_loop;
};

/// For the sizes at which it pays. `scalars` are local arrays of one element.
std::optional<Alternative> as_one_kernel(const Stmt& loop, const SymbolSet& scalars,
                                         const WideLoops& wide, const Assumptions& assumed,
                                         const Draft& draft);

}  // namespace pk2cpp::ir::schedule
