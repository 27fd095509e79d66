// How a type meets an annotation, or the boundary between the host and a kernel.
#pragma once

#include <optional>

#include "frontend/types/ir_names.hpp"

namespace pk2cpp::frontend {

/// The type that `annotation` gives to a value of type `actual`. Nothing if they contradict. An
/// annotation accepts anything where it has the type None, and a list of any length.
std::optional<Type> annotated_type(const Type& annotation, const Type& actual);

/// What a class means as an annotation. It has many records, and this stands for any of them.
Type any_object();

/// What an annotation such as `pk.View1D[float, 3]` stands for as a value, if it states every
/// length.
std::optional<Type> as_small_array(const Type& view);

/// The type of a variable with this annotation. One declared `float` accumulates in 64 bits.
Type as_declared(const Type& number);

/// The type that a host value has in a kernel, if it can be passed to one.
std::optional<Type> as_kernel_argument(const Type& type);

}  // namespace pk2cpp::frontend
