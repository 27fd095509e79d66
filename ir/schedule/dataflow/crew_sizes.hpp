// How much work the loops of a crew have, as far as the host can tell before the kernel.
#pragma once

#include "ir/schedule/nest.hpp"

namespace pk2cpp::ir::schedule {

class CrewSizes {
 public:
  /// `loop` is all that the crew runs. It must outlive this.
  CrewSizes(const Stmt& loop, const Draft& draft)
      : loop_(&loop), draft_(&draft), effects_(draft.effects(loop)) {}

  struct Size {
    Expr points;
    Expr steps;  // Of the inner loops of each.
  };

  /// The most that it has within the loops `around` it, if that can be told.
  std::optional<Size> of(const Nest& nest, std::vector<const For*> around) const;

  /// Counts a nest, each of whose points has `width` threads.
  void add(const Nest& nest, const Size& size, const Expr& width);

  /// Counts what one thread runs.
  void add_alone(const Block& block, const std::vector<const For*>& around);

  bool is_empty() const { return nests_ == 0; }
  Expr most_threads() const;
  Expr mean_steps() const { return mean_of(steps_); }
  Expr mean_operations() const { return mean_of(operations_); }

 private:
  struct Length {
    Expr most;
    bool is_of_axis;  // All that is known is that the range runs along an axis of this length.
  };

  std::optional<Length> longest(const Range& range, const Block& body,
                                const std::vector<const For*>& around) const;
  std::optional<Expr> steps_in(const Block& body, const Expr& points,
                               std::vector<const For*> around) const;
  bool is_known(const Expr& expr) const;
  Expr mean_of(const Expr& total) const;

  const Stmt* loop_;
  const Draft* draft_;
  Effects effects_;
  std::vector<Expr> threads_;
  Expr steps_ = integer(0, loop_->span);
  Expr operations_ = integer(0, loop_->span);
  int nests_ = 0;
};

}  // namespace pk2cpp::ir::schedule
