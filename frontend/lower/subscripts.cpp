#include "frontend/lower/subscripts.hpp"

#include <algorithm>

#include "frontend/lower/array_subscripts.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/subscripts.hpp"

namespace pk2cpp::frontend {
namespace {

bool is_slice(const Value& value) {
  return value.as<Expr>() != nullptr && value.as<Expr>()->is(Builtin::Slice);
}
/// How the user would refer to a view.
std::string quoted(const Context& cx, const Expr& view) {
  const auto* variable = view.as<ir::Variable>();
  return variable != nullptr && !cx.module[variable->symbol].temporary
             ? fmt::format("'{}'", cx.module[variable->symbol].name)
             : "this view";
}

[[noreturn]] void refuse_rank(Context& cx, const Expr& view, std::size_t count, Span span) {
  Diagnostic& error = cx.report(Diag::RankMismatch, span,
                                fmt::format("{} has rank {}, but is indexed as rank {}",
                                            quoted(cx, view), view.type().rank(), count));
  if (const auto* variable = view.as<ir::Variable>())
    error.note(cx.module[variable->symbol].span,
               fmt::format("{} is declared here", quoted(cx, view)));
  throw Refusal{};
}

Expr index_of(Context& cx, const Value& given, bool of_array) {
  const Value index = as_number(cx, given);
  const auto* expr = index.as<Expr>();
  if (!index.is(TypeKind::Number) || (of_array && expr->type().is(Scalar::Bool))) {
    cx.refuse(cx.in_kernel() ? Diag::BadIndex : Diag::Unsupported, index.span,
              "an index must be an integer or a slice, but this is {}", describe(index));
  }
  if (expr->type().scalar() >= Scalar::Float32) {
    cx.refuse(Diag::BadIndex, index.span,
              "an index must be an integer, but this is {}; use // or int()", describe(index));
  }
  return convert(cx, *expr, ir::int_type());
}

Expr index_array(Context& cx, const Expr& given, const Values& indices, Span span) {
  ArrayValue array = ArrayValue::behind(given);
  const std::size_t rank = array.rank();
  std::vector<Expr> subscripts;
  for (const Value& index : indices) {
    const std::size_t axis = subscripts.size();
    if (axis == rank)
      refuse_rank(cx, array.storage, array.axes.size() + indices.size() - rank, span);
    subscripts.push_back(is_slice(index) ? *index.as<Expr>() : index_of(cx, index, true));
  }
  // Counting from the end measures the view, which must not repeat an effect.
  if (given.type().is(TypeKind::View) && has_side_effects(array.storage))
    array = array.held(cx, "view");
  return array.part(cx, subscripts, span);
}

Value slice_items(Context& cx, const Value& container, const Expr& slice) {
  const Values items = *items_of(cx, hold(cx, container));
  const auto bounds = constant_slice(cx, slice, std::ssize(items));
  if (!bounds)
    cx.refuse(Diag::NotConstant, slice.span(), "a slice of {} needs constant bounds",
              describe(container));
  const auto [first, step, count] = *bounds;
  Values chosen;
  for (Integer i = 0; i < count; ++i) chosen.push_back(items[first + i * step]);
  return container.is(TypeKind::FixedList) ? list_of(cx, chosen, slice.span())
                                           : tuple_of(cx, chosen, slice.span());
}

}  // namespace

Value index_sequence(Context& cx, const Value& container, const Value& given, Span span) {
  if (container.is(TypeKind::List)) {
    const Expr& list = *container.as<Expr>();
    if (!is_slice(given))
      return Expr(ir::Element{}, list.type().element(), span, {list, index_of(cx, given, false)});
    return ir::intrinsic(Builtin::ListSlice, ir::ListType{list.type().element()}, span,
                         {list, *given.as<Expr>()});
  }
  if (is_slice(given)) return slice_items(cx, container, *given.as<Expr>());
  Expr index = index_of(cx, given, false);
  if (const std::optional<Integer> constant = cx.known_integer(index)) {
    const Integer size = *ir::integer_value(length_of(cx, container));
    if (*constant < -size || *constant >= size) {
      cx.refuse(Diag::BadIndex, given.span, "index {} is out of range for {} items",
                ir::to_string(*constant), ir::to_string(size));
    }
    const Integer position = *constant < 0 ? *constant + size : *constant;
    const auto* expr = container.as<Expr>();
    if (expr == nullptr || expr->as<ir::Aggregate>() != nullptr) {
      return (*items_of(cx, expr != nullptr && expr->effect() == ir::Effect::Writes
                                ? hold(cx, container)
                                : container))[position];
    }
    if (container.is(TypeKind::Tuple))
      return Expr(ir::Field{static_cast<std::size_t>(position)}, expr->type().items()[position],
                  span, {*expr});
    if (*constant < 0) index = ir::integer(position, given.span);
  }
  const Expr list = container.is("tuple") ? list_of(cx, container.arguments(), container.span)
                                          : as_indexable(cx, expr_of(cx, container));
  return Expr(ir::Element{}, list.type().element(), span, {list, index});
}

Expr length_of(Context& cx, const Value& container) {
  if (container.is("tuple")) return ir::integer(container.arguments().size(), container.span);
  if (is_deferred(container)) return elements_of(cx, container).shape[0];
  if (has_method(cx, container, "__len__"))
    return integer_of(cx, call_method(cx, container, "__len__", {}, container.span), "a length");
  if (is_named_tuple(cx, container))
    return ir::integer(fields_of(cx, container).size(), container.span);
  if (is_record_array(cx, container))
    return integer_of(cx,
                      subscript(cx, attribute(cx, container, "shape", container.span),
                                {ir::integer(0, container.span)}, container.span),
                      "a length");
  const Expr expr = expr_of(cx, container);
  const Type& type = expr.type();
  if (type.is(TypeKind::Tuple)) return ir::integer(type.items().size(), expr.span());
  if (const auto* list = type.as<ir::FixedListType>())
    return ir::integer(list->length, expr.span());
  if (type.is(TypeKind::List) && expr.as<ir::Aggregate>() != nullptr)
    return ir::integer(expr.operands().size(), expr.span());
  if (is_array(type) && type.rank() > 0) return ArrayValue::whole(expr).shape()[0];
  if (type.is(TypeKind::List) || type.is(TypeKind::String))
    return ir::intrinsic(Builtin::Length, ir::int_type(), expr.span(), {expr});
  cx.refuse(Diag::TypeMismatch, expr.span(), "{} has no length", ir::to_string(type));
}

Value subscript(Context& cx, const Value& container, const Values& indices, Span span) {
  if (whole::array_in(container) != nullptr) return whole::subscript(cx, container, indices, span);
  if (container.is(TypeKind::View) ? has_array_subscript(indices) : is_kernel_array(container))
    return subscript_array(cx, container, indices, span);
  if (is_record(cx, container) || is_record_array(cx, container))
    return subscript_records(cx, container, indices, span);
  if (const Entity* entity = container.entity()) {
    if (std::optional<Value> part = entity->subscript(cx, indices, span)) return *part;
  }
  if (has_method(cx, container, "__getitem__"))
    return call_method(cx, container, "__getitem__",
                       {indices.size() == 1 ? indices[0] : tuple_of(cx, indices, span)}, span);
  if (is_named_tuple(cx, container))
    return subscript(cx, tuple_of(cx, fields_of(cx, container), container.span), indices, span);
  if (container.is(TypeKind::View) || container.is(TypeKind::Array))
    return index_array(cx, *container.as<Expr>(), indices, span);
  if (container.is(TypeKind::List) || container.is(TypeKind::FixedList) ||
      container.is(TypeKind::Tuple) || (container.is("tuple") && !container.arguments().empty())) {
    if (indices.size() != 1) cx.refuse(Diag::BadIndex, span, "a list or tuple takes one index");
    return index_sequence(cx, container, indices[0], span);
  }
  if (const auto* named = container.as<Named>(); named != nullptr && named->arguments.empty())
    return {Named{named->path, indices}, span};
  const auto* element = container.as<Expr>();
  if (element != nullptr && element->as<ir::Element>() != nullptr &&
      ((*element)[0].type().is(TypeKind::View) || (*element)[0].type().is(TypeKind::Array))) {
    refuse_rank(cx, (*element)[0], (*element)[0].type().rank() + indices.size(), span);
  }
  if (container.as<Named>() != nullptr || container.is(TypeKind::String))
    cx.unsupported(span, fmt::format("indexing {}", describe(container)));
  cx.refuse(Diag::TypeMismatch, span, "{} cannot be indexed", describe(container));
}

Value lower_subscript(Context& cx, const syntax::Expr& expr) {
  const Values parts = lower_all(cx, expr.parts);
  if (const auto* list = parts[1].as<Named>(); list != nullptr && list->is_list)
    return subscript(cx, parts[0], {whole::as_value(cx, whole::array_of(cx, parts[1]))}, expr.span);
  // In `list[tuple[int, int]]` the tuple is one type.
  const bool several = parts[1].is(TypeKind::Tuple) ||
                       (parts[1].is("tuple") && !expr.parts[1].is(syntax::ExprKind::Subscript));
  return subscript(cx, parts[0], several ? *items_of(cx, parts[1]) : Values{parts[1]}, expr.span);
}

}  // namespace pk2cpp::frontend
