// What a CPU does with the loops of one iteration, when no other runs beside it.
#pragma once

#include "ir/schedule/nest.hpp"

namespace pk2cpp::ir::schedule {

/// Whether a loop in the nest's body fills the vector lanes with its own steps.
bool vectorises_alone(const Stmt& loop, const Nest& nest, const Draft& draft);

/// Whether enough of each step is arithmetic that needs no earlier one to repay computing it ahead.
bool has_terms_for_lanes(const Stmt& loop, const Draft& draft);

/// Gives the innermost loops of the block to the vector lanes, whole or in part. The lists that
/// this takes are declared in `storage`, outside any loop, since a declaration clears them.
void use_lanes(Block& block, const Nest& nest, Block& storage, const Draft& draft);

/// A loop that counts by one, with the compiler told that its steps are independent.
Block vector_loop(Stmt loop, const Draft& draft);

/// A loop of atomic updates, whose targets are fetched some steps ahead.
std::optional<Block> with_prefetches(const Stmt& loop, const Draft& draft);

/// Makes the innermost loops that store at costly subscripts work those out some steps ahead. A
/// core may not start a load while the address of an earlier store is unknown.
void find_targets_ahead(Block& block, const Draft& draft);

/// For a loop of independent iterations in which only calls have no vector instructions. Nothing
/// if there is little else.
std::optional<Block> in_lanes_between_calls(const Stmt& loop, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
