// The views whose rows a kernel takes apart, so that one wide access could serve several.
#pragma once

#include "ir/ir.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::ir {

/// Those of the launcher's views, with elements of 4 or 8 bytes, whose last subscript is always a
/// constant, and not always the same.
SymbolSet views_taken_by_rows(const Function& launcher, const Module& module);

}  // namespace pk2cpp::ir
