// NumPy's reductions and products, in array functions.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::numpy {

void add_whole_folds(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::numpy
