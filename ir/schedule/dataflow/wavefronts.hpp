// Two sequential loops as a sweep of diagonals, the points of which are independent.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// A loop over the diagonals, around a parallel one over all values of the outer index.
std::optional<Stmt> as_wavefront(const Stmt& loop, const Assumptions& assumed, const Draft& draft);

/// The loop with its body as one loop, in whose iterations the statements take their turns. Only
/// if the body has a sequential loop of further loops, as a factorisation does.
std::optional<Stmt> with_one_inner_loop(const Stmt& loop, const Assumptions& assumed,
                                        const Draft& draft);

/// The same for `rows` values at a time, so that one worker overlaps their recurrences. Only for a
/// rectangle with no further loop.
std::optional<Stmt> as_short_wavefronts(const Stmt& loop, Integer rows, const Assumptions& assumed,
                                        const Draft& draft);

}  // namespace pk2cpp::ir::schedule
