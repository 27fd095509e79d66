// A nest of parallel loops over a box: what a launch and a map both are to the scheduler.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

struct Nest {
  std::vector<Range> ranges;  // Each counts by one, between bounds that the host can evaluate.
  Block body;
  std::vector<Accumulator> accumulators;
  std::string label;
  Span span;

  /// The steps of different iterations may be mixed, and no view has a second name. If not, each
  /// iteration runs whole and as written.
  bool independent = true;
  bool keeps_order = false;  // Of its indices.

  Block rolled_body = {};  // The same before its short loops were unrolled, if that is known.

  SymbolSet indices() const;
  Expr size() const;

  /// Whether the value is the same in all iterations, and the host can evaluate it.
  bool is_fixed(const Expr& expr, const Draft& draft) const;

  /// Whether its partial results may meet in any order, and from any part of an iteration.
  bool commutes() const;

  /// As sequential loops.
  Stmt as_loops() const;
};

/// One schedule, for the calls in which `guard` holds.
struct Alternative {
  std::optional<Expr> guard;
  Block body;
};

Block first_that_applies(std::vector<Alternative> alternatives, Span span);

/// Whether the iterations of a loop in the nest's body depend on each other only through its
/// partial results.
bool is_parallel(const Stmt& loop, const Nest& nest, const Draft& draft);

/// Makes ranges of the parallel loops that are all that the body does. Says if there were any.
bool absorb_inner_loops(Nest& nest, const Draft& draft);

/// Positions among the ranges.
struct Order {
  std::size_t fastest;
  std::size_t across;  // Some view runs along this instead. It is `fastest` if none does.
};
Order order_by_memory(const Nest& nest, const Draft& draft);

/// Moves the fastest range to the end and the one across it just before, and says so.
void put_in_order(Nest& nest, const Order& order, const Draft& draft);

/// Gives declarations of the bounds, which the ranges then name, since a kernel has no policy.
Block hold_bounds(Nest& nest, const Draft& draft);

/// Declarations of the indices of the point at `position`, with the last changing fastest.
Block locate(const Nest& nest, const Expr& position);

/// About how often one iteration runs the body of its deepest loop.
Expr steps_of(const Nest& nest, const Draft& draft);

/// The views in which each iteration has elements of its own, and touches no others.
SymbolSet own_views(const Nest& nest, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
