#include "frontend/lower/comparisons.hpp"

#include <cmath>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/annotations.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/enumerations.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/record_arrays.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/choices.hpp"
#include "frontend/syntax/limits.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;

/// Whether converting one side to the other's type could change the outcome.
bool needs_exact_order(const Context& cx, const Expr& wide, const Expr& other) {
  const Type& type = wide.type();
  if (!type.is(Scalar::Int64) && !type.is(Scalar::UInt64)) return false;
  const std::optional<Literal> own = cx.known(wide);
  const std::optional<Literal> value = cx.known(other);
  if (type.is(Scalar::UInt64) && ir::is_signed(other.type().scalar()))
    return !value || std::get<Integer>(*value) < 0;
  if (!other.type().is(Scalar::Float64) || (own && holds_exactly(Scalar::Float64, *own)))
    return false;
  return !value || std::fabs(std::get<double>(*value)) >= 0x1p53;
}

Expr compare_numbers(Context& cx, BinaryOp op, const Expr& left, const Expr& right, Span span) {
  const auto result = [&](const Expr& a, const Expr& b) {
    return make_binary(op, a, b, truth_of_both(left.type(), right.type()), span);
  };
  if (left.type().is(Scalar::Bool) && right.type().is(Scalar::Bool) && op <= BinaryOp::NotEqual)
    return result(left, right);
  if (ir::integer_value(left) && ir::integer_value(right)) return result(left, right);
  if (needs_exact_order(cx, left, right) || needs_exact_order(cx, right, left)) {
    const auto widened = [&](const Expr& side) {
      return ir::is_signed(side.type().scalar()) ? convert(cx, side, ir::int_type()) : side;
    };
    return result(
        ir::intrinsic(Builtin::Order, ir::float_type(), span, {widened(left), widened(right)}),
        {ir::Constant{0.0}, ir::float_type(), span});
  }
  Type common = promote(left.type(), right.type());
  if (left.type().scalar() < Scalar::Float32 && right.type().scalar() < Scalar::Float32) {
    common = Type::number(left.type().is(Scalar::UInt64) || right.type().is(Scalar::UInt64)
                              ? Scalar::UInt64
                              : Scalar::Int64);
  }
  if (ir::is_complex(common.scalar()) && op > BinaryOp::NotEqual)
    cx.refuse(Diag::TypeMismatch, span, "complex numbers have no order");
  const Expr first = convert(cx, left, common);
  return result(first, convert(cx, right, common));
}

Expr connect(BinaryOp op, const Expr& left, const Expr& right, Span span) {
  if (ir::integer_value(left) == (op == BinaryOp::And ? 1 : 0)) return right;
  return make_binary(op, left, right, ir::bool_type(), span);
}

/// Evaluates `value` for its side effects alone.
void discard(Context& cx, const Value& value) {
  if (has_side_effects(value)) hold(cx, value);
}

Expr membership(Context& cx, const Value& item, const Value& container, Span span) {
  if (container.is(TypeKind::String) ||
      (container.is(TypeKind::List) && container.as<Expr>()->as<ir::Aggregate>() == nullptr)) {
    const Expr haystack = *container.as<Expr>();
    const Expr needle = expr_of(cx, item);
    const Type wanted =
        haystack.type().is(TypeKind::List) ? haystack.type().element() : haystack.type();
    if (!ir::same_storage(join(wanted, needle.type()).value_or(Type{}), wanted))
      cx.unsupported(span, "'in' between these types");
    return ir::intrinsic(Builtin::Contains, ir::bool_type(), span,
                         {haystack, convert(cx, needle, wanted)});
  }
  if (is_kernel_array(container) && ir::shape_of(expr_of(cx, container).type()).size() > 1)
    cx.unsupported(span, "'in' with a matrix");
  const Value needle = hold(cx, item);
  if (container.is("range") && needle.is(TypeKind::Number) &&
      needle.as<Expr>()->type().scalar() < Scalar::Float32 &&
      ir::integer_value(*container.arguments()[2].as<Expr>()) == 1) {
    const Value bounds = hold(cx, container);
    return connect(BinaryOp::And,
                   compare(cx, BinaryOp::GreaterEqual, needle, bounds.arguments()[0], span),
                   compare(cx, BinaryOp::Less, needle, bounds.arguments()[1], span), span);
  }
  const std::optional<Values> candidates = items_of(
      cx, container.is(TypeKind::List) ? tuple_of(cx, *items_of(cx, container), span) : container);
  if (!candidates) cx.unsupported(span, fmt::format("'in' with {}", describe(container)));
  Expr found = ir::boolean(false, span);
  for (const Value& candidate : *candidates)
    found = connect(BinaryOp::Or, found,
                    compare(cx, BinaryOp::Equal, needle, hold(cx, candidate), span), span);
  return found;
}

Expr equal_tuples(Context& cx, const Value& left, const Value& right, Span span) {
  const Values first = *items_of(cx, hold(cx, left));
  const Values second = *items_of(cx, hold(cx, right));
  Expr equal = ir::boolean(first.size() == second.size(), span);
  for (std::size_t i = 0; i < first.size() && first.size() == second.size(); ++i) {
    equal = connect(BinaryOp::And, equal, compare(cx, BinaryOp::Equal, first[i], second[i], span),
                    span);
  }
  return equal;
}

/// Between things known during translation: None, dtypes, layouts.
std::optional<bool> identical(Context& cx, const Value& left, const Value& right) {
  const auto is_member = [](const Value& value) {
    return value.entity() != nullptr && value.entity()->is_enumerator();
  };
  if (is_member(left) && is_member(right)) return key_of(left) == key_of(right);
  if (left.is("None") || right.is("None")) {
    discard(cx, left);
    discard(cx, right);
    return left.is("None") && right.is("None");
  }
  const std::optional<Type> first = number_type(cx, left);
  const std::optional<Type> second = number_type(cx, right);
  return first && second ? std::optional(first->scalar() == second->scalar()) : std::nullopt;
}

Expr is_same(Context& cx, const Value& left, const Value& right, Span span) {
  if (const std::optional<bool> same = identical(cx, left, right)) return ir::boolean(*same, span);
  if (is_enumerator(cx, left) && is_enumerator(cx, right))
    return are_same_enumerator(cx, left, right, span);
  expr_of(cx, left);
  expr_of(cx, right);
  cx.unsupported(span, "'is', other than with None,");
}

Expr compare_link(Context& cx, Operator op, const Value& left, const Value& right, Span span) {
  switch (op) {
    case Operator::In: return convert(cx, membership(cx, left, right, span), ir::bool_type());
    case Operator::NotIn: return negation(membership(cx, left, right, span));
    case Operator::Is: return is_same(cx, left, right, span);
    case Operator::IsNot: return negation(is_same(cx, left, right, span));
    default: return compare(cx, *operation_of(op), left, right, span);
  }
}

/// The links of `chain` from the operator at `position` on.
Expr compare_from(Context& cx, const syntax::Expr& chain, std::size_t position,
                  const Lowering& left) {
  const Override depth = cx.descend(chain.span, position > 1 ? limits::hidden_block_depth : 1);
  Values sides = in_order(cx, {left, [&] { return lower(cx, chain.parts[position + 1]); }});
  const bool last = position + 2 == chain.parts.size();
  if (!last) sides = in_order(cx, {[&] { return sides[0]; }, [&] { return hold(cx, sides[1]); }});
  Expr link = compare_link(cx, *chain.parts[position].op, sides[0], sides[1], chain.span);
  if (last) return link;
  return short_circuit(
      cx, BinaryOp::And, link,
      [&] { return compare_from(cx, chain, position + 2, [&] { return sides[1]; }); }, chain.span);
}

/// Each block works out its choice.
Expr choose_between(Context& cx, const Expr& condition, std::vector<Expr> choices,
                    ir::Block true_block, ir::Block false_block, Span span) {
  const Type type = common_type(cx, choices);
  for (Expr& choice : choices) {
    const Override target(cx.block, &choice == choices.data() ? &true_block : &false_block);
    choice = convert(cx, choice, type);
  }
  if (true_block.empty() && false_block.empty()) {
    if (type.is(Scalar::Bool) && ir::integer_value(choices[1]) == 0)
      return Expr(ir::Binary{BinaryOp::And}, type, span, {condition, choices[0]});
    if (type.is(Scalar::Bool) && ir::integer_value(choices[0]) == 1)
      return Expr(ir::Binary{BinaryOp::Or}, type, span, {condition, choices[1]});
    return Expr(ir::Select{}, type, span, {condition, choices[0], choices[1]});
  }
  const Expr chosen = cx.temporary("chosen", ir::zero(type, span));
  for (const Expr& choice : choices)
    cx.round.origins.emplace(chosen.as<ir::Variable>()->symbol, choice);
  true_block.push_back({ir::Assign{chosen, choices[0]}, span});
  false_block.push_back({ir::Assign{chosen, choices[1]}, span});
  cx.emit(ir::If{{{condition, std::move(true_block)}}, std::move(false_block)}, span);
  return chosen;
}

}  // namespace

Expr short_circuit(Context& cx, BinaryOp op, const Expr& left, const std::function<Expr()>& right,
                   Span span) {
  if (const std::optional<Integer> value = ir::integer_value(left))
    return (*value == 1) == (op == BinaryOp::And) ? right() : left;
  std::optional<Expr> second;
  ir::Block statements = cx.collect_region([&] { second = right(); });
  const Type type = *join(left.type(), second->type());
  if (statements.empty()) return make_binary(op, left, *second, type, span);
  Expr holds = cx.temporary("holds", type, left, left.span());
  statements.push_back({ir::Assign{holds, *second}, span});
  cx.emit(ir::If{{{op == BinaryOp::And ? holds : negation(holds), std::move(statements)}}, {}},
          span);
  return holds;
}

Expr compare(Context& cx, BinaryOp op, const Value& left, const Value& right, Span span) {
  const bool equality = op <= BinaryOp::NotEqual;
  if (const std::optional<bool> same = equality ? identical(cx, left, right) : std::nullopt)
    return ir::boolean(*same == (op == BinaryOp::Equal), span);
  if (equality && is_enumerator(cx, left) && is_enumerator(cx, right)) {
    const Expr same = are_same_enumerator(cx, left, right, span);
    return op == BinaryOp::Equal ? same : negation(same);
  }
  if (const std::optional<Value> result = overloaded_comparison(cx, op, left, right, span))
    return truth_of(cx, *result);

  const Expr a = expr_of(cx, left);
  const Expr b = expr_of(cx, right);

  if (acts_as_number(cx, left) && acts_as_number(cx, right))
    return compare_numbers(cx, op, number_of(cx, a), number_of(cx, b), span);
  if ((left.is(TypeKind::String) && right.is(TypeKind::String)) ||
      (cx.known_text(left) && cx.known_text(right))) {
    return make_binary(op, a, b, ir::bool_type(), span);
  }
  if (equality && a.type().kind() == b.type().kind() &&
      (left.is(TypeKind::Tuple) || left.is(TypeKind::FixedList)) && !is_kernel_array(left) &&
      !is_kernel_array(right)) {
    const Expr equal = equal_tuples(cx, left, right, span);
    return op == BinaryOp::Equal ? equal : negation(equal);
  }
  cx.refuse(Diag::TypeMismatch, span, "'{}' is not supported between {} and {}", name_of(op),
            describe(left), describe(right));
}

Value lower_comparison(Context& cx, const syntax::Expr& chain) {
  const std::optional<BinaryOp> op =
      chain.parts.size() == 3 ? operation_of(*chain.parts[1].op) : std::nullopt;
  if (!op) return compare_from(cx, chain, 1, [&] { return lower(cx, chain.parts[0]); });
  const Values sides = in_order(
      cx, {[&] { return lower(cx, chain.parts[0]); }, [&] { return lower(cx, chain.parts[2]); }});
  const auto of_numbers = [&cx, op, span = chain.span](const Values& x) {
    return compare(cx, *op, x[0], x[1], span);
  };
  if (is_kernel_array(sides[0]) || is_kernel_array(sides[1]))
    return map_elements(cx, sides, chain.span, of_numbers);
  return of_numbers(sides);
}

Expr lower_condition(Context& cx, const syntax::Expr& condition) {
  if (!condition.is(ExprKind::Logical)) return truth_of(cx, lower(cx, condition));
  const Override depth = cx.descend(condition.span);
  return short_circuit(
      cx, condition.op == Operator::And ? BinaryOp::And : BinaryOp::Or,
      lower_condition(cx, condition.parts[0]),
      [&] { return lower_condition(cx, condition.parts[1]); }, condition.span);
}

Value lower_logical(Context& cx, const syntax::Expr& expr) {
  const bool is_and = expr.op == Operator::And;
  Value left = lower(cx, expr.parts[0]);
  const bool boolean = left.is(TypeKind::Number) && left.as<Expr>()->type().is(Scalar::Bool);
  if (!boolean) left = hold(cx, left);
  // A truth value that decides the result is known without being evaluated again.
  const Lowering first = [&] {
    return boolean ? convert(cx, ir::boolean(!is_and, expr.span), left.as<Expr>()->type()) : left;
  };
  const Lowering second = [&] { return lower(cx, expr.parts[1]); };
  return choose(cx, truth_of(cx, left), is_and ? second : first, is_and ? first : second,
                expr.span);
}

Value choose(Context& cx, const Expr& condition, const Lowering& if_true, const Lowering& if_false,
             Span span) {
  if (const std::optional<Integer> value = ir::integer_value(condition))
    return *value == 1 ? if_true() : if_false();
  Values values;
  std::optional<whole::Choice> arrays;
  const auto lower_side = [&](const Lowering& side) {
    return cx.collect_region([&] {
      const Value& value = values.emplace_back(side());
      if (values.size() == 1 && whole::holds_array(value)) arrays.emplace(cx, "chosen", span);
      if (arrays ? !arrays->assign(value) : whole::holds_array(value)) {
        cx.refuse(Diag::TypeConflict, span, "no one type holds both {} and {}", describe(values[0]),
                  describe(value));
      }
    });
  };
  ir::Block true_block = lower_side(if_true);
  ir::Block false_block = lower_side(if_false);
  if (arrays || (values[0].is("None") && values[1].is("None"))) {
    cx.emit(ir::If{{{condition, std::move(true_block)}}, std::move(false_block)}, span);
    return arrays ? arrays->read() : none(span);
  }
  const bool are_records = values[0].is("record") && key_of(values[0]) == key_of(values[1]);
  std::vector<Expr> choices;
  for (const Value& value : values) {
    const Override target(cx.block, choices.empty() ? &true_block : &false_block);
    choices.push_back(expr_of(cx, are_records ? parts_of_record(cx, value) : value));
  }
  const Expr chosen = choose_between(cx, condition, std::move(choices), std::move(true_block),
                                     std::move(false_block), span);
  return are_records ? record_from_parts(values[0], *items_of(cx, chosen)) : chosen;
}

}  // namespace pk2cpp::frontend
