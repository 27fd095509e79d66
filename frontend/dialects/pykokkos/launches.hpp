// Launches from host code.
#pragma once

#include "frontend/lower/library.hpp"

namespace pk2cpp::frontend::pykokkos {

Value launch_from_host(Invocation& call);

/// How a kernel reaches an object's fields, as it does those of a functor.
HostPath path_to(Context& cx, const Expr& object, const std::string& name);

/// The caller's value for what a kernel has reached. `object` is the functor, if there is one.
Expr captured(Context& cx, const HostPath& source, const std::optional<Expr>& object, Span span);

/// The argument for a launcher's parameter.
Expr passed(Context& cx, const Expr& value, const ir::Symbol& parameter, const Expr& policy);

void add_launches(Catalogue& catalogue);

}  // namespace pk2cpp::frontend::pykokkos
