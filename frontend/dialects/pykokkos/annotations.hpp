// PyKokkos's annotations: views, accumulators, the team, and pk.real.
#pragma once

#include "frontend/state/context.hpp"

namespace pk2cpp::frontend::pykokkos {

/// For Dialect::annotation_type.
std::optional<Type> type_of_annotation(const std::string& path, const std::vector<Type>& items);

/// Nothing unless it is like `pk.View1D[PARTICLE]`, with a structured dtype.
std::optional<Type> view_of_records(Context& cx, const syntax::Expr& annotation, Scope* scope);

/// What a view of this number holds. `int` means 32 bits there.
Scalar element_for(const Type& number);

bool is_accumulator(Context& cx, const syntax::Expr& annotation, Scope* scope);
bool mentions_real(const syntax::Expr& annotation);

/// For `pk.View3D[float, 2, 3]`, whose subscripts after the first are the lengths of its last axes.
std::optional<Type> with_stated_extents(const std::optional<Type>& view, const Values& subscripts);

}  // namespace pk2cpp::frontend::pykokkos
