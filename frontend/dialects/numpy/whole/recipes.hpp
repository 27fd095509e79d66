// Offers the functions of recipes.py under NumPy's names.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::numpy {

void add_recipes(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::numpy
