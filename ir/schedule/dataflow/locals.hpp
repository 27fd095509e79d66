// Where a program's local arrays live.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Declares one with any contents at the end of `block`.
Expr new_array(const std::string& name, Scalar scalar, const std::vector<Expr>& extents,
               Block& block, const Draft& draft);

bool declares_array(const Stmt& stmt);
bool declares_scalar(const Stmt& stmt);  // An array of one element.

/// Sets each element of the array that the statement declares to zero.
Stmt clearing(const Stmt& declaration, const Draft& draft);

/// Whether the shapes of the arrays that they declare are known before the statements start.
bool can_hoist_arrays(std::span<const Stmt> statements, const Draft& draft);

/// Whether the block declares only numbers, and arrays of one element, which can become numbers.
bool declares_only_numbers(const Block& block);

/// Declares an array of one element anew in each loop whose iterations set it before they read it,
/// if nothing else uses it. It then no longer ties those iterations together.
void privatise_scalars(Block& block, const Draft& draft);

/// Turns arrays of one element into variables, unless an Atomic or a launch needs them in memory.
void scalars_to_variables(Block& block, const Draft& draft);

/// Gives the array the largest shape that it has in the `loops`, if nothing else in the code with
/// these effects changes that.
bool enlarge_array(Stmt& declaration, const std::vector<const For*>& loops, const Effects& effects);

/// Moves the allocations out of the body of a launch over the indices of `loops`, with an axis
/// more for each. Gives their declarations.
Block hoist_arrays(Block& body, const std::vector<Range>& loops, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
