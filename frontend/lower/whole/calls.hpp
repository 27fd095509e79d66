// The functions that an array function calls are written out in it, to be optimised with it.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

Value call_inline(Context& cx, const Closure& closure, Arguments arguments);

/// Lowers the body in a scope of its own, once `bind` has bound the parameters. Gives its result.
Value write_out(Context& cx, const Closure& closure, Span use, const std::function<void()>& bind);
void bind_parameter(Context& cx, const syntax::Parameter& parameter, const Value& argument);

/// The same in the current scope.
Value lower_inline(Context& cx, const syntax::Function& definition);

}  // namespace pk2cpp::frontend::whole
