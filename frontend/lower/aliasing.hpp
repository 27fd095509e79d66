// Kernels hold lists, arrays and objects by value. A second name is a copy, unless
// check/second_names.cpp finds that the difference shows: then it stands for the first one's place.
#pragma once

#include "frontend/state/context.hpp"
#include "frontend/state/mutability.hpp"

namespace pk2cpp::frontend {

/// Binds the name to the place that `value` is, if an earlier round found that it must.
bool bind_as_alias(Context& cx, const std::string& name, const Expr& value, Span span);
Expr read_alias(Context& cx, const Binding& binding, const std::string& name, Span span);

/// The same number, whatever is assigned from now on.
Expr pinned(Context& cx, const Expr& index);

}  // namespace pk2cpp::frontend
