// Sums and their kin over the axes of whole arrays, and products, which are sums too.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

enum class Fold { Sum, Product, Minimum, Maximum };

/// The result lacks the `axes`, which must be all of them if the array has a mask.
Array reduce(Context& cx, const Array& array, const std::vector<bool>& axes, Fold fold);

/// As in np.einsum, a letter stands for each axis. Those that `result` lacks are summed over.
Array contract(Context& cx, std::vector<Array> factors, const std::vector<std::string>& letters,
               const std::string& result, Span span);

Value matrix_product(Context& cx, const Value& left, const Value& right, Span span);

}  // namespace pk2cpp::frontend::whole
