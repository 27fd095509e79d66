// What NumPy's elementwise functions take and offer beyond their operands, in array functions.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::numpy {

/// For the entries that the catalogue has so far.
void add_whole_ufuncs(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::numpy
