#include "ir/schedule/dataflow/crew_sizes.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {

std::optional<CrewSizes::Size> CrewSizes::of(const Nest& nest,
                                             std::vector<const For*> around) const {
  Expr points = integer(1, nest.span);
  std::vector<For> loops;
  for (const Range& range : nest.ranges) {
    const std::optional<Length> length = longest(range, nest.body, around);
    if (!length) return std::nullopt;
    points = times(points, length->most);
    loops.push_back({range.index, range.start, range.stop, range.step, {}});
  }
  for (const For& loop : loops) around.push_back(&loop);
  const std::optional<Expr> steps = steps_in(nest.body, points, around);
  return steps ? std::optional(Size{points, *steps}) : std::nullopt;
}

void CrewSizes::add(const Nest& nest, const Size& size, const Expr& width) {
  const Expr steps = integer_value(width) == 1 ? size.steps : quotient(size.steps, width);
  const Expr operations = integer(draft_->cost(nest.body).operations, nest.span);
  steps_ = plus(steps_, steps);
  operations_ = plus(operations_, times(operations, plus(steps, 1)));
  ++nests_;
  const Expr threads = times(size.points, width);
  if (std::ranges::none_of(threads_, [&](const Expr& other) { return same(other, threads); }))
    threads_.push_back(threads);
}

/// A launch of its own may share such a loop out, but only if it is long.
void CrewSizes::add_alone(const Block& block, const std::vector<const For*>& around) {
  constexpr Integer discount = 16;
  const std::optional<Expr> steps = steps_in(block, integer(1, loop_->span), around);
  if (steps && !integer_value(*steps))
    steps_ = plus(steps_, quotient(*steps, integer(discount, loop_->span)));
}

Expr CrewSizes::most_threads() const {
  return threads_.size() == 1 ? threads_[0]
                              : intrinsic(Builtin::Max, int_type(), loop_->span, threads_);
}

std::optional<CrewSizes::Length> CrewSizes::longest(const Range& range, const Block& body,
                                                    const std::vector<const For*>& around) const {
  const bool descends = integer_value(range.step).value_or(1) < 0;
  const Expr length = descends ? minus(range.start, range.stop) : minus(range.stop, range.start);
  const std::optional<Expr> most = extreme(to_expr(affine_of(length), loop_->span), around, true);
  if (most && is_known(*most)) return Length{*most, false};
  for (const Access& access : effects_of(body, draft_->module).accesses) {
    const Expr view = draft_->variable(access.container);
    for (std::size_t axis = 0; axis < access.subscripts.size(); ++axis) {
      if (mentions(access.subscripts[axis], range.index) && is_known(view))
        return Length{extent_of(view, static_cast<int>(axis)), true};
    }
  }
  return std::nullopt;
}

std::optional<Expr> CrewSizes::steps_in(const Block& body, const Expr& points,
                                        std::vector<const For*> around) const {
  const Span span = loop_->span;
  Expr steps = integer(0, span);
  for (const Stmt& stmt : body) {
    Expr trips = integer(stmt.as<While>() != nullptr ? 16 : 1, span);
    const auto* loop = stmt.as<For>();
    if (loop != nullptr) {
      const std::optional<Length> length =
          longest({loop->index, loop->start, loop->stop, loop->step}, loop->body, around);
      if (!length) return std::nullopt;
      // As the rows of a sparse matrix do, the points may divide an array between them.
      trips = length->is_of_axis ? quotient(length->most, larger(points, integer(1, span)))
                                 : length->most;
      around.push_back(loop);
    }
    Expr most = integer(0, span);
    for (const Block* nested : blocks_of(stmt)) {
      const std::optional<Expr> inner = steps_in(*nested, points, around);
      if (!inner) return std::nullopt;
      if (integer_value(*inner) != 0 && !same(most, *inner))
        most = integer_value(most) == 0 ? *inner : larger(most, *inner);
    }
    const bool repeats = loop != nullptr || stmt.as<While>() != nullptr;
    steps = plus(steps, repeats ? times(trips, plus(most, 1)) : most);
    if (loop != nullptr) around.pop_back();
  }
  return steps;
}

/// Whether the host can evaluate it before the kernel.
bool CrewSizes::is_known(const Expr& expr) const {
  return effects_.leaves_alone(expr) && !contains(expr, [&](const Expr& part) {
           const auto* variable = part.as<Variable>();
           return variable != nullptr && !mentions({loop_, 1}, variable->symbol);
         });
}

Expr CrewSizes::mean_of(const Expr& total) const {
  if (nests_ == 1) return total;
  return integer_value(total) ? integer(*integer_value(total) / nests_, loop_->span)
                              : quotient(total, integer(nests_, loop_->span));
}

}  // namespace pk2cpp::ir::schedule
