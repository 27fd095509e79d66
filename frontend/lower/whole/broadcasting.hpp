// Brings arrays to one shape, and applies functions of numbers to them.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

/// Kernels work out signed integers in 64 bits, where NumPy's keep their width.
Expr narrowed(Context& cx, const Expr& result, const Values& operands);

/// Raises a ValueError unless they fit together.
Shape broadcast(Context& cx, std::vector<Array>& operands, Span span);
Array broadcast_to(Context& cx, const Array& array, const Shape& shape, Span span);

/// Raises a ValueError, which shows the shapes, unless two extents are equal.
void require_equal(Context& cx, const Expr& first, const Expr& second, std::string_view fault,
                   const std::vector<Shape>& shapes, Span span);

/// Whether both have masks, that choose the same elements.
bool have_one_mask(Context& cx, const Array& first, const Array& second);

Value map(Context& cx, const Values& operands, Span span,
          const std::function<Value(const Values&)>& function);

}  // namespace pk2cpp::frontend::whole
