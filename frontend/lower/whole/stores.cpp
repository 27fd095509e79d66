#include "frontend/lower/whole/stores.hpp"

#include <algorithm>
#include <utility>

#include "frontend/lower/conversions.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/lower/whole/subscripts.hpp"
#include "ir/analysis/effects.hpp"

namespace pk2cpp::frontend::whole {
namespace {

/// Whether reading `read` at one index could see what is stored at another.
bool may_interfere(Context& cx, const Array& target, const Formula& read) {
  const Indices indices = any_indices(cx, target.shape);
  const Expr own = element_at(cx, target.at, indices);
  const Expr other = element_at(cx, target.at, any_indices(cx, target.shape));
  const SymbolId written = own[0].as<ir::Variable>()->symbol;
  const bool is_one_to_one = target.is_in_memory() || target.mask;
  const auto are_apart = [&](const Expr& a, const Expr& b) {
    const std::optional<Expr> gap = known_size(cx, ir::minus(a, b));
    return gap && (is_at_most(cx, *gap, ir::integer(-1, a.span())) ||
                   is_at_most(cx, ir::integer(1, a.span()), *gap));
  };
  const ir::Block reads = cx.collect([&] { cx.emit(ir::Evaluate{read(indices)}, target.span); });
  return ir::contains(reads, [&](const Expr& load) {
    if (!ir::is_view_element(load)) return false;
    const SymbolId view = load[0].as<ir::Variable>()->symbol;
    if (view != written) return may_share_memory(cx, view, written);
    if (is_one_to_one && ir::same(load, own)) return false;
    for (std::size_t axis = 1; axis < load.operands().size(); ++axis) {
      if (are_apart(load[axis], other[axis])) return false;
    }
    return true;
  });
}

Array apart_from(Context& cx, const Array& target, const Array& source) {
  if (source.rank() == 0 || !may_interfere(cx, target, source.at)) return source;
  Array copy = allocate(cx, "values", source.shape, source.type, source.span);
  for_each_index(cx, source.shape, source.span, [&](const Indices& indices) {
    ir::Block body = cx.collect([&] {
      cx.emit(ir::Assign{copy.at(indices), convert(cx, source.at(indices), copy.type)},
              source.span);
    });
    if (target.mask) body = {ir::only_if(target.mask(indices), std::move(body), source.span)};
    cx.splice(std::move(body));
  });
  return copy;
}

/// The same places, whatever is stored into them.
Array fixed(Context& cx, Array target) {
  if (target.kind == Array::Kind::Computed)
    cx.refuse(Diag::Unsupported, target.span,
              "this is a new array, so a store into it would be lost");
  if (target.mask && may_interfere(cx, target, target.mask))
    target.mask =
        copy_of(cx, {target.shape, Type::number(Scalar::Bool), target.mask, target.span}).at;
  if (target.mask || target.is_in_memory()) return target;
  std::vector<Formula> subscripts;
  for (std::size_t axis = 1; std::cmp_less_equal(axis, target.storage->type().rank()); ++axis) {
    const Formula at = [&cx, place = target.at, axis](const Indices& indices) {
      return convert(cx, place(indices)[axis], ir::int_type());
    };
    subscripts.push_back(apart_from(cx, target, computed(cx, target.shape, at, target.span)).at);
  }
  target.at = [view = *target.storage, subscripts](const Indices& indices) {
    Indices own;
    for (const Formula& subscript : subscripts) own.push_back(subscript(indices));
    return ir::element(view, std::move(own));
  };
  return target;
}

/// The two sides, with one shape and no overlap.
std::pair<Array, Array> sides_of(Context& cx, const Array& given, const Value& value, Span span) {
  const Array* masked = array_in(value);
  const bool in_step = masked != nullptr && have_one_mask(cx, given, *masked);
  const bool keeps_mask = !given.mask || in_step || value.is(TypeKind::Number);
  Array target = fixed(cx, keeps_mask ? given : gathered(cx, given));
  const Array source =
      broadcast_to(cx, in_step ? *masked : array_of(cx, value), target.shape, span);
  return {target, apart_from(cx, target, source)};
}

void for_each_place(Context& cx, const Array& target, Span span,
                    const std::function<void(const Indices&)>& body) {
  for_each_index(cx, target.shape, span, [&](const Indices& indices) {
    if (!target.mask) return body(indices);
    const Expr is_chosen = target.mask(indices);
    cx.emit(ir::only_if(is_chosen, cx.collect([&] { body(indices); }), span));
  });
}

}  // namespace

void store(Context& cx, const Array& given, const Value& value, std::optional<Operator> op,
           Span span) {
  const bool may_repeat = given.kind == Array::Kind::Gathered && !given.mask;
  if (op && may_repeat)  // An index that repeats counts once.
    return store(cx, given, binary_operator(cx, *op, as_value(cx, given), value, span),
                 std::nullopt, span);
  const std::pair<Array, Array> sides = sides_of(cx, given, value, span);
  const Array& target = sides.first;
  for_each_place(cx, target, span, [&](const Indices& indices) {
    const Expr place = target.at(indices);
    Expr number = sides.second.at(indices);
    if (op && cx.frame->arrays->update) return cx.frame->arrays->update(place, *op, number, span);
    if (op) {
      number = number_of(cx, element_operator(cx, *op, place, number, span));
      require_castable(cx, number.type(), target.type, fmt::format("'{}='", name_of(*op)), span);
    }
    cx.emit(ir::Assign{place, convert(cx, number, target.type)}, span);
  });
  if (may_repeat && !value.is(TypeKind::Number)) keep_order(cx.block->back());  // The last wins.
}

void accumulate(Context& cx, const Array& given, const Value& value, ir::AtomicOp op, Span span) {
  const std::pair<Array, Array> sides = sides_of(cx, given, value, span);
  require_castable(cx, sides.second.type, given.type, "'at'", span);
  for_each_place(cx, sides.first, span, [&](const Indices& indices) {
    const Expr number = convert(cx, sides.second.at(indices), given.type);
    cx.emit(ir::Evaluate{ir::atomic(op, sides.first.at(indices), {number})}, span);
  });
}

void require_castable(Context& cx, const Type& value, const Type& element, std::string_view action,
                      Span span) {
  const auto kind = [](Scalar scalar) {
    return scalar == Scalar::Bool ? 0 : ir::is_integer(scalar) ? 1 : ir::is_float(scalar) ? 2 : 3;
  };
  if (kind(value.scalar()) <= kind(element.scalar())) return;
  cx.refuse(Diag::TypeMismatch, span, "{} gives {}, which an array of {} cannot take", action,
            ir::to_string(as_element(value)), ir::to_string(element));
}

}  // namespace pk2cpp::frontend::whole
