#include "ir/schedule/cpu/workers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/schedule/cpu/inner_loops.hpp"
#include "ir/schedule/cpu/lines.hpp"
#include "ir/schedule/forwarding.hpp"
#include "ir/schedule/jam.hpp"
#include "ir/schedule/products.hpp"
#include "ir/schedule/registers.hpp"
#include "ir/schedule/scatters.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int tile_side = 64;
constexpr int streamed_tile_height = 4096;  // A streamed line costs the same wherever it lies.
constexpr Integer largest_copy = 64 << 20;
constexpr int operations_per_step = 4;

/// A compiler checks this many pairs of accesses for overlap by itself, to vectorise a loop.
constexpr int most_checked_pairs = 10;

/// Runs the last level of some loops, between two bounds.
using Innermost = std::function<Block(const Expr&, const Expr&)>;

/// Whether some iterations may be much longer than others.
bool is_uneven(const Nest& nest, const Draft& draft) {
  const SymbolSet varying = varying_with(nest.indices(), nest.body, draft.module);
  return has_statement(nest.body, [&](const Stmt& stmt) {
    if (stmt.as<While>() != nullptr || (stmt.as<Break>() != nullptr)) return true;
    if (const auto* loop = stmt.as<For>())
      return !trip_count(*loop) && mentions(minus(loop->stop, loop->start), varying);
    const auto* lanes = stmt.as<Parallel>();
    if (lanes != nullptr) return mentions(minus(lanes->domain[1], lanes->domain[0]), varying);
    return depth_of({&stmt, 1}) > 0 && mentions(*expressions_of(stmt)[0], varying);
  });
}

bool needs_advice(const Nest& nest, const Draft& draft) {
  if (!nest.independent) return false;
  if (depth_of(nest.body) > 0) {
    return std::ranges::any_of(innermost_loops(nest.body),
                               [&](const Stmt* loop) { return has_terms_for_lanes(*loop, draft); });
  }
  const Cost cost = draft.cost(nest.body);
  int stores = 0;
  walk(nest.body, [&](const Stmt& stmt) { stores += is_store(stmt) ? 1 : 0; });
  return !cost.scalar && !cost.lists && stores > 1 &&
         stores * (cost.loads - 1) > most_checked_pairs;
}

class Sharer {
 public:
  Sharer(Nest nest, bool has_tiles, const Draft& draft)
      : nest_(std::move(nest)),
        span_(nest_.span),
        has_tiles_(has_tiles),
        draft_(draft),
        out_(draft.module, &block_),
        first_(draft.new_index("first", span_)),
        last_(draft.new_index("last", span_)) {}

  Shared run() {
    out_.splice(hold_bounds(nest_, draft_));
    const Scatters scatters(nest_, draft_);
    has_tiles_ = has_tiles_ && scatters.views().empty();
    Lines lines(nest_, draft_);
    out_.splice(std::move(lines.before_launch));
    levels_ = nest_.ranges;
    Expr work = steps_of(nest_, draft_);
    if (has_tiles_) {
      cut_tiles(lines);
      work = times(work, integer(Integer{tile_side} * tile_side, span_));
    }
    if (levels_.size() > 1)
      width_ = out_.temporary("width", length_of(levels_[1].start, levels_[1].stop));
    for (const Range& level : std::span(levels_).subspan(std::min<std::size_t>(levels_.size(), 2)))
      work = times(work, minus(level.stop, level.start));

    Block body = share_of(lines);
    const bool scatters_privately = !scatters.views().empty();
    if (scatters_privately) body = with_copies(scatters, std::move(body));
    launch(std::move(body), work, scatters_privately ? 0 : lines.width());
    return {std::move(block_),
            lines.is_special() || scatters_privately || needs_advice(nest_, draft_)};
  }

 private:
  /// `multiple` is 0 if each worker must have one piece.
  void launch(Block body, const Expr& steps, int multiple) {
    const int operations = draft_.cost(nest_.body).operations;
    const Expr work = times(steps, integer(std::max(operations / operations_per_step, 1), span_));
    std::vector<Expr> domain = {draft_.space, levels_[0].start, levels_[0].stop, work};
    if (width_) {
      domain[1] = integer(0, span_);
      domain[2] = times(length_of(levels_[0].start, levels_[0].stop), *width_);
    }
    const bool in_turns =
        multiple > 0 && !nest_.keeps_order && nest_.commutes() && is_uneven(nest_, draft_);
    if (in_turns) domain.push_back(integer(multiple, span_));
    draft_.remark(span_,
                  fmt::format("shared {} among the workers{}, unless it is too small for a launch",
                              draft_.quoted(nest_.ranges[0].index),
                              in_turns ? ", in turns since its iterations differ in length" : ""));
    out_.emit(run_by(in_turns ? Schedule::Turns : Schedule::Shares, Level::Host, std::move(domain),
                     {first_, last_}, std::move(body), span_, nest_.accumulators, nest_.label));
  }

  Block share_of(Lines& lines) const {
    const Innermost line = [&](const Expr& first, const Expr& last) {
      return lines.run(first, last);
    };
    const Innermost tiles = [&](const Expr& first, const Expr& last) {
      return tiles_of(lines, first, last);
    };
    Block loops = loops_around(has_tiles_ ? tiles : line);
    Block body = std::move(lines.in_worker);
    append(body, std::move(loops));
    return body;
  }

  /// The workers share the points of the first two levels, since the first alone may be short.
  Block loops_around(const Innermost& innermost) const {
    const Expr first = draft_.variable(first_);
    const Expr last = draft_.variable(last_);
    if (!width_) return innermost(first, last);
    const Range& outer = levels_[0];
    const Range& inner = levels_[1];
    const std::string name = draft_.module[inner.index].name;
    Block body;
    Builder out(draft_.module, &body);
    const Expr passed =
        out.temporary("passed", times(minus(draft_.variable(outer.index), outer.start), *width_));
    const Expr start = out.temporary(
        name + "_first", plus(inner.start, larger(minus(first, passed), integer(0, span_))));
    const Expr stop =
        out.temporary(name + "_last", plus(inner.start, smaller(minus(last, passed), *width_)));
    if (levels_.size() == 2) {
      out.splice(innermost(start, stop));
    } else {
      const Range& line = levels_.back();
      Block loops = {only_if(binary(BinaryOp::Less, line.start, line.stop),
                             innermost(line.start, line.stop), span_)};
      for (std::size_t at = levels_.size() - 1; at-- > 2;)
        loops = {loop_over(levels_[at].index, levels_[at].start, levels_[at].stop, std::move(loops),
                           span_)};
      out.emit(loop_over(inner.index, start, stop, std::move(loops), span_));
    }
    return {loop_over(outer.index, plus(outer.start, quotient(first, *width_)),
                      plus(outer.start, plus(quotient(plus(last, -1), *width_), 1)),
                      std::move(body), span_)};
  }

  /// Some view is read across its rows, so a tile takes few of those.
  void cut_tiles(const Lines& lines) {
    const auto side = [&](const char* name, int streamed) {
      const Expr plain = integer(tile_side, span_);
      return lines.streams()
                 ? out_.temporary(name, select(*lines.streams(), integer(streamed, span_), plain))
                 : plain;
    };
    tile_width_ = side("tile_width", lines.outputs().width());
    Range& columns = levels_.back();
    Range& rows = levels_[levels_.size() - 2];
    const Expr none = integer(0, span_);
    const auto parts_of = [&](const Expr& length) {
      return intrinsic(Builtin::RangeLength, int_type(), span_, {rows.start, rows.stop, length});
    };
    // Bands of one height, so that the workers' shares of them are equal.
    const Expr bands = out_.temporary("bands", parts_of(side("most_height", streamed_tile_height)));
    tile_height_ = out_.temporary("tile_height", parts_of(larger(bands, integer(1, span_))));
    // Tiles start where lines of the cache do, so there may be a part of one at each end.
    columns = {draft_.new_index("tile", span_), none,
               plus(quotient(length_of(columns.start, columns.stop), *tile_width_), 2),
               columns.step};
    rows = {draft_.new_index("band", span_), none, bands, rows.step};
  }

  Block tiles_of(Lines& lines, const Expr& first_tile, const Expr& last_tile) const {
    const Range& columns = nest_.ranges.back();
    const Range& rows = nest_.ranges[nest_.ranges.size() - 2];
    const SymbolId tile = levels_.back().index;
    Block line;
    Builder out(draft_.module, &line);
    Expr end = plus(columns.start, times(draft_.variable(tile), *tile_width_));
    if (lines.streams()) end = plus(end, lines.outputs().lead(columns.start));
    end = out.temporary("tile_end", end);
    const Expr left = out.temporary("left", larger(minus(end, *tile_width_), columns.start));
    const Expr right = out.temporary("right", larger(smaller(end, columns.stop), left));
    out.splice(lines.run(left, right));
    const Expr top =
        plus(rows.start, times(draft_.variable(levels_[levels_.size() - 2].index), *tile_height_));
    return {loop_over(tile, first_tile, last_tile,
                      {loop_over(rows.index, top, smaller(plus(top, *tile_height_), rows.stop),
                                 std::move(line), span_)},
                      span_)};
  }

  Block with_copies(const Scatters& scatters, Block atomically) const {
    const auto allocate = [&](const Type& type, std::vector<Expr> extents) {
      return intrinsic(Builtin::PrivateArray, type, span_, std::move(extents));
    };
    const auto for_each = [&](const std::vector<SymbolId>& indices,
                              const std::vector<Expr>& extents, Stmt stmt) {
      for (std::size_t axis = indices.size(); axis-- > 0;)
        stmt = loop_over(indices[axis], integer(0, span_), extents[axis], {stmt}, span_);
      return stmt;
    };
    Scatters::Copies copies = scatters.in_copies(nest_.body, allocate, for_each);
    SymbolSet atomic = stored_views(copies.body);
    std::erase_if(atomic, [&](SymbolId view) { return copies.views.contains(view); });
    make_updates_plain(copies.body, atomic);
    // The iterations now meet in the copies, so each must run whole.
    Nest alone = nest_;
    alone.body = std::move(copies.body);
    use_lanes(alone.body, alone, copies.start, draft_);
    alone.independent = false;
    Lines lines(alone, draft_);
    Block share = share_of(lines);
    if (nest_.independent && depth_of(nest_.body) == 0) find_targets_ahead(share, draft_);
    append(copies.start, std::move(share));
    append(copies.start, std::move(copies.merge));

    Expr updates =
        times(minus(draft_.variable(last_), draft_.variable(first_)), scatters.updates());
    for (const Range& level : std::span(levels_).subspan(std::min<std::size_t>(levels_.size(), 2)))
      updates = times(updates, minus(level.stop, level.start));
    // A copy pays for clearing and merging it only if it gets more updates than it has elements.
    const Expr pays =
        binary(BinaryOp::And,
               binary(BinaryOp::LessEqual, times(integer(2, span_), scatters.elements()), updates),
               binary(BinaryOp::LessEqual, scatters.bytes(), integer(largest_copy, span_)));
    draft_.remark(
        span_,
        fmt::format(
            "gathered each worker's updates of {} in a private copy, if it makes enough of them",
            draft_.quoted(scatters.views())));
    return {{If{{{pays, std::move(copies.start)}}, std::move(atomically)}, span_}};
  }

  Nest nest_;
  Span span_;
  bool has_tiles_;
  const Draft& draft_;
  Block block_;
  Builder out_;
  SymbolId first_;  // The bounds of a worker's share.
  SymbolId last_;
  std::vector<Range> levels_;
  std::optional<Expr> width_;  // Of the second level.
  std::optional<Expr> tile_width_;
  std::optional<Expr> tile_height_;
};

}  // namespace

Shared share_among_workers(Nest nest, const Draft& draft) {
  const std::size_t rank = nest.ranges.size();
  absorb_inner_loops(nest, draft);
  if (nest.independent) forward_stores(nest.body, draft);
  const bool saves_stores = nest.independent && keep_in_registers(nest, draft);
  if (find_product(nest, draft)) {
    Block block = hold_bounds(nest, draft);
    block.push_back(tile(*find_product(nest, draft), nest.label, nest.span, draft));
    return {std::move(block), true};
  }
  const Order order = order_by_memory(nest, draft);
  const bool reorders_loops =
      nest.ranges.size() > rank &&
      (order.fastest + 1 != nest.ranges.size() || !nest.accumulators.empty());
  put_in_order(nest, order, draft);
  Shared shared = Sharer(std::move(nest), order.across != order.fastest, draft).run();
  shared.is_special = shared.is_special || saves_stores || reorders_loops;
  return shared;
}

}  // namespace pk2cpp::ir::schedule
