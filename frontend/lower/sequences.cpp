#include "frontend/lower/sequences.hpp"

#include <algorithm>
#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/array.hpp"
#include "frontend/lower/whole/subscripts.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

/// The number of items, if the type says.
std::optional<std::size_t> length_in(const Type& type) {
  if (const auto* tuple = type.as<ir::TupleType>()) return tuple->items.size();
  if (const auto* list = type.as<ir::FixedListType>()) return list->length;
  if (const auto* list = type.as<ir::ListType>()) return list->length;
  return std::nullopt;
}

std::size_t size_of(const Type& type) {
  std::size_t size = 1;
  if (!is_sequence(type)) return size;
  for (const Type& item : type.parts()) size += size_of(item);
  return size;
}

std::optional<Values> rows_of(Context& cx, const Expr& array) {
  const bool is_view = array.type().is(TypeKind::View);
  if (is_view && array.type().rank() == 0) return std::nullopt;
  if (is_view) want_extent(cx, array, 0);
  const std::optional<Integer> length = ir::integer_value(length_of(cx, array));
  if (!length) return std::nullopt;
  const Expr held = is_view && array.effect() != ir::Effect::Pure ? hold(cx, array, "row") : array;
  Values rows;
  for (Integer i = 0; i < *length; ++i)
    rows.push_back(subscript(cx, held, {ir::integer(i, array.span())}, array.span()));
  return rows;
}

Expr make_aggregate(Context& cx, const Type& type, std::vector<Expr> items, Span span) {
  if (size_of(type) > limits::type_size && type.is(TypeKind::Tuple) &&
      type.items().size() <= limits::type_size) {
    cx.refuse(Diag::Limit, span, "nested tuples hold more than the limit of {} values",
              limits::type_size);
  }
  if (!type.is(TypeKind::Tuple) && size_of(type) > limits::type_size)
    cx.refuse(Diag::Limit, span, "lists nest deeper than the limit of {}", limits::type_size);
  return {ir::Aggregate{}, type, span, std::move(items)};
}

}  // namespace

bool is_sequence(const Type& type) {
  return type.is(TypeKind::Tuple) || type.is(TypeKind::FixedList) || type.is(TypeKind::List);
}

std::optional<Expr> convert_items(Context& cx, const Expr& expr, const Type& type) {
  if (expr.is(Builtin::Repeat))
    return Expr(expr.operation(), type, expr.span(), {convert(cx, expr[0], type.element())});
  if (expr.is(Builtin::Replicate))
    return Expr(expr.operation(), type, expr.span(), {convert(cx, expr[0], type), expr[1]});
  // Converting a host list would make a copy where Python shares.
  if (type.is(TypeKind::List) && expr.as<ir::Aggregate>() == nullptr) return std::nullopt;
  const Values items = *items_of(cx, expr);
  if (!type.is(TypeKind::List) && items.size() != length_in(type)) return std::nullopt;
  std::vector<Expr> converted;
  for (const Value& item : items)
    converted.push_back(
        convert(cx, *item.as<Expr>(),
                type.is(TypeKind::Tuple) ? type.items()[converted.size()] : type.element()));
  const Expr copy(ir::Aggregate{}, type, expr.span(), std::move(converted));
  return type.is(TypeKind::FixedList) && ir::root_variable(expr) ? as_shared(copy) : copy;
}

std::optional<Values> items_of(Context& cx, const Value& value) {
  if (value.is("tuple")) return value.arguments();
  if (whole::array_in(value) != nullptr) {
    const Value array = settled(cx, value);
    const std::optional<Integer> length = ir::integer_value(whole::array_in(array)->shape[0]);
    if (!length || *length > limits::type_size) return std::nullopt;
    Values rows;
    for (Integer i = 0; i < *length; ++i)
      rows.push_back(whole::subscript(cx, array, {ir::integer(i, value.span)}, value.span));
    return rows;
  }
  if (is_deferred(value)) return items_of(cx, settled(cx, value));
  if (is_named_tuple(cx, value) || is_record(cx, value)) return fields_of(cx, value);
  const auto* expr = value.as<Expr>();
  if (expr == nullptr) return std::nullopt;
  if (value.is(TypeKind::View) || expr->is(Builtin::Shared)) return rows_of(cx, *expr);
  if (expr->as<ir::Aggregate>() != nullptr)
    return Values(expr->operands().begin(), expr->operands().end());
  const Type& type = expr->type();
  const std::optional<std::size_t> length = length_in(type);
  if (!length || (type.is(TypeKind::List) && cx.knowledge.habits.grows_lists)) return std::nullopt;
  const Expr held = hold(cx, *expr, "items");
  Values items;
  for (std::size_t i = 0; i < *length; ++i) {
    items.emplace_back(
        type.is(TypeKind::Tuple)
            ? Expr(ir::Field{i}, type.items()[i], value.span, {held})
            : Expr(ir::Element{}, type.element(), value.span, {held, ir::integer(i, value.span)}));
  }
  return items;
}

Value list_of_arrays(Values items, Span span) {
  Named list{"tuple", std::move(items)};
  list.is_list = true;
  return {std::move(list), span};
}

Value tuple_of(Context& cx, const Values& items, Span span) {
  if (std::ranges::any_of(items, whole::holds_array)) return {Named{"tuple", items}, span};
  std::vector<Expr> exprs;
  std::vector<Type> types;
  for (const Value& given : items) {
    const Value item = settled(cx, given);
    if (item.as<Expr>() == nullptr || item.is(TypeKind::None)) {
      if (key_of(item).size() > limits::type_size * 64)
        cx.refuse(Diag::Limit, span, "nested tuples hold more than the limit of {} values",
                  limits::type_size);
      return {Named{"tuple", items}, span};
    }
    exprs.push_back(*item.as<Expr>());
    types.push_back(exprs.back().type());
  }
  return make_aggregate(cx, ir::TupleType{std::move(types)}, std::move(exprs), span);
}

Expr list_of(Context& cx, const Values& items, Span span) {
  if (cx.in_kernel() && items.empty()) cx.unsupported(span, "an empty list");

  std::vector<Expr> exprs;
  for (const Value& item : items) exprs.push_back(expr_of(cx, item));
  const Type item_type = exprs.empty() ? ir::int_type() : common_type(cx, exprs);
  if (cx.in_kernel()) check_list_length(cx, items.size(), item_type, span);
  for (Expr& expr : exprs) expr = convert(cx, expr, item_type);
  const auto length = static_cast<int>(items.size());
  const Type type =
      cx.in_kernel() ? Type(ir::FixedListType{item_type, length}) : ir::ListType{item_type, length};
  return make_aggregate(cx, type, std::move(exprs), span);
}

void check_list_length(Context& cx, Integer count, const Type& item, Span span) {
  if (count > limits::list_length)
    cx.refuse(Diag::Limit, span, "this list is longer than a kernel's limit of {}; use a view",
              limits::list_length);
  if (const auto* list = item.as<ir::FixedListType>())
    check_list_length(cx, count * list->length, list->element, span);
}

Expr as_indexable(Context& cx, const Expr& container) {
  return container.type().is(TypeKind::Tuple)
             ? list_of(cx, *items_of(cx, container), container.span())
             : container;
}

Expr repeat(Context& cx, const Expr& sequence, const Value& times, Span span) {
  const Expr count = integer_of(cx, times, "a repeat count");
  const std::optional<Integer> known_count =
      cx.in_kernel() ? constant_size(cx, count) : cx.known_integer(count);
  // A few equal numbers are written out, so that they can be a shape or a policy's bounds.
  const bool few = sequence.as<ir::Aggregate>() != nullptr && sequence.operands().size() == 1 &&
                   sequence[0].type().is(TypeKind::Number) && known_count > 0 &&
                   known_count <= limits::rank;
  if (few && !cx.in_kernel())
    return list_of(
        cx, Values(static_cast<std::size_t>(*known_count), hold(cx, sequence[0], "item")), span);
  if (!sequence.type().is(TypeKind::FixedList)) {
    Type type = sequence.type();
    if (type.is(TypeKind::List)) type = ir::ListType{type.element()};
    return ir::intrinsic(Builtin::Replicate, type, span, {sequence, count});
  }
  if (!known_count || *known_count < 1)
    cx.refuse(Diag::NotConstant, count.span(),
              "the length of a list in a kernel must be a positive constant");
  check_list_length(cx, *known_count, sequence.type(), span);
  const Values items = *items_of(cx, sequence);
  if (items.size() == 1) {
    return ir::intrinsic(
        Builtin::Repeat,
        ir::FixedListType{sequence.type().element(), static_cast<int>(*known_count)}, span,
        {*items[0].as<Expr>()});
  }
  Values repeated;
  for (const Value& item : items) repeated.push_back(hold(cx, item));
  while (repeated.size() < items.size() * *known_count)
    repeated.push_back(repeated[repeated.size() - items.size()]);
  return list_of(cx, repeated, span);
}

Value concatenate(Context& cx, const Expr& left, const Expr& right, Span span) {
  const std::optional<std::string> head = cx.known_text(left);
  const std::optional<std::string> tail = cx.known_text(right);
  if (head && tail) {
    if (head->size() + tail->size() > limits::constant_text)
      cx.refuse(Diag::Limit, span, "this string is longer than the limit of {} bytes",
                limits::constant_text);
    return text_of(cx, *head + *tail, span);
  }
  if (left.type().is(TypeKind::Tuple) || left.type().is(TypeKind::FixedList)) {
    const Expr first = hold(cx, left);
    Values items = *items_of(cx, first);
    const Values more = *items_of(cx, right);
    items.insert(items.end(), more.begin(), more.end());
    if (items.size() > limits::list_length)
      cx.refuse(Diag::Limit, span, "this is longer than the limit of {} values",
                limits::list_length);
    return left.type().is(TypeKind::Tuple) ? tuple_of(cx, items, span) : list_of(cx, items, span);
  }
  if (cx.in_kernel()) cx.unsupported(span, "building a string");
  Type type = common_type(cx, {left, right});
  if (type.is(TypeKind::List)) type = ir::ListType{type.element()};
  return ir::intrinsic(Builtin::Concatenate, type, span,
                       {convert(cx, left, type), convert(cx, right, type)});
}

}  // namespace pk2cpp::frontend
