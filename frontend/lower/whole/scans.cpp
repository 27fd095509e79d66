#include "frontend/lower/whole/scans.hpp"

#include <algorithm>

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::frontend::whole {
namespace {

constexpr Integer piece_length = 64;

using Visitor = std::function<void(const Indices&)>;

/// Runs of a vector, or the rows of any other array.
class Pieces {
 public:
  Pieces(Context& cx, const Shape& shape, Span span) : cx_(cx), shape_(shape), span_(span) {}

  Expr count() const {
    if (shape_.size() > 1) return shape_[0];
    return ir::binary(BinaryOp::FloorDivide, ir::plus(shape_[0], piece_length - 1),
                      ir::integer(piece_length, span_));
  }

  void for_each_in(const Expr& piece, const Visitor& visit) const {
    if (shape_.size() > 1) {
      return for_each_index(cx_, {shape_.begin() + 1, shape_.end()}, span_, [&](Indices indices) {
        indices.insert(indices.begin(), piece);
        visit(indices);
      });
    }
    const Expr length = ir::integer(piece_length, span_);
    const Expr first = ir::times(piece, length);
    const Expr own =
        ir::intrinsic(Builtin::Min, ir::int_type(), span_, {length, ir::minus(shape_[0], first)});
    for_each_index(cx_, {own}, span_,
                   [&](const Indices& indices) { visit({ir::plus(first, indices[0])}); });
  }

 private:
  Context& cx_;
  Shape shape_;
  Span span_;
};

/// How many elements are chosen before each piece, and last how many in all.
Array starts_of(Context& cx, const Pieces& pieces, const Expr& count, const Formula& mask,
                Span span) {
  Array starts = allocate(cx, "starts", {ir::plus(count, 1)}, ir::int_type(), span);
  const auto add = [&](const Expr& piece, const Expr& value) {
    const Expr term = convert(cx, value, starts.type);
    cx.emit(ir::Evaluate{ir::atomic(ir::AtomicOp::Add, starts.at({ir::plus(piece, 1)}), {term})},
            span);
  };
  for_each_index(cx, starts.shape, span, [&](const Indices& piece) {
    cx.emit(ir::Assign{starts.at(piece), convert(cx, ir::integer(0, span), starts.type)}, span);
  });
  for_each_index(cx, {count}, span, [&](const Indices& piece) {
    pieces.for_each_in(piece[0], [&](const Indices& indices) { add(piece[0], mask(indices)); });
  });
  for_each_index(cx, {count}, span, [&](const Indices& piece) { add(piece[0], starts.at(piece)); });
  keep_order(cx.block->back());
  return starts;
}

/// A mask, with how many elements it chooses.
struct Census {
  Shape shape;
  Indices indices;
  Expr element;  // The mask's, at those.
  Expr pieces;
  Array starts;
  Expr count;
};
using Censuses = std::vector<Census>;

/// Whether the block has taken it, and nothing since then may have changed its mask.
bool still_holds(Context& cx, const Census& census) {
  const auto taken = std::ranges::find_if(*cx.block, [&](const ir::Stmt& stmt) {
    return stmt.as<ir::Declare>() != nullptr && census.count.is(stmt.as<ir::Declare>()->symbol);
  });
  const std::span<const ir::Stmt> since(taken, cx.block->end());
  const ir::SymbolSet stored = ir::stored_views(since);
  const auto may_be_stored = [&](const Expr& part) {
    const auto* view = part.type().is(TypeKind::View) ? part.as<ir::Variable>() : nullptr;
    return view != nullptr && std::ranges::any_of(stored, [&](SymbolId other) {
             return may_share_memory(cx, view->symbol, other);
           });
  };
  // A kernel's name for a row, say, is not known to be part of its array.
  const auto hides_stores = [](const Expr& part) {
    if (part.type().is(TypeKind::View))
      return part.as<ir::Variable>() == nullptr && !allocates(part);
    return part.effect() == ir::Effect::Writes && part.as<ir::Atomic>() == nullptr &&
           !part.is(Builtin::Raise);
  };
  const auto renames_stored = [&](const ir::Stmt& stmt) {
    const auto* declare = stmt.as<ir::Declare>();
    return declare != nullptr && stored.contains(declare->symbol) &&
           !(declare->value && allocates(*declare->value));
  };
  return !since.empty() && !ir::contains(since, hides_stores) &&
         !ir::has_statement(since, renames_stored) &&
         !ir::contains(census.element, may_be_stored) &&
         !ir::mentions(census.element, ir::assigned_in(since, cx.module));
}

/// Selections by one mask, as in `x[inside], y[inside]`, share it. So their lengths are one size.
Census census_of(Context& cx, const Shape& shape, const Formula& mask, Span span) {
  auto& known = cx.round.attachments.get<Censuses>();
  const auto are_one = [&](const Expr& a, const Expr& b) { return are_equal(cx, a, b); };
  for (const Census& census : known) {
    if (still_holds(cx, census) && std::ranges::equal(census.shape, shape, are_one) &&
        ir::same(census.element, element_at(cx, mask, census.indices)))
      return census;
  }
  const Pieces pieces(cx, shape, span);
  const Expr piece_count = pin(cx, "pieces", pieces.count(), {{ir::integer(0, span)}});
  const Array starts = starts_of(cx, pieces, piece_count, mask, span);
  const Expr count = cx.temporary("count", ir::int_type(), starts.at({piece_count}), span);
  cx.frame->arrays->bounds[count.as<ir::Variable>()->symbol] = {{ir::integer(0, span)}};
  const Indices indices = any_indices(cx, shape);
  known.push_back({shape, indices, element_at(cx, mask, indices), piece_count, starts, count});
  return known.back();
}

}  // namespace

std::vector<Array> compact(Context& cx, const Shape& shape, const Formula& mask,
                           const std::vector<Array>& arrays, Span span) {
  const Pieces pieces(cx, shape, span);
  const Census census = census_of(cx, shape, mask, span);
  const Array& starts = census.starts;
  std::vector<Array> results;
  results.reserve(arrays.size());
  for (const Array& array : arrays)
    results.push_back(allocate(cx, "chosen", {census.count}, array.type, span));

  const auto take = [&](const Indices& indices, const Expr& next) {
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const Expr item = convert(cx, arrays[i].at(indices), results[i].type);
      cx.emit(ir::Assign{results[i].at({next}), item}, span);
    }
    cx.emit(ir::Assign{next, ir::plus(next, 1)}, span);
  };
  for_each_index(cx, {census.pieces}, span, [&](const Indices& piece) {
    const Expr next = cx.temporary("next", ir::int_type(), starts.at(piece), span);
    ir::Block scan = cx.collect([&] {
      pieces.for_each_in(piece[0], [&](const Indices& indices) {
        const Expr is_chosen = mask(indices);
        cx.emit(ir::only_if(is_chosen, cx.collect([&] { take(indices, next); }), span));
      });
    });
    keep_order(scan.back());
    const Expr has_any = ir::binary(BinaryOp::Less, next, starts.at({ir::plus(piece[0], 1)}));
    cx.emit(ir::only_if(has_any, std::move(scan), span));
  });
  return results;
}

}  // namespace pk2cpp::frontend::whole
