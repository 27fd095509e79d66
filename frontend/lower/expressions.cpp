#include "frontend/lower/expressions.hpp"

#include <algorithm>
#include <cstdlib>

#include "frontend/lower/annotations.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/names.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/record_types.hpp"
#include "frontend/lower/records.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/subscripts.hpp"
#include "frontend/lower/whole/rebinding.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;

Expr lower_integer(Context& cx, const syntax::Expr& literal) {
  const std::optional<Integer> value = parse_integer(literal.text);
  if (!value)
    cx.refuse(Diag::IntegerRange, literal.span,
              "this constant is too large: integers have 64 bits, and constant expressions 128");
  return unary_operator(cx, Operator::Plus, ir::integer(*value, literal.span), literal.span);
}

Values lower_items(Context& cx, const syntax::Expr& sequence) {
  Values items;
  const Values lowered = lower_all(cx, sequence.parts);
  for (const Value& item : lowered) {
    const Values& parts = item.is("*") ? item.arguments() : Values{item};
    items.insert(items.end(), parts.begin(), parts.end());
  }
  return items;
}

/// Whether they are the fields of a dtype, as in `[("x", "f8", 3), ("mass", "f4")]`, and have no
/// one type.
bool lists_fields(Context& cx, const Values& items) {
  const auto is_field = [&](const Value& item) {
    if (item.is("tuple")) {
      const Values& parts = item.arguments();
      return parts.size() > 1 && cx.known_text(parts[0]) &&
             (parts[1].as<Expr>() != nullptr || parts[1].is("tuple") || number_type(cx, parts[1]) ||
              record_type_in(parts[1]));
    }
    const auto* pair = item.is(TypeKind::Tuple) ? item.as<Expr>() : nullptr;
    return pair != nullptr && pair->as<ir::Aggregate>() != nullptr && pair->operands().size() > 1 &&
           cx.known_text((*pair)[0]) && !(*pair)[1].type().is(TypeKind::Number);
  };
  const auto conflict = [](const Value& a, const Value& b) {
    return a.as<Expr>() == nullptr || b.as<Expr>() == nullptr ||
           !join(a.as<Expr>()->type(), b.as<Expr>()->type());
  };
  return std::ranges::all_of(items, is_field) &&
         std::ranges::adjacent_find(items, conflict) != items.end();
}

/// With the sequences among them taken apart too, so that none needs a variable.
Value as_constant_sequence(Values items, Span span) {
  for (Value& item : items) {
    const auto* expr = item.as<Expr>();
    if (item.is("tuple")) {
      item = as_constant_sequence(item.arguments(), item.span);
    } else if (expr != nullptr && expr->as<ir::Aggregate>() != nullptr &&
               is_sequence(expr->type())) {
      item = as_constant_sequence({expr->operands().begin(), expr->operands().end()}, item.span);
    }
  }
  return {Named{"tuple", std::move(items)}, span};
}

Value lower_list(Context& cx, const syntax::Expr& list) {
  const Values items = lower_items(cx, list);
  const bool run_time = std::all_of(items.begin(), items.end(), [](const Value& item) {
    return item.as<Expr>() != nullptr || is_deferred(item);
  });
  if (std::ranges::any_of(items, whole::holds_array)) return list_of_arrays(items, list.span);
  // Arrays of several shapes, as np.concatenate takes them, have no one type.
  const auto differ = [](const Value& a, const Value& b) {
    return is_kernel_array(a) && is_kernel_array(b) && key_of(a) != key_of(b);
  };
  if (std::ranges::adjacent_find(items, differ) != items.end())
    return tuple_of(cx, items, list.span);
  if (lists_fields(cx, items)) return as_constant_sequence(items, list.span);
  return run_time ? list_of(cx, items, list.span) : Value(Named{"tuple", items}, list.span);
}

/// A dictionary is good only as the arguments of a launch.
Value lower_keywords(Context& cx, const syntax::Expr& dictionary) {
  std::vector<Lowering> steps;
  for (const syntax::Expr& pair : dictionary.parts) {
    if (!pair.is(ExprKind::Pair) || !pair.parts[0].is(ExprKind::String))
      cx.unsupported(dictionary.span, "a dictionary");
    steps.emplace_back([&] {
      return Value(Named{pair.parts[0].text, {lower(cx, pair.parts[1])}}, pair.span);
    });
  }
  if (cx.in_kernel() || steps.empty()) cx.unsupported(dictionary.span, "a dictionary");
  return {Named{"{}", in_order(cx, steps)}, dictionary.span};
}

Value lower_starred(Context& cx, const syntax::Expr& starred) {
  const std::optional<Values> items =
      starred.text == "*" ? items_of(cx, lower(cx, starred.parts[0])) : std::nullopt;
  if (!items)
    cx.unsupported(starred.span,
                   fmt::format("'{}' on something whose length is not known", starred.text));
  return {Named{"*", *items}, starred.span};
}

Expr lower_slice(Context& cx, const syntax::Expr& slice) {
  std::vector<Expr> bounds;
  for (const Value& bound : lower_all(cx, slice.parts)) {
    bounds.push_back(bound.is("None") ? ir::intrinsic(Builtin::Omitted, {}, slice.span)
                                      : integer_of(cx, bound, "a slice's bound"));
  }
  if (bounds[2].is(Builtin::Omitted)) bounds.pop_back();
  if (bounds.size() == 2 && bounds[0].is(Builtin::Omitted) && bounds[1].is(Builtin::Omitted))
    bounds.clear();
  if (bounds.size() == 3 && cx.known_integer(bounds[2]) == 0)
    cx.refuse(Diag::BadIndex, bounds[2].span(), "a slice's step cannot be zero");
  return ir::intrinsic(Builtin::Slice, {}, slice.span, std::move(bounds));
}

std::string construct_name(const syntax::Expr& expr) {
  if (expr.is(ExprKind::Set)) return "a set";
  return expr.is(ExprKind::OpaqueString) ? expr.text : fmt::format("'{}'", expr.text);
}

Value lower_by_kind(Context& cx, const syntax::Expr& expr) {
  const auto real = [&] { return std::strtod(expr.text.c_str(), nullptr); };
  switch (expr.kind) {
    case ExprKind::Absent: return none(expr.span);
    case ExprKind::Name: return read_name(cx, expr.text, expr.span);
    case ExprKind::Integer: return lower_integer(cx, expr);
    case ExprKind::Float: return Expr(ir::Constant{real()}, ir::float_type(), expr.span);
    case ExprKind::Imaginary:
      return Expr(ir::Constant{std::complex(0.0, real())}, Type::number(Scalar::Complex128, true),
                  expr.span);
    case ExprKind::String: return text_of(cx, expr.text, expr.span);
    case ExprKind::FString: return lower_fstring(cx, expr);
    case ExprKind::Singleton:
      if (expr.text == "True" || expr.text == "False")
        return ir::boolean(expr.text == "True", expr.span);
      return {Named{expr.text}, expr.span};
    case ExprKind::Attribute: return attribute(cx, lower(cx, expr.parts[0]), expr.text, expr.span);
    case ExprKind::Subscript: return lower_subscript(cx, expr);
    case ExprKind::Slice: return lower_slice(cx, expr);
    case ExprKind::Call: return lower_call(cx, expr);
    case ExprKind::Keyword: return lower(cx, expr.parts[0]);
    case ExprKind::Starred: return lower_starred(cx, expr);
    case ExprKind::Unary:
      if (expr.op == Operator::Not) return negation(lower_condition(cx, expr.parts[0]));
      return prefix_operator(cx, *expr.op, lower(cx, expr.parts[0]), expr.span);
    case ExprKind::Binary: {
      const Values sides = lower_all(cx, expr.parts);
      return binary_operator(cx, *expr.op, sides[0], sides[1], expr.span);
    }
    case ExprKind::Logical: return lower_logical(cx, expr);
    case ExprKind::Compare: return lower_comparison(cx, expr);
    case ExprKind::Conditional:
      return choose(
          cx, lower_condition(cx, expr.parts[1]), [&] { return lower(cx, expr.parts[0]); },
          [&] { return lower(cx, expr.parts[2]); }, expr.span);
    case ExprKind::Walrus:
      assign(cx, expr.parts[0], lower(cx, expr.parts[1]));
      return lower(cx, expr.parts[0]);
    case ExprKind::Lambda: return {Closure{expr.function.get(), cx.scope}, expr.span};
    case ExprKind::Tuple: return tuple_of(cx, lower_items(cx, expr), expr.span);
    case ExprKind::Dict: return lower_keywords(cx, expr);
    case ExprKind::List: return lower_list(cx, expr);
    case ExprKind::Comprehension: return lower_comprehension(cx, expr);
    default: cx.unsupported(expr.span, construct_name(expr));
  }
}

}  // namespace

Value attribute(Context& cx, const Value& object, const std::string& name, Span span) {
  if (Scope* const* module = object.as<Scope*>()) return read_member(cx, **module, name, span);
  if (is_record(cx, object) || is_record_array(cx, object))
    return record_attribute(cx, object, name, span);
  if (const Entity* entity = object.entity()) {
    if (std::optional<Value> found = entity->attribute(cx, name, span)) return *found;
    cx.unsupported(span, "an attribute of " + entity->description());
  }
  if (const auto* named = object.as<Named>(); named != nullptr && !object.is("super"))
    return library_member(cx, *named, name, span);
  const auto* expr = object.as<Expr>();
  if (expr == nullptr || object.is(TypeKind::Object) || object.is(TypeKind::Struct))
    return object_attribute(cx, object, name, span);
  return builtin_member(cx, *expr, name, span);
}

Value lower(Context& cx, const syntax::Expr& expr) {
  const Override depth = cx.descend(expr.span);
  Value value = lower_by_kind(cx, expr);
  // An array function and the kernels' code in it each see arrays in their own way.
  if (cx.takes_arrays_whole() && is_kernel_array(value) && value.as<Expr>() != nullptr)
    return whole::as_value(cx, whole::array_of(cx, value));
  if (const whole::Array* array = cx.takes_arrays_whole() ? nullptr : whole::array_in(value)) {
    if (cx.frame->arrays == nullptr)
      cx.unsupported(expr.span, "using an array function's array here");
    return whole::as_view(cx, *array);
  }
  return value;
}

}  // namespace pk2cpp::frontend
