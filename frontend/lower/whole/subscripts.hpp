// Subscripts of whole arrays: slices, new axes, masks and arrays of indices.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

Value subscript(Context& cx, const Value& container, const Values& indices, Span span);

/// For each axis, the indices of the elements that are true.
std::vector<Array> nonzero(Context& cx, const Array& array);

/// The places of an array that has a mask, as a vector.
Array gathered(Context& cx, const Array& masked);

}  // namespace pk2cpp::frontend::whole
