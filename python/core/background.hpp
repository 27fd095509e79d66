// Compiles kernels that will probably be launched. Nothing here needs the GIL.
#pragma once

#include "runtime/compile.hpp"

namespace pk2cpp::python {

/// Leaves the result in the cache. At most `workers` compilers run at once.
void build_later(runtime::Compilation compilation, int workers);

/// Drops the builds that have not begun, and waits for the others.
void finish_builds();

/// For a forked process, which has none of the threads.
void abandon_builds();

}  // namespace pk2cpp::python
