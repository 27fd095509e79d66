// The dtypes of structured arrays as values, and the structs that they are in C++.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend {

Value as_dtype(std::shared_ptr<const RecordType> dtype, Span span);

/// Null unless the value is such a dtype.
std::shared_ptr<const RecordType> record_type_in(const Value& value);

/// The struct with its fields, in the compiler's own layout.
Type struct_of(Context& cx, const std::shared_ptr<const RecordType>& dtype, Span span);

}  // namespace pk2cpp::frontend
