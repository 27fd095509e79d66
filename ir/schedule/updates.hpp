// Conflicting updates: as reductions in registers, or as plain stores.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// A loop whose updates of fixed elements go to partial results instead.
struct Reduction {
  For loop;
  std::vector<Accumulator> accumulators;
  Block before;         // Declares the results.
  Block after;          // Updates the elements with them.
  SymbolSet targets;    // What those are elements of.
  SymbolSet colliding;  // What the iterations still update in common.
};

enum class Partials {
  PerLane,  // A Parallel will declare them, and combine them into the results.
  One,      // The loop stays sequential, and its partial results are the results.
};

/// Nothing if the loop's iterations must keep their order, or no such update can be deferred.
std::optional<Reduction> as_reduction(const Stmt& loop, Partials partials,
                                      const Assumptions& assumed, const Draft& draft);

/// Defers the updates of fixed elements in the sequential loops of one thread.
void use_registers(Block& block, const Assumptions& assumed, const Draft& draft);

/// Makes partial results of the variables that the loop changes, if they are all sums whose terms
/// may be regrouped and nothing else ties its iterations. Each result is the variable itself.
std::optional<std::vector<Accumulator>> regroup_sums(Stmt& loop, const Draft& draft);

/// A plain update of the place.
Stmt fold(AtomicOp op, const Expr& place, const Expr& value, Span span);

/// Makes a plain assignment of each update, except for those of the views in `atomic`.
void make_updates_plain(std::span<Stmt> statements, const SymbolSet& atomic = {});

}  // namespace pk2cpp::ir::schedule
