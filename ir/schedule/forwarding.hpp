// Keeping loads from waiting for stores. No view of these bodies has a second name.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Whether two elements of one view surely differ, or are surely the same.
bool are_distinct(const Expr& a, const Expr& b);
bool coincide(const Expr& a, const Expr& b);

/// Uses a stored value again where a later statement of an innermost loop would load it. The load
/// would otherwise keep the step from being cut into an early and a late part.
void forward_stores(Block& body, const Draft& draft);

/// Moves loads above the stores that cannot change them, which a compiler must take to be aliases.
void load_before_stores(Block& body, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
