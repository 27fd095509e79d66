#include "frontend/lower/operators.hpp"

#include <map>

#include "frontend/lower/array_folds.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/methods.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/whole/broadcasting.hpp"
#include "frontend/lower/wide_integers.hpp"
#include "frontend/types/promotion.hpp"

namespace pk2cpp::frontend {
namespace {

/// C++ computes narrow unsigned values as signed ints, which could overflow.
Type working_type(const Type& type) {
  if (ir::is_signed(type.scalar())) return Type::number(Scalar::Int64, type.is_weak());
  return ir::is_unsigned(type.scalar()) && type.scalar() < Scalar::UInt32
             ? Type::number(Scalar::UInt32)
             : type;
}

bool is_exact_as_float(const Context& cx, const Expr& integer) {
  const std::optional<Integer> value = cx.known_integer(integer);
  return value ? holds_exactly(Scalar::Float64, *value)
               : ir::bit_width(integer.type().scalar()) < 64;
}

/// On the host, Python's own numbers raise an exception where kernels give 0 or infinity.
Expr divisor(Context& cx, const Expr& converted, const Type& result) {
  const std::optional<Literal> value = cx.known(converted);
  if (cx.in_kernel() || !result.is_weak() || ir::is_complex(result.scalar()) ||
      (value && fold_cast(Scalar::Bool, *value) == Literal(Integer{1})))
    return converted;
  return ir::intrinsic(Builtin::NonZero, converted.type(), converted.span(), {converted});
}

Expr divide_integers(Context& cx, const Expr& left, const Expr& right, const Type& common,
                     Span span) {
  const Type result = Type::number(Scalar::Float64, common.is_weak());
  const Integer known_divisor = cx.known_integer(right).value_or(0);
  const bool by_power_of_two = known_divisor > 0 && (known_divisor & (known_divisor - 1)) == 0;
  const auto fits = [&](const Expr& side) {
    return in_range(Scalar::Int64, cx.known_integer(side).value_or(0)) &&
           !side.type().is(Scalar::UInt64);
  };
  if (by_power_of_two || (is_exact_as_float(cx, left) && is_exact_as_float(cx, right)) ||
      !fits(left) || !fits(right)) {
    return make_binary(BinaryOp::Divide, convert(cx, left, result),
                       divisor(cx, convert(cx, right, result), result), result, span);
  }
  return ir::intrinsic(
      Builtin::TrueDivide, result, span,
      {convert(cx, left, ir::int_type()), divisor(cx, convert(cx, right, ir::int_type()), result)});
}

bool is_negated(const Expr& expr) {
  if (expr.as<ir::Unary>() != nullptr) return expr.as<ir::Unary>()->op == ir::UnaryOp::Negate;
  return false;
}

bool is_assigned_here(const Context& cx, const std::string& name) {
  const syntax::Stmt* stmt = cx.frame->statement;
  return stmt != nullptr && stmt->is_assignment() && stmt->exprs[0].text == name;
}

/// Whether `side` is the variable annotated `int` that this statement updates.
bool is_running_int(const Context& cx, const Expr& side) {
  const auto* variable = side.as<ir::Variable>();
  if (variable == nullptr || side.type() != ir::int_type() ||
      !is_assigned_here(cx, cx.module[variable->symbol].name))
    return false;
  const auto found = cx.round.cell_of.find(variable->symbol);
  return found != cx.round.cell_of.end() && found->second != nullptr && found->second->annotated;
}

}  // namespace

Expr make_binary(BinaryOp op, const Expr& left, const Expr& right, const Type& type, Span span) {
  const std::optional<Literal> a = known(left);
  const std::optional<Literal> b = known(right);
  std::optional<Literal> value = a && b ? fold(op, *a, *b) : std::nullopt;
  if (value) value = fold_cast(type.scalar(), *value);
  const Expr result = value ? Expr(ir::Constant{value}, type, span)
                            : Expr(ir::Binary{op}, type, span, {left, right});
  return type.is_half() ? rounded_to_half(result) : result;
}

Expr negation(const Expr& condition) {
  if (const std::optional<Integer> value = ir::integer_value(condition))
    return ir::boolean(*value == 0, condition.span());
  if (condition.is(BinaryOp::Equal) || condition.is(BinaryOp::NotEqual)) {
    return {ir::Binary{condition.is(BinaryOp::Equal) ? BinaryOp::NotEqual : BinaryOp::Equal},
            ir::bool_type(), condition.span(), condition.operands()};
  }
  return {ir::Unary{ir::UnaryOp::Not}, ir::bool_type(), condition.span(), {condition}};
}

BinaryOp arithmetic_of(Context& cx, Operator op, Span span) {
  const std::optional<BinaryOp> operation = operation_of(op);
  if (!operation) cx.unsupported(span, fmt::format("the operator '{}'", name_of(op)));
  return *operation;
}

Expr arithmetic(Context& cx, BinaryOp op, const Expr& left, const Expr& right, Span span) {
  if (op >= BinaryOp::BitAnd && left.type().is(Scalar::Bool) && right.type().is(Scalar::Bool))
    return make_binary(op, left, right, truth_of_both(left.type(), right.type()), span);

  Type common = promote(left.type(), right.type());
  if (ir::is_unsigned(common.scalar()) && !common.is_weak() &&
      (is_running_int(cx, left) || is_running_int(cx, right)))
    common = ir::int_type();
  const bool divides =
      op == BinaryOp::Divide || op == BinaryOp::FloorDivide || op == BinaryOp::Modulo;
  if ((op >= BinaryOp::ShiftLeft && !ir::is_integer(common.scalar())) ||
      (divides && op != BinaryOp::Divide && ir::is_complex(common.scalar()))) {
    cx.refuse(Diag::TypeMismatch, span, "'{}' does not apply to {} and {}", name_of(op),
              ir::to_string(left.type()), ir::to_string(right.type()));
  }
  if (ir::is_integer(common.scalar())) {
    if (op == BinaryOp::Divide) return divide_integers(cx, left, right, common, span);
    const std::optional<Integer> count =
        op >= BinaryOp::Power ? cx.known_integer(right) : std::nullopt;
    if (op == BinaryOp::Power && (count ? *count < 0 : is_negated(right))) {
      common = Type::number(Scalar::Float64, common.is_weak());
    } else if (count.value_or(0) < 0 && (op == BinaryOp::ShiftLeft || op == BinaryOp::ShiftRight)) {
      cx.refuse(Diag::IntegerRange, right.span(), "a shift count cannot be negative");
    } else if (std::optional<Expr> folded = fold_python_integers(cx, op, left, right, span)) {
      return *folded;
    } else if (std::optional<Expr> reduced = reduce_unsigned(cx, op, left, right, span)) {
      return *reduced;
    } else if (std::optional<Expr> low_bits = keep_low_bits(cx, op, left, right, span)) {
      return *low_bits;
    } else if (common.is_weak() && common.is(Scalar::UInt64) && op != BinaryOp::BitAnd &&
               op != BinaryOp::Multiply &&
               (cx.known_integer(left).value_or(0) < 0 ||
                cx.known_integer(right).value_or(0) < 0)) {
      cx.refuse(Diag::IntegerRange, span, "no 64-bit type holds both operands of '{}'",
                name_of(op));
    }
  }
  // A Python int that is too large for a narrow type still divides, and is divided, as itself.
  const bool divides_wide =
      divides && ir::is_unsigned(common.scalar()) && !common.is(Scalar::UInt64) &&
      ((left.type().is_weak() && !cx.known(left)) || (right.type().is_weak() && !cx.known(right)));
  if (divides_wide)
    return convert(cx,
                   make_binary(op, convert(cx, left, ir::int_type()),
                               convert(cx, right, ir::int_type()), ir::int_type(), span),
                   common);
  const Type working = working_type(common);
  const auto widened = [&](const Expr& side) {
    return convert(cx, ir::is_unsigned(common.scalar()) ? convert(cx, side, common) : side,
                   working);
  };
  const Expr first = widened(left);
  if (op == BinaryOp::Divide && ir::is_complex(common.scalar()) && common.is_weak())
    return ir::intrinsic(Builtin::PythonQuotient, common, span, {first, widened(right)});
  const Expr result = make_binary(
      op, first, divides ? divisor(cx, widened(right), working) : widened(right), working, span);
  // Python's ints are unsigned only to hold a large constant; these results are back in range.
  const bool shrinks =
      op == BinaryOp::Subtract
          ? !cx.known(left)
          : (op == BinaryOp::ShiftRight && cx.known_integer(right) > 0) ||
                ((op == BinaryOp::Modulo || op == BinaryOp::BitAnd) &&
                 !right.type().is(Scalar::UInt64) && (op == BinaryOp::Modulo || cx.known(right)));
  if (common.is_weak() && common.is(Scalar::UInt64) && shrinks)
    return convert(cx, result, ir::int_type());
  return ir::is_unsigned(common.scalar()) ? convert(cx, result, common) : result;
}

Value element_operator(Context& cx, Operator op, const Value& left, const Value& right, Span span) {
  const auto is_truth = [](const Value& side) { return side.as<Expr>()->type().is(Scalar::Bool); };
  if (is_truth(left) && is_truth(right) && (op == Operator::Add || op == Operator::Multiply))
    op = op == Operator::Add ? Operator::BitOr : Operator::BitAnd;
  return binary_operator(cx, op, left, right, span);
}

Value prefix_operator(Context& cx, Operator op, const Value& operand, Span span) {
  if (is_kernel_array(operand)) {
    return map_elements(cx, {operand}, span, [&cx, op, span](const Values& x) {
      return unary_operator(cx, op, x[0], span);
    });
  }
  const char* method = op == Operator::Negate ? "__neg__"
                       : op == Operator::Plus ? "__pos__"
                                              : "__invert__";
  if (has_method(cx, operand, method)) return call_method(cx, operand, method, {}, span);
  const Expr result = unary_operator(cx, op, operand, span);
  return cx.takes_arrays_whole() && operand.is(TypeKind::Number)
             ? whole::narrowed(cx, result, {operand})
             : result;
}

Value binary_operator(Context& cx, Operator op, const Value& left, const Value& right, Span span) {
  if (std::optional<Value> result = overloaded_operator(cx, op, left, right, span)) return *result;
  if (is_kernel_array(left) || is_kernel_array(right)) {
    if (!operation_of(op)) return matrix_product(cx, left, right, span);
    return map_elements(cx, {left, right}, span, [&cx, op, span](const Values& x) {
      return element_operator(cx, op, x[0], x[1], span);
    });
  }
  if (acts_as_number(cx, left) && acts_as_number(cx, right)) {
    const Expr first = number_of(cx, left);
    const Expr second = number_of(cx, right);
    const Expr result = arithmetic(cx, arithmetic_of(cx, op, span), first, second, span);
    if (!cx.takes_arrays_whole()) return result;
    const Expr narrow = whole::narrowed(cx, result, {first, second});
    for (const Expr& side : {first, second}) {
      if (narrow.type() != result.type() &&
          !in_range(narrow.type().scalar(), cx.known_integer(side).value_or(0)))
        cx.refuse(Diag::IntegerRange, side.span(),
                  "this does not fit {}, so NumPy would raise OverflowError",
                  ir::to_string(narrow.type()));
    }
    return narrow;
  }
  const auto repeats = [](const Value& value) {
    return value.is(TypeKind::String) || value.is(TypeKind::List) || value.is(TypeKind::FixedList);
  };
  if (op == Operator::Modulo && (left.is(TypeKind::String) || left.is(TypeKind::Text))) {
    const Values values = right.is(TypeKind::Tuple) ? *items_of(cx, right) : Values{right};
    return ir::intrinsic(Builtin::PercentFormat, ir::StringType{}, span,
                         percent_operands(cx, left, values));
  }
  if (op == Operator::Multiply && repeats(left)) return repeat(cx, *left.as<Expr>(), right, span);
  if (op == Operator::Multiply && repeats(right)) return repeat(cx, *right.as<Expr>(), left, span);
  if (op == Operator::Add &&
      (repeats(left) || left.is(TypeKind::Tuple) || left.is(TypeKind::Text)) &&
      right.is(left.as<Expr>()->type().kind())) {
    return concatenate(cx, *left.as<Expr>(), *right.as<Expr>(), span);
  }
  const Type first = expr_of(cx, left).type();
  cx.refuse(Diag::TypeMismatch, span, "'{}' is not supported between {} and {}", name_of(op),
            ir::to_string(first), ir::to_string(expr_of(cx, right).type()));
}

Expr unary_operator(Context& cx, Operator op, const Value& operand, Span span) {
  const Expr number = number_of(cx, operand);
  if (op == Operator::Invert && number.type().is(Scalar::Bool)) {
    if (!number.type().is_pythons()) return convert(cx, negation(number), number.type());
    cx.diagnostics.warning(Diag::BoolInversion, span,
                           "'~' of one of Python's own booleans gives -1 or -2, which are both "
                           "true; use 'not'");
  }
  const Type type = promote(number.type(), number.type());
  if (op == Operator::Invert && !ir::is_integer(type.scalar()))
    cx.refuse(Diag::TypeMismatch, span, "'~' does not apply to {}", ir::to_string(type));
  if (const std::optional<Integer> value = ir::integer_value(number); value && type.is_weak()) {
    return python_integer(
        op == Operator::Plus ? *value : (op == Operator::Negate ? ~*value + 1 : ~*value), span);
  }
  const Type working = working_type(type);
  Expr result = convert(cx, number, working);
  if (op != Operator::Plus)
    result =
        ir::unary(op == Operator::Negate ? ir::UnaryOp::Negate : ir::UnaryOp::Invert, result, span);
  if (const std::optional<Literal> value = known(number) ? cx.known(result) : std::nullopt)
    result = Expr(ir::Constant{value}, working, span);
  return ir::is_unsigned(type.scalar()) ? convert(cx, result, type) : result;
}

}  // namespace pk2cpp::frontend
