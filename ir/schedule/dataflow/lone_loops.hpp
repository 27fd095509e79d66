// Sequential loops that would leave all their work to one thread of a GPU, in forms that many can
// share. Each gives the same result, and applies if the loop is long.
#pragma once

#include "ir/schedule/nest.hpp"

namespace pk2cpp::ir::schedule {

/// `a[i] += a[i - 1]` and its like, of integers, as the launch of a scan.
std::optional<Alternative> as_scan(const Stmt& loop, const Assumptions& assumed,
                                   const Draft& draft);

/// `a[index[i]] = value[i]` as parallel loops, which first find the last `i` for each element.
std::optional<Alternative> as_parallel_stores(const Stmt& loop, const Assumptions& assumed,
                                              const Draft& draft);

/// With a parallel loop before it, for the costly values that depend on no earlier iteration.
std::optional<Alternative> with_terms_ahead(const Stmt& loop, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
