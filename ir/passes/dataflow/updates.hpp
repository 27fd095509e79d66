// Conflicting updates: as reductions in registers, or as plain stores.
#pragma once

#include "ir/passes/dataflow/building.hpp"

namespace pk2cpp::ir::dataflow {

/// A loop whose updates of fixed elements go to partial results instead.
struct Reduction {
  For loop;
  std::vector<Accumulator> accumulators;
  Block before;       // Declares the results.
  Block after;        // Updates the elements with them.
  Symbols targets;    // What those are elements of.
  Symbols colliding;  // What the iterations still update in common.
};

enum class Partials {
  PerLane,  // A Parallel will declare them, and combine them into the results.
  One,      // The loop stays sequential, and its partial results are the results.
};

/// Nothing if the loop's iterations must keep their order, or no such update can be deferred.
std::optional<Reduction> as_reduction(const Stmt& loop, Partials partials, const Scope& scope,
                                      const Program& program);

/// Defers the updates of fixed elements in the sequential loops of one thread.
void use_registers(Block& block, const Scope& scope, const Program& program);

Expr identity_of(AtomicOp op, Scalar scalar, Span span);

/// Makes a plain assignment of each update, except for those of the views in `atomic`.
void make_updates_plain(std::span<Stmt> statements, const Symbols& atomic = {});

}  // namespace pk2cpp::ir::dataflow
