// NumPy's functions that make arrays, in array functions.
#pragma once

#include "frontend/lower/elements.hpp"
#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::numpy {

void add_whole_creation(Catalogue& catalogue);

/// Raises a ValueError for a negative extent.
Shape shape_in(Context& cx, const Value& given);

/// np.mgrid[...] and np.ogrid[...].
Value grid(bool is_dense, Span span);

}  // namespace pk2cpp::frontend::numpy
