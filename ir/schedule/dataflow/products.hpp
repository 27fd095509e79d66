// Nests of three loops that add f(i, k) * g(k, j) to an element of their own for each i and j.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

bool is_product(const Stmt& loop, const Assumptions& assumed, const Draft& draft);

/// If there are products inside the loop: whether one has so many steps.
std::optional<Expr> has_large_products(const Stmt& loop, Integer steps, const Assumptions& assumed,
                                       const Draft& draft);

/// Offers the nest to BLAS first, if it is a plain product. `otherwise` is its own schedule.
Block unless_by_library(const Stmt& loop, Block otherwise, const Assumptions& assumed,
                        const Draft& draft);

/// Tiled products that do the same, if the nest is one.
std::optional<Block> tile_product(const Stmt& loop, const Assumptions& assumed, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
