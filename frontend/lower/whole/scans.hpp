// Work in which an element's place or value depends on all earlier ones. It is cut into pieces, so
// that only a short pass over the pieces' totals runs in order.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

/// The vectors of the `arrays`' elements where `mask` holds.
std::vector<Array> compact(Context& cx, const Shape& shape, const Formula& mask,
                           const std::vector<Array>& arrays, Span span);

}  // namespace pk2cpp::frontend::whole
