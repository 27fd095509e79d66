// Operators and conversions: C++'s own wherever they mean what the IR does.
#include <algorithm>

#include "codegen/expressions.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

struct Spelling {
  std::string_view symbol;
  Precedence precedence;
  std::string_view function = {};  // Where the symbol alone is not always right.
};

Spelling spelling_of(BinaryOp op) {
  switch (op) {
    case BinaryOp::Add: return {"+", Precedence::Sum};
    case BinaryOp::Subtract: return {"-", Precedence::Sum};
    case BinaryOp::Multiply: return {"*", Precedence::Product};
    case BinaryOp::Divide: return {"/", Precedence::Product};
    case BinaryOp::FloorDivide: return {"/", Precedence::Product, "pk::floordiv"};
    case BinaryOp::Modulo: return {"%", Precedence::Product, "pk::mod"};
    case BinaryOp::Power: return {"", Precedence::Postfix, "pk::power"};
    case BinaryOp::ShiftLeft: return {"<<", Precedence::Shift, "pk::shift_left"};
    case BinaryOp::ShiftRight: return {">>", Precedence::Shift, "pk::shift_right"};
    case BinaryOp::BitAnd: return {"&", Precedence::BitAnd};
    case BinaryOp::BitOr: return {"|", Precedence::BitOr};
    case BinaryOp::BitXor: return {"^", Precedence::BitXor};
    case BinaryOp::Equal: return {"==", Precedence::Comparison};
    case BinaryOp::NotEqual: return {"!=", Precedence::Comparison};
    case BinaryOp::Less: return {"<", Precedence::Comparison};
    case BinaryOp::LessEqual: return {"<=", Precedence::Comparison};
    case BinaryOp::Greater: return {">", Precedence::Comparison};
    case BinaryOp::GreaterEqual: return {">=", Precedence::Comparison};
    case BinaryOp::And: return {"&&", Precedence::And};
    case BinaryOp::Or: return {"||", Precedence::Or};
  }
  return {};
}

bool fits(Integer value, Scalar scalar) {
  return value >= lowest(scalar) && value <= highest(scalar);
}

/// Casts as little as it takes for C++ to bring both to `scalar`.
void balance(Code& a, Code& b, Scalar scalar) {
  if (common_type(a.held, b.held) == scalar) return;
  const bool second = b.as_int64.size() > a.as_int64.size() || (b.is_literal && !a.is_literal);
  Code& chosen = second ? b : a;
  chosen = convert(std::move(chosen), scalar);
}

bool mixes_signs(Scalar a, Scalar b) {
  return is_unsigned(common_type(a, b)) && is_unsigned(a) != is_unsigned(b);
}

/// Whether the C++ operator gives Python's result for these operands.
bool symbol_is_exact(BinaryOp op, const Code& a, const Code& b, Scalar scalar) {
  if (spelling_of(op).function.empty()) return true;
  if (!is_integer(scalar) || !b.facts.value || op == BinaryOp::Power) return false;
  const Integer constant = *b.facts.value;
  if (op == BinaryOp::FloorDivide || op == BinaryOp::Modulo) {
    return constant > 0 && a.facts.non_negative;
  }
  if (constant < 0 || constant >= bit_width(scalar)) return false;
  if (op == BinaryOp::ShiftRight || is_unsigned(scalar)) return true;
  return a.facts.value >= 0 && fits(*a.facts.value << constant, scalar);
}

/// For an exact symbol. The value is not yet reduced to the type's range.
Facts combine(BinaryOp op, const Facts& a, const Facts& b) {
  const bool both = a.non_negative && b.non_negative;
  if (!a.value || !b.value) {
    const bool masked = op == BinaryOp::BitAnd && (a.non_negative || b.non_negative);
    return {std::nullopt, masked || (both && op != BinaryOp::Subtract)};
  }
  const Integer x = *a.value;
  const Integer y = *b.value;
  Integer product = 0;
  switch (op) {
    case BinaryOp::Add: return {x + y};
    case BinaryOp::Subtract: return {x - y};
    case BinaryOp::Multiply:
      return __builtin_mul_overflow(x, y, &product) ? Facts{} : Facts{product};
    case BinaryOp::FloorDivide: return {x / y};
    case BinaryOp::Modulo: return {x % y};
    case BinaryOp::ShiftLeft: return {x << y};
    case BinaryOp::ShiftRight: return {x >> y};
    case BinaryOp::BitAnd: return {x & y};
    case BinaryOp::BitOr: return {x | y};
    case BinaryOp::BitXor: return {x ^ y};
    default: return {};
  }
}

Code arithmetic(BinaryOp op, Code a, Code b, Scalar scalar) {
  const Spelling spelling = spelling_of(op);
  if (!symbol_is_exact(op, a, b, scalar)) {
    for (Code* operand : {&a, &b}) {
      const bool is_widened_there = scalar == Scalar::Int64 && is_signed(operand->held);
      if (!is_widened_there) *operand = convert(std::move(*operand), scalar);
    }
    return {call(spelling.function, {a.whole(), b.whole()}), Precedence::Postfix, scalar};
  }
  Facts facts = is_integer(scalar) ? combine(op, a.facts, b.facts) : Facts{};
  if (facts.value && !fits(*facts.value, scalar)) {
    if (is_signed(scalar)) {  // Compilers warn of an overflow that they can foresee.
      return convert(arithmetic(op, convert(std::move(a), Scalar::UInt64),
                                convert(std::move(b), Scalar::UInt64), Scalar::UInt64),
                     scalar);
    }
    *facts.value &= highest(scalar);
  }
  // Clang takes 2 ^ 8 for a mistaken power.
  if (spelling.precedence == Precedence::Shift || (op == BinaryOp::BitXor && a.is_literal)) {
    a = convert(std::move(a), scalar);
  } else if (a.is_literal && b.is_literal && facts.value && fits(*facts.value, a.held) &&
             a.held == b.held) {
    scalar = a.held;
  } else {
    balance(a, b, scalar);
  }
  Code code = infix(std::move(a), spelling.symbol, b, spelling.precedence, scalar);
  code.facts = facts;
  return code;
}

const Expr& before_widening(const Expr& expr) {
  const bool widened = expr.as<Cast>() != nullptr && expr.type().is(TypeKind::Number) &&
                       widens(expr[0].type().scalar(), expr.type().scalar());
  return widened ? before_widening(expr[0]) : expr;
}

/// Whether comparing `expr` with `constant` has one outcome by its type or its bits alone.
bool is_foregone(const Expr& expr, BinaryOp op, Integer constant) {
  const Expr& inner = before_widening(expr);
  const Scalar scalar = inner.type().scalar();
  if (!fits(constant, scalar)) return true;
  if (op == BinaryOp::Less || op == BinaryOp::GreaterEqual) return constant == lowest(scalar);
  if (op == BinaryOp::Greater || op == BinaryOp::LessEqual) return constant == highest(scalar);
  const bool is_and = inner.is(BinaryOp::BitAnd);
  if (!is_and && !inner.is(BinaryOp::BitOr)) return false;
  return std::any_of(inner.operands().begin(), inner.operands().end(), [&](const Expr& operand) {
    const auto mask = integer_value(operand);
    return mask && (is_and ? *mask & constant : *mask | constant) != constant;
  });
}

BinaryOp mirrored(BinaryOp op) {
  switch (op) {
    case BinaryOp::Less: return BinaryOp::Greater;
    case BinaryOp::LessEqual: return BinaryOp::GreaterEqual;
    case BinaryOp::Greater: return BinaryOp::Less;
    case BinaryOp::GreaterEqual: return BinaryOp::LessEqual;
    default: return op;
  }
}

Code prefixed(char symbol, const Code& operand) {
  const bool doubles_minus = symbol == '-' && operand.text.starts_with('-');
  return {symbol + operand.at_least(doubles_minus ? Precedence::Postfix : Precedence::Prefix),
          Precedence::Prefix, operand.held};
}

}  // namespace

Code Expressions::unary(const Expr& expr, UnaryOp op) {
  const Code operand = exact(expr[0]);
  if (op == UnaryOp::Not) {
    Code code = prefixed('!', operand);
    if (operand.facts.value) code.facts.value = 1 - *operand.facts.value;
    return code;
  }
  Code code = prefixed(op == UnaryOp::Negate ? '-' : '~', operand);
  if (const auto value = operand.facts.value) {
    const Scalar scalar = operand.held;
    const Integer result = op == UnaryOp::Negate ? -*value : ~*value;
    if (is_signed(scalar) && !fits(result, scalar)) {
      return convert(prefixed('-', convert(operand, Scalar::UInt64)), scalar);
    }
    code.facts.value = is_signed(scalar) ? result : result & highest(scalar);
  }
  return code;
}

Code Expressions::binary(const Expr& expr, BinaryOp op) {
  if (is_comparison(op)) return comparison(expr, op);
  if (expr.type().is(Scalar::Bool)) return logical(expr, op);
  const Scalar scalar = expr.type().scalar();
  const auto by_function = [&](std::string_view name) {
    return Code{call(name, {exact(expr[0]).whole(), exact(expr[1]).whole()}), Precedence::Postfix,
                scalar};
  };
  if (float_mode_ == FloatMode::Fast && op == BinaryOp::Power && is_float(scalar))
    return by_function("pk::fast::power");
  if (float_mode_ == FloatMode::Strict && op == BinaryOp::Power && is_float(scalar))
    return by_function("pk::strict::power");
  if (op == BinaryOp::Divide && is_complex(scalar)) return by_function("pk::divide");
  if (is_strict_product(expr)) return by_function("pk::strict::multiply");
  return arithmetic(op, loose(expr[0]), loose(expr[1]), scalar);
}

bool Expressions::is_strict_product(const Expr& expr) const {
  return float_mode_ == FloatMode::Strict && expr.is(BinaryOp::Multiply) &&
         !is_integral(expr.type().scalar());
}

Code Expressions::logical(const Expr& expr, BinaryOp op) {
  if (op == BinaryOp::BitXor) return comparison(expr, BinaryOp::NotEqual);
  const bool is_bitwise = op == BinaryOp::BitAnd || op == BinaryOp::BitOr;
  // A branch around a load would keep its loop from being vectorised.
  if (is_bitwise && expr[1].effect() != Effect::Pure) {
    Code bits =
        arithmetic(op, convert(loose(expr[0]), Scalar::Int32), loose(expr[1]), Scalar::Int32);
    return convert(std::move(bits), Scalar::Bool);
  }
  const Spelling spelling =
      spelling_of(op == BinaryOp::And || op == BinaryOp::BitAnd ? BinaryOp::And : BinaryOp::Or);
  return infix(loose(expr[0]), spelling.symbol, loose(expr[1]), spelling.precedence, Scalar::Bool);
}

/// Whether a remainder is zero does not depend on its sign.
Code Expressions::compared(const Expr& operand, bool against_zero) {
  if (!against_zero || !operand.is(BinaryOp::Modulo) || !operand.type().is(Scalar::Int64) ||
      integer_value(operand[1]).value_or(0) <= 0) {
    return loose(operand);
  }
  Code dividend = loose(operand[0]);
  Code divisor = loose(operand[1]);
  balance(dividend, divisor, Scalar::Int64);
  return infix(std::move(dividend), "%", divisor, Precedence::Product, Scalar::Int64);
}

Code Expressions::comparison(const Expr& expr, BinaryOp op) {
  const auto finish = [&](Code a, const Code& b) {
    return infix(std::move(a), spelling_of(op).symbol, b, Precedence::Comparison, Scalar::Bool);
  };
  if (!expr[0].type().is(TypeKind::Number)) return finish(exact(expr[0]), loose(expr[1]));

  const Scalar scalar = expr[0].type().scalar();
  const bool is_equality = op == BinaryOp::Equal || op == BinaryOp::NotEqual;
  Code a = compared(expr[0], is_equality && integer_value(expr[1]) == 0);
  Code b = loose(expr[1]);
  if (!is_integral(scalar)) {
    balance(a, b, scalar);
    return finish(std::move(a), b);
  }
  // Compilers warn of a comparison that always goes one way, which Python is free to make.
  const bool orders_booleans = !is_equality && a.held == Scalar::Bool && b.held == Scalar::Bool;
  if (a.text == b.text || orders_booleans ||
      (b.facts.value && is_foregone(expr[0], op, *b.facts.value)) ||
      (a.facts.value && is_foregone(expr[1], mirrored(op), *a.facts.value))) {
    const auto number = [](const Code& code) {
      return (code.held == Scalar::Bool ? convert(code, Scalar::Int32) : code).whole();
    };
    return finish({call("pk::order", {number(a), number(b)})}, {"0"});
  }
  if (mixes_signs(a.held, b.held)) return finish(convert(a, scalar), convert(b, scalar));
  return finish(std::move(a), b);
}

Code Expressions::cast(const Expr& expr) {
  const Expr& operand = expr[0];
  if (!expr.type().is(TypeKind::Number)) {
    return {call(outline_.type_name(expr.type()), {loose(operand).whole()})};
  }
  Scalar from = operand.type().scalar();
  const Scalar to = expr.type().scalar();
  if (from == to) return loose(operand);
  if (to == Scalar::Bool) {
    return loose(ir::binary(BinaryOp::NotEqual, operand, zero(operand.type(), expr.span())));
  }
  Code code = settle(loose(operand), from);
  if (is_complex(from) && !is_complex(to)) {
    from = from == Scalar::Complex64 ? Scalar::Float32 : Scalar::Float64;
    code = {code.at_least(Precedence::Postfix) + ".real()", Precedence::Postfix, from};
  }
  if (widens(code.held, to)) return code;
  if (is_integral(from) && is_float(to) && !code.facts.value) {
    code.facts = {};
    return code;
  }
  if (is_float(from) && is_integer(to) && to != Scalar::UInt64) {
    code = convert(std::move(code), Scalar::Int64);
  }
  return convert(std::move(code), to);
}

Code Expressions::select(const Expr& expr) {
  const Type& type = expr.type();
  const Code condition = loose(expr[0]);
  Code a = loose(expr[1]);
  Code b = loose(expr[2]);
  Code result{"", Precedence::Conditional, held_as(type)};
  if (type.is(TypeKind::View)) {
    a = {call(outline_.type_name(type), {a.whole()})};
    b = {call(outline_.type_name(type), {b.whole()})};
  } else if (!type.is(TypeKind::Number)) {
    result.is_literal = a.is_literal && b.is_literal;
  } else if (a.held == b.held && (widens(a.held, type.scalar()) || is_float(type.scalar()))) {
    result.held = a.held;
  } else if (common_type(a.held, b.held) != type.scalar() || mixes_signs(a.held, b.held)) {
    a = convert(std::move(a), type.scalar());
    b = convert(std::move(b), type.scalar());
  }
  result.names_constant = a.names_constant || b.names_constant;
  result.facts.non_negative = a.facts.non_negative && b.facts.non_negative;
  result.text = condition.at_least(Precedence::Or).append(gap).append("? ");
  result.text.append(a.at_least(Precedence::Or)).append(gap).append(": ");
  result.text += b.precedence == Precedence::Conditional ? b.text : b.whole();
  return result;
}

std::string Expressions::assign(const Expr& target, const Expr& value) {
  if (!target.type().is(TypeKind::Number))
    return assignment(place(target), "=", loose(value).whole());
  const Scalar stored = target.type().scalar();
  const bool narrows = value.as<Cast>() != nullptr && widens(stored, value[0].type().scalar());
  const Expr& update = narrows ? value[0] : value;
  const auto* binary = update.as<Binary>();
  if (binary == nullptr || stored == Scalar::Bool || target.effect() == Effect::Writes ||
      !same(before_widening(update[0]), target) || !spelling_of(binary->op).function.empty() ||
      is_strict_product(update) ||
      (is_complex(stored) && spelling_of(binary->op).precedence != Precedence::Sum)) {
    return assignment(place(target), "=", loose(value).whole());
  }
  const Scalar scalar = update.type().scalar();
  Code operand = loose(update[1]);
  if (common_type(stored, operand.held) != scalar) operand = convert(std::move(operand), scalar);
  return assignment(place(target), std::string(spelling_of(binary->op).symbol) + "=",
                    operand.whole());
}

}  // namespace pk2cpp::codegen
