// Nests of three loops that add f(i, k) * g(k, j) to an element of their own for each i and j.
#pragma once

#include "ir/passes/dataflow/building.hpp"

namespace pk2cpp::ir::dataflow {

bool is_product(const Stmt& loop, const Scope& scope, const Program& program);

/// Calls of pk::tiled_product that do the same, if the nest is one.
std::optional<Block> tile_product(const Stmt& loop, const Scope& scope, const Program& program);

}  // namespace pk2cpp::ir::dataflow
