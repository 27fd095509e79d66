// An array function as a function of the IR.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

/// Finds or makes it. It takes a carrier of the execution space, of the type `policy`, and then the
/// parameters that `body` adds. That gives its result.
Frame& function_for(Context& cx, const Closure& closure, const std::string& key, const Type& policy,
                    Span use, const std::function<Value()>& body);

Expr add_parameter(Context& cx, const std::string& name, const Type& type, Span span);

}  // namespace pk2cpp::frontend::whole
