// The type that two others have in common.
#pragma once

#include <optional>

#include "frontend/types/ir_names.hpp"

namespace pk2cpp::frontend {

/// The type of `a + b`, by NumPy's rules, before signed integers widen to 64 bits.
Type promote(const Type& a, const Type& b);

/// The same for the elements of whole arrays, whose integers never widen further than they must.
Type promote_elements(const Type& a, const Type& b);

/// The narrowest type that holds both, if there is one.
std::optional<Type> join(const Type& a, const Type& b);

/// The boolean that an operator gives: NumPy's, if either operand is NumPy's.
Type truth_of_both(const Type& a, const Type& b);

}  // namespace pk2cpp::frontend
