// NumPy's functions that measure, rearrange and join arrays, in array functions.
#pragma once

#include "frontend/lower/library.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::numpy {

void add_whole_shapes(Catalogue& catalogue);

/// Each counted from the start. None stands for all.
std::vector<std::size_t> axes_in(Context& cx, const Value& given, std::size_t rank);
std::size_t axis_in(Context& cx, const Value& given, std::size_t rank);

/// With axes of length 1 wherever `is_new` says so.
whole::Array with_new_axes(const whole::Array& array, const std::vector<bool>& is_new);

}  // namespace pk2cpp::frontend::numpy
