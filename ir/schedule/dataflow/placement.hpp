// Dividing a program between the host and a space whose memory the host may not reach.
#pragma once

#include "ir/schedule/nest.hpp"

namespace pk2cpp::ir::schedule {

/// Decides which loops become launches of many workers.
class Placer {
 public:
  explicit Placer(const Draft& draft) : draft_(draft) {}
  virtual ~Placer() = default;

  /// What lies between those launches runs in one worker of the space, so that no array moves.
  /// The host keeps the control flow around them, and fetches any element that this needs.
  Block place(Block block, const Assumptions& assumed);

  /// The same for a whole program, whose numbers then stay on the device where they can.
  Block place_program(Block block, const Assumptions& assumed);

 protected:
  virtual bool is_wide(const Stmt& loop, const Assumptions& assumed) const = 0;

  /// For a For or a While that is wide, or holds a loop that is. Nothing leaves it to the host.
  virtual std::optional<Block> launch(const Stmt& loop, const Assumptions& assumed) = 0;

  /// For a statement that one worker would run: a way to share its work, already placed.
  virtual std::optional<Alternative> spread(const Stmt& /*stmt*/, const Assumptions& /*assumed*/) {
    return std::nullopt;
  }

  bool holds_wide_loop(const Stmt& stmt, const Assumptions& assumed) const;

  bool needs_host(std::span<const Stmt> statements) const;

  /// Whether a kernel can run them, given that it has only copies of the host's variables.
  bool fits_kernel(std::span<const Stmt> statements) const;

  /// The statement itself on the host, with the blocks in it placed.
  Stmt on_host(Stmt stmt, const Assumptions& assumed);

  /// Declares a variable for each bound of the loop that needs an element. Gives the declarations.
  Block fetch_bounds(For& loop) const;

  /// A launch over a range, with the allocations that its body needs before it.
  Block launch_range(For loop, Span span) const;

  const Draft& draft_;
  SymbolSet scalars_;  // The arrays of one element in a whole program.

 private:
  Expr fetched(const Expr& expr) const;
  Block in_one_worker(Block body) const;
};

/// Each outermost map is a launch over its first index, and its updates stay atomic.
Block schedule_plainly(Block block, const Assumptions& assumed, const Draft& draft);

/// One worker runs everything in order, which is right even if the arguments overlap.
Block schedule_in_order(Block block, const Assumptions& assumed, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
