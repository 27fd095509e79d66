#include "ir/schedule/cpu/lines.hpp"

#include <fmt/core.h>

#include "ir/schedule/cpu/inner_loops.hpp"
#include "ir/schedule/jam.hpp"

namespace pk2cpp::ir::schedule {
namespace {

Nest with_body(Nest nest, const std::optional<Interior>& interior) {
  if (interior) nest.body = interior->body;
  return nest;
}

Expr extreme_of(Builtin which, std::vector<Expr> bounds, const Expr& other) {
  if (bounds.empty()) return other;
  bounds.push_back(other);
  return intrinsic(which, int_type(), other.span(), std::move(bounds));
}

std::string first_words(Span span, const Draft& draft) {
  const std::string_view text = draft.sources.file(span).text(span);
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

}  // namespace

Lines::Lines(const Nest& nest, const Draft& draft)
    : nest_(nest),
      draft_(draft),
      interior_(nest.independent && nest.commutes() ? find_interior(nest, draft) : std::nullopt),
      inside_(with_body(nest, interior_)),
      strips_(choose_strips(inside_, draft)),
      outputs_(nest, draft) {
  // Around loops that no strip enters, the tests at the edges cost next to nothing.
  if (strips_ == Strips::None && depth_of(nest.body) > 0) interior_.reset();
  if (!interior_ && !outputs_.empty())
    streams_ =
        Builder(draft.module, &before_launch).temporary("streams", outputs_.outgrow_caches());
}

int Lines::width() const {
  return strips_ == Strips::None || strips_ == Strips::Wide ? 1
                                                            : strip_width(strips_, inside_, draft_);
}

Block Lines::plain(const Nest& nest, const Expr& first, const Expr& last) {
  const Span span = nest.span;
  const SymbolId index = nest.ranges.back().index;
  Stmt loop = loop_over(index, first, last, nest.body, span);
  Block& body = loop.as<For>()->body;
  if (!nest.independent) return {loop};
  if (auto ahead = with_prefetches(loop, draft_)) {
    draft_.remark(span, "fetched the targets of atomic updates some iterations ahead");
    return std::move(*ahead);
  }
  if (!suits_lanes(body, draft_)) {
    Block block;
    use_lanes(body, nest, block, draft_);
    block.push_back(std::move(loop));
    return block;
  }
  const std::optional<Span> obstacle = draft_.cost(body).scalar;
  if (obstacle) {
    if (auto cut =
            nest.accumulators.empty() ? in_lanes_between_calls(loop, draft_) : std::nullopt) {
      is_cut_at_calls_ = true;
      return std::move(*cut);
    }
    if (const bool is_an_end = interior_ && &nest == &nest_; !is_an_end) {
      draft_.remark(
          *obstacle,
          fmt::format("did not use vector lanes for {}: they have no instruction for '{}'",
                      draft_.quoted(index), first_words(*obstacle, draft_)));
    }
    return {loop};
  }
  if (nest.accumulators.empty()) return vector_loop(std::move(loop), draft_);
  if (!nest.commutes()) return {loop};
  std::vector<Accumulator> parts;
  for (const Accumulator& whole : nest.accumulators) {
    parts.push_back({draft_.module.add(draft_.module[whole.symbol]), whole.reducer, whole.symbol});
    draft_.module[parts.back().symbol].name += "_part";
    substitute(body, whole.symbol, draft_.variable(parts.back().symbol));
  }
  draft_.remark(span, "kept several partial results in vector registers");
  return {run_by(Schedule::Lanes, Level::Host, {first, last}, {index}, std::move(body), span,
                 std::move(parts))};
}

/// One loop runs both ends, to be compiled only once.
Block Lines::edges(const Expr& first, const Expr& head, const Expr& tail, const Expr& last) {
  if (same(first, head)) return plain(nest_, tail, last);
  const Span span = nest_.span;
  const SymbolId end = draft_.new_index("end", span);
  const Expr is_head = binary(BinaryOp::Equal, draft_.variable(end), integer(0, span));
  return {loop_over(end, integer(0, span), integer(2, span),
                    plain(nest_, select(is_head, first, tail), select(is_head, head, last)), span)};
}

Block Lines::run(const Expr& first, const Expr& last) {
  if (!interior_ && strips_ == Strips::None && !streams_) return plain(nest_, first, last);
  const Span span = nest_.span;
  Block block;
  Builder out(draft_.module, &block);
  Expr head = first;
  Expr tail = last;
  if (interior_) {
    const auto if_inner = [&](const Expr& bound, const Expr& otherwise) {
      return interior_->is_inner_line ? select(*interior_->is_inner_line, bound, otherwise) : bound;
    };
    if (!interior_->starts.empty())
      head = out.temporary(
          "head",
          if_inner(smaller(extreme_of(Builtin::Max, interior_->starts, first), last), first));
    if (!interior_->stops.empty())
      tail = larger(extreme_of(Builtin::Min, interior_->stops, last), head);
    tail = if_inner(tail, head);
    draft_.remark(span, "set apart the ends of " + draft_.quoted(nest_.ranges.back().index) +
                            ", so that the rest needs no wrapping, clamping or tests");
  } else if (streams_) {
    head = out.temporary("head",
                         select(*streams_, smaller(plus(first, outputs_.lead(first)), last), last));
  }
  const int multiple = streams_ ? outputs_.width() : width();
  if (multiple > 1)
    tail = minus(tail, binary(BinaryOp::Modulo, minus(tail, head), integer(multiple, span)));
  if (!same(tail, last)) tail = out.temporary("tail", tail);

  if (streams_) {
    out.emit(outputs_.stream(head, tail));
  } else if (strips_ != Strips::None) {
    out.emit(in_strips(strips_, inside_, head, tail, in_worker, draft_));
  } else {
    out.splice(plain(inside_, head, tail));
  }
  if (!same(head, first) || !same(tail, last)) out.splice(edges(first, head, tail, last));
  return block;
}

}  // namespace pk2cpp::ir::schedule
