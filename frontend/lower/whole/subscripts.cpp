#include "frontend/lower/whole/subscripts.hpp"

#include <algorithm>
#include <utility>

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/reductions.hpp"
#include "frontend/lower/whole/scans.hpp"

namespace pk2cpp::frontend::whole {
namespace {

bool is_slice(const Value& index) {
  return index.as<Expr>() != nullptr && index.as<Expr>()->is(Builtin::Slice);
}

bool is_integer(const Value& index) {
  return index.is(TypeKind::Number) && !index.as<Expr>()->type().is(Scalar::Bool);
}

Expr wrapped(const Expr& index, const Expr& extent) {
  return ir::intrinsic(Builtin::WrapIndex, ir::int_type(), index.span(), {index, extent});
}

Expr is_outside(const Expr& index, const Expr& extent) {
  return ir::binary(
      BinaryOp::Or, ir::binary(BinaryOp::GreaterEqual, index, extent),
      ir::binary(BinaryOp::Less, index, ir::minus(ir::integer(0, index.span()), extent)));
}

bool checks_indices(const Context& cx) {
  return cx.takes_arrays_whole() && cx.frame->arrays->checks_indices;
}

/// Counted from the start. As in a kernel, one that depends on data is not checked.
Expr position_of(Context& cx, const Expr& given, const Expr& extent) {
  const Span span = given.span();
  const Expr index = size_of(cx, given);
  const bool from_start = prove_not_negative(cx, index) == Verdict::Proved;
  const bool from_end = !from_start && is_at_most(cx, index, ir::integer(-1, span));
  const Expr room = from_end ? ir::plus(extent, index) : ir::minus(ir::plus(extent, -1), index);
  const Verdict fits = prove_not_negative(cx, room);
  const bool is_sure = fits == Verdict::Proved && (from_start || from_end);
  if (fits == Verdict::Refuted || (!is_sure && checks_indices(cx))) {
    raise_if(cx, is_outside(index, extent), {"IndexError"}, span, [&](FormatBuilder& text) {
      text.add_text("index ");
      text.add_value(index);
      text.add_text(" is out of bounds for an axis with size ");
      text.add_value(extent);
    });
  }
  return from_start ? index : from_end ? tidy(room) : pin(cx, "index", wrapped(index, extent));
}

class Slicer {
 public:
  Slicer(Context& cx, const Expr& slice, const Expr& extent)
      : cx_(cx),
        slice_(slice),
        extent_(extent),
        zero_(ir::integer(0, slice.span())),
        step(slice.operands().size() > 2 ? size_of(cx, slice[2]) : ir::plus(zero_, 1)) {}

  /// Where it starts, and how many elements it has.
  std::pair<Expr, Expr> run() {
    if (slice_.operands().empty()) return {zero_, extent_};
    const Expr minus_one = ir::plus(zero_, -1);
    rises_ = is_at_most(cx_, ir::plus(zero_, 1), step);
    falls_ = !rises_ && is_at_most(cx_, step, minus_one);
    if (!rises_ && !falls_) {
      raise_if(cx_, ir::binary(BinaryOp::Equal, step, zero_), {"ValueError"}, slice_.span(),
               [](FormatBuilder& text) { text.add_text("slice step cannot be zero"); });
    }
    const Expr lowest = by_direction(zero_, minus_one);
    const Expr highest = tidy(ir::plus(extent_, lowest));
    const Expr start = slice_[0].is(Builtin::Omitted) ? by_direction(lowest, highest)
                                                      : bound(slice_[0], lowest, highest);
    const Expr stop = slice_[1].is(Builtin::Omitted) ? by_direction(highest, lowest)
                                                     : bound(slice_[1], lowest, highest);
    Expr distance = tidy(by_direction(ir::minus(stop, start), ir::minus(start, stop)));
    if (!is_at_most(cx_, zero_, distance)) distance = size_of(cx_, ir::larger(distance, zero_));
    const Expr stride = tidy(by_direction(step, ir::minus(zero_, step)));
    if (ir::integer_value(stride) == 1) return {start, distance};
    const Expr count =
        ir::binary(BinaryOp::FloorDivide, tidy(ir::plus(distance, ir::plus(stride, -1))), stride);
    return {start, is_invariant(cx_, count) ? size_of(cx_, count)
                                            : pin(cx_, "count", count, {{zero_}, {distance}})};
  }

 private:
  Expr by_direction(const Expr& rising, const Expr& falling) const {
    if (rises_ || falls_) return rises_ ? rising : falling;
    return pin(cx_, "bound",
               ir::select(ir::binary(BinaryOp::Greater, step, zero_), rising, falling),
               {.choices = {rising, falling}});
  }

  Expr bound(const Expr& given, const Expr& lowest, const Expr& highest) const {
    const Expr value = size_of(cx_, given);
    const Expr from_end = tidy(ir::plus(extent_, value));
    if (cx_.frame->arrays->trusts_slices && rises_)
      return ir::integer_value(value).value_or(0) < 0 ? from_end : value;
    if (is_at_most(cx_, zero_, value))
      return is_at_most(cx_, value, highest) ? value : size_of(cx_, ir::smaller(value, highest));
    if (is_at_most(cx_, value, ir::plus(zero_, -1)))
      return is_at_most(cx_, lowest, from_end) ? from_end
                                               : size_of(cx_, ir::larger(from_end, lowest));
    return pin(cx_, "bound", ir::smaller(ir::larger(wrapped(value, extent_), lowest), highest),
               {{lowest}, {highest}});
  }

  Context& cx_;
  const Expr& slice_;
  const Expr& extent_;
  Expr zero_;
  bool rises_ = false;
  bool falls_ = false;

 public:
  Expr step;
};

void require_in_range(Context& cx, const Array& indices, const Expr& extent, Span span) {
  const auto at = [&](const Indices& position) { return is_outside(indices.at(position), extent); };
  const Array outside = reduce(cx, computed(cx, indices.shape, at, span),
                               std::vector(indices.rank(), true), Fold::Sum);
  raise_if(cx, truth_of(cx, outside.at({})), {"IndexError"}, span, [&](FormatBuilder& text) {
    text.add_text("one of these indices is out of bounds for an axis with size ");
    text.add_value(extent);
  });
}

/// A mask is worked out more than once, and must give the same each time.
Formula repeatable(Context& cx, const Array& mask) {
  const auto may_vary = [](const Expr& part) {
    return part.as<ir::Math>() != nullptr && part.as<ir::Math>()->in_vectors;
  };
  const ir::Block element =
      cx.collect([&] { cx.emit(ir::Evaluate{mask.at(any_indices(cx, mask.shape))}, mask.span); });
  return ir::contains(element, may_vary) ? copy_of(cx, mask).at : mask.at;
}

Formula as_mask(Context& cx, const Array& mask, const Shape& shape, Span span) {
  for (std::size_t axis = 0; axis < mask.rank(); ++axis) {
    if (are_equal(cx, mask.shape[axis], shape[axis])) continue;
    raise_if(cx, ir::binary(BinaryOp::NotEqual, mask.shape[axis], shape[axis]), {"IndexError"},
             span, [&](FormatBuilder& text) {
               text.add_text("a mask of the shape ");
               add_shape(text, mask.shape);
               text.add_text(" does not match an array of ");
               add_shape(text, shape);
             });
  }
  return repeatable(cx, mask);
}

class Selection {
 public:
  Selection(Context& cx, Array array, Span span) : cx_(cx), array_(std::move(array)), span_(span) {}

  Value select(Values indices) {
    std::size_t used = 0;
    for (Value& index : indices) {
      if (is_array_like(cx_, index)) index = as_value(cx_, array_of(cx_, index));
      const Array* array = array_in(index);
      gathers_ |= array != nullptr;
      used += array != nullptr && array->type.is(Scalar::Bool) ? array->rank()
              : index.is("None") || index.is("...")            ? 0
                                                               : 1;
    }
    if (used > array_.rank())
      cx_.refuse(Diag::RankMismatch, span_, "an array of rank {} is indexed as rank {}",
                 array_.rank(), used);
    if (const Array* mask = indices.size() == 1 ? array_in(indices[0]) : nullptr;
        mask != nullptr && mask->type.is(Scalar::Bool) && used == array_.rank()) {
      // The two shapes are checked to be one. With the mask's, all that it selects from are in
      // step.
      return as_value(cx_, {mask->shape, array_.type, array_.at, span_, kind_of_copy(),
                            array_.storage, as_mask(cx_, *mask, array_.shape, span_)});
    }
    std::size_t left_out = array_.rank() - used;
    for (const Value& index : indices) {
      if (index.is("...")) keep(std::exchange(left_out, 0));
      add(index);
    }
    keep(left_out);
    return finish();
  }

 private:
  /// Gives an index of the array, from those of the slices and those of the arrays of indices.
  using Position = std::function<Expr(const Indices& sliced, const Indices& gathered)>;

  const Expr& extent() const { return array_.shape[positions_.size()]; }
  Array::Kind kind_of_copy() const {
    return array_.is_in_memory() ? Array::Kind::Gathered : Array::Kind::Computed;
  }

  void keep(std::size_t count) {
    for (; count > 0; --count) add(ir::intrinsic(Builtin::Slice, {}, span_));
  }

  void add(const Value& index) {
    const Array* array = array_in(index);
    const bool is_advanced = array != nullptr || (gathers_ && index.is(TypeKind::Number));
    // Their axes take their place if they stand together, and otherwise come first.
    if (is_advanced && !follows_advanced_) gathered_at_ = gathered_at_ ? 0 : shape_.size();
    follows_advanced_ = is_advanced;
    if (index.is("...")) return;
    if (index.is("None")) return shape_.push_back(ir::integer(1, span_));
    if (is_slice(index)) return slice(*index.as<Expr>());
    if (array != nullptr && array->type.is(Scalar::Bool)) {
      as_mask(cx_, *array, {array_.shape.begin() + std::ssize(positions_), array_.shape.end()},
              span_);
      for (const Array& found : nonzero(cx_, *array)) gather(found);
      return;
    }
    if (array != nullptr && ir::is_integer(array->type.scalar())) {
      const Array given = for_rereading(cx_, converted(cx_, *array, Type::number(Scalar::Int64)));
      require_in_range(cx_, given, extent(), span_);
      return gather(computed(
          cx_, given.shape,
          [given, length = extent()](const Indices& at) { return wrapped(given.at(at), length); },
          span_));
    }
    if (!is_integer(index))
      cx_.refuse(Diag::BadIndex, index.span, "{} is no index", describe(index));
    Expr position = position_of(cx_, integer_of(cx_, index, "an index"), extent());
    positions_.emplace_back([position](const Indices&, const Indices&) { return position; });
  }

  void slice(const Expr& bounds) {
    Slicer slicer(cx_, bounds, extent());
    const auto [first, count] = slicer.run();
    positions_.emplace_back([start = first, step = slicer.step, axis = shape_.size()](
                                const Indices& sliced, const Indices&) {
      return tidy(ir::plus(start, ir::times(step, sliced[axis])));
    });
    shape_.push_back(count);
  }

  void gather(const Array& indices) {
    positions_.emplace_back([all = arrays_, own = arrays_->size()](
                                const Indices&, const Indices& at) { return (*all)[own].at(at); });
    arrays_->push_back(indices);
  }

  Value finish() {
    const Shape gathered = broadcast(cx_, *arrays_, span_);
    const auto first = static_cast<std::ptrdiff_t>(gathered_at_.value_or(0));
    shape_.insert(shape_.begin() + first, gathered.begin(), gathered.end());
    const auto map = [positions = positions_, first,
                      last = first + std::ssize(gathered)](Indices sliced) {
      const Indices among(sliced.begin() + first, sliced.begin() + last);
      sliced.erase(sliced.begin() + first, sliced.begin() + last);
      Indices own;
      for (const Position& position : positions) own.push_back(position(sliced, among));
      return own;
    };
    Array result = rearranged(array_, shape_, map);
    result.span = span_;
    if (gathers_) result.kind = kind_of_copy();
    if (result.rank() > 0 || result.is_in_memory()) return as_value(cx_, result);
    return cx_.temporary("item", convert(cx_, result.at({}), result.type));
  }

  Context& cx_;
  Array array_;
  Span span_;
  Shape shape_;
  std::vector<Position> positions_;
  std::shared_ptr<std::vector<Array>> arrays_ = std::make_shared<std::vector<Array>>();
  bool gathers_ = false;
  bool follows_advanced_ = false;
  std::optional<std::size_t> gathered_at_;
};

std::vector<Array> indices_where(Context& cx, const Shape& shape, const Formula& mask, Span span) {
  std::vector<Array> axes;
  axes.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    axes.push_back(computed(
        cx, shape, [axis](const Indices& at) { return at[axis]; }, span));
  return compact(cx, shape, mask, axes, span);
}

}  // namespace

Value subscript(Context& cx, const Value& container, const Values& indices, Span span) {
  const Array array = array_of(cx, container);
  if (array.kind != Array::Kind::Whole || checks_indices(cx) || indices.size() != array.rank() ||
      !std::ranges::all_of(indices, is_integer))
    return Selection(cx, array, span).select(indices);
  // The passes take an element as they do a kernel's.
  Indices given;
  for (const Value& index : indices) given.push_back(integer_of(cx, index, "an index"));
  return ir::element(*array.storage, std::move(given), span);
}

std::vector<Array> nonzero(Context& cx, const Array& array) {
  return indices_where(cx, array.shape,
                       repeatable(cx, converted(cx, array, Type::number(Scalar::Bool))),
                       array.span);
}

Array gathered(Context& cx, const Array& masked) {
  const std::vector<Array> axes = indices_where(cx, masked.shape, masked.mask, masked.span);
  Array places = rearranged(masked, axes[0].shape, [axes](const Indices& at) {
    Indices own;
    for (const Array& axis : axes) own.push_back(axis.at(at));
    return own;
  });
  places.kind = masked.kind;
  return places;
}

}  // namespace pk2cpp::frontend::whole
