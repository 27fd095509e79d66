// Finds where the copy of a list, an array or an object would act otherwise than Python's second
// name.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

/// Has the next round make such a name an alias, or else refuses it. Removes the marks of Shared
/// from the function, and sums up for its callers what it shares.
void check_second_names(Context& cx, Frame& frame);

/// The variable that a call is sure to give back, or else the value itself.
Expr returned_argument(const Context& cx, const Expr& value);

}  // namespace pk2cpp::frontend
