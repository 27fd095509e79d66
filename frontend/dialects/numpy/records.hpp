// Structured dtypes in a file, and making arrays of them.
#pragma once

#include "frontend/names/catalogue.hpp"

namespace pk2cpp::frontend::numpy {

/// Comes after the functions that make arrays, which it extends.
void add_records(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::numpy
