// Integers of 32 bits, where their values have no more. A GPU has no wider adder.
#pragma once

#include "ir/analysis/launches.hpp"
#include "ir/remarks.hpp"

namespace pk2cpp::ir {

/// In a known call on a GPU: variables, comparisons, quotients and conversions. Elsewhere only the
/// counters that are just subscripts, since those take no casts and slow no CPU.
void narrow_integers(Module& module, const KnownCall* known, Remarks& remarks);

}  // namespace pk2cpp::ir
