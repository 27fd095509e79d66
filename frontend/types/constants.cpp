#include "frontend/types/constants.hpp"
#include "ir/analysis/intervals.hpp"

#include <algorithm>
#include <cmath>

namespace pk2cpp::frontend {
namespace {

using Complex = std::complex<double>;
constexpr Integer exact_in_double = Integer{1} << 53;

Literal truth(bool value) { return Integer{value ? 1 : 0}; }

template <class T>
std::optional<Literal> fold_comparison(BinaryOp op, const T& a, const T& b) {
  switch (op) {
    case BinaryOp::Equal: return truth(a == b);
    case BinaryOp::NotEqual: return truth(a != b);
    case BinaryOp::Less: return truth(a < b);
    case BinaryOp::LessEqual: return truth(a <= b);
    case BinaryOp::Greater: return truth(a > b);
    case BinaryOp::GreaterEqual: return truth(a >= b);
    default: return std::nullopt;
  }
}

std::optional<Literal> fold_power(Integer base, Integer exponent) {
  if (exponent < 0) return std::nullopt;
  Integer result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return result;
}

std::optional<Literal> fold_integers(BinaryOp op, Integer a, Integer b) {
  constexpr int bits = 126;
  Integer result = 0;
  const auto unless = [&](bool overflowed) {
    return overflowed ? std::nullopt : std::optional<Literal>(result);
  };
  switch (op) {
    case BinaryOp::Add: return unless(__builtin_add_overflow(a, b, &result));
    case BinaryOp::Subtract: return unless(__builtin_sub_overflow(a, b, &result));
    case BinaryOp::Multiply: return unless(__builtin_mul_overflow(a, b, &result));
    case BinaryOp::FloorDivide:
      if (b == 0 || b == -1) return b == 0 ? std::nullopt : fold_integers(BinaryOp::Subtract, 0, a);
      return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case BinaryOp::Modulo:
      if (b == 0 || b == -1) return unless(b == 0);
      return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
    case BinaryOp::Power: return fold_power(a, b);
    case BinaryOp::ShiftLeft:
      return unless(b < 0 || b > bits || __builtin_mul_overflow(a, Integer{1} << b, &result));
    case BinaryOp::ShiftRight:
      return b < 0 ? std::nullopt : std::optional<Literal>(a >> std::min<Integer>(b, bits + 1));
    case BinaryOp::And:
    case BinaryOp::BitAnd: return a & b;
    case BinaryOp::Or:
    case BinaryOp::BitOr: return a | b;
    case BinaryOp::BitXor: return a ^ b;
    default: return fold_comparison(op, a, b);
  }
}

template <class T>
std::optional<Literal> fold_inexact(BinaryOp op, T a, T b) {
  switch (op) {
    case BinaryOp::Add: return a + b;
    case BinaryOp::Subtract: return a - b;
    case BinaryOp::Multiply: return a * b;
    default: break;
  }
  // The digits of a complex quotient depend on the method, so that is left to the kernel.
  if constexpr (std::is_same_v<T, double>) {
    if (op == BinaryOp::Divide) return b == 0 ? std::nullopt : std::optional<Literal>(a / b);
    if (op == BinaryOp::Power) return std::pow(a, b);
    return fold_comparison(op, a, b);
  }
  return std::nullopt;
}

std::optional<Literal> fold_math(ir::MathFunction function, const std::vector<Literal>& operands) {
  using enum ir::MathFunction;
  const double x = std::get<double>(operands[0]);
  switch (function) {
    case Sqrt: return std::sqrt(x);
    case Cbrt: return std::cbrt(x);
    case Exp: return std::exp(x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Log2: return std::log2(x);
    case Log10: return std::log10(x);
    case Log1p: return std::log1p(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Tanh: return std::tanh(x);
    case Erf: return std::erf(x);
    case Fabs: return std::fabs(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Trunc: return std::trunc(x);
    case Rint: return std::rint(x);
    case Radians: return x * (M_PI / 180);
    case Degrees: return x * (180 / M_PI);
    case Pow: return std::pow(x, std::get<double>(operands[1]));
    case Atan2: return std::atan2(x, std::get<double>(operands[1]));
    default: return std::nullopt;
  }
}

std::optional<Literal> fold_unary(ir::UnaryOp op, const Literal& value) {
  if (const auto* real = std::get_if<double>(&value)) return -*real;
  if (const auto* complex = std::get_if<Complex>(&value)) return -*complex;
  if (op == ir::UnaryOp::Negate) return fold(BinaryOp::Subtract, Integer{0}, value);
  return op == ir::UnaryOp::Not ? truth(std::get<Integer>(value) == 0) : ~std::get<Integer>(value);
}

std::optional<Literal> fold_builtin(Builtin builtin, const std::vector<Literal>& operands) {
  const auto less = [](const Literal& a, const Literal& b) {
    return fold(BinaryOp::Less, a, b) == truth(true);
  };
  const auto* whole = operands.empty() ? nullptr : std::get_if<Integer>(operands.data());
  switch (builtin) {
    case Builtin::Min: return *std::min_element(operands.begin(), operands.end(), less);
    case Builtin::Max: return *std::max_element(operands.begin(), operands.end(), less);
    case Builtin::Abs:
      if (const auto* real = std::get_if<double>(operands.data())) return std::fabs(*real);
      if (whole == nullptr) return std::nullopt;
      return *whole < 0 ? fold_unary(ir::UnaryOp::Negate, *whole) : *whole;
    case Builtin::MakeComplex:
      return Complex(std::get<double>(operands[0]), std::get<double>(operands[1]));
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Literal> known(const Expr& expr, const ir::Module* module) {
  if (const auto* constant = expr.as<ir::Constant>()) {
    if (constant->value || !expr.type().is(TypeKind::Number)) return constant->value;
    return fold_cast(expr.type().scalar(), Integer{0});
  }
  if (module == nullptr || expr.effect() != ir::Effect::Pure) return std::nullopt;
  if (const auto* variable = expr.as<ir::Variable>()) return (*module)[variable->symbol].constant;
  if (!expr.type().is(TypeKind::Number)) return std::nullopt;
  std::vector<Literal> operands;
  for (const Expr& operand : expr.operands()) {
    std::optional<Literal> value = known(operand, module);
    if (!value) return std::nullopt;
    operands.push_back(std::move(*value));
  }
  std::optional<Literal> result;
  if (expr.as<ir::Cast>() != nullptr) result = operands[0];
  if (expr.as<ir::Select>() != nullptr) result = operands[operands[0] == truth(true) ? 1 : 2];
  if (const auto* unary = expr.as<ir::Unary>()) result = fold_unary(unary->op, operands[0]);
  if (const auto* binary = expr.as<ir::Binary>())
    result = fold(binary->op, operands[0], operands[1]);
  if (const auto* call = expr.as<ir::Intrinsic>()) result = fold_builtin(call->builtin, operands);
  if (const auto* math = expr.as<ir::Math>(); math != nullptr && expr.type().is(Scalar::Float64))
    result = fold_math(math->function, operands);
  return result ? fold_cast(expr.type().scalar(), *result) : std::nullopt;
}

std::optional<Literal> fold(BinaryOp op, const Literal& a, const Literal& b) {
  if (a.index() != b.index()) return std::nullopt;
  if (const auto* whole = std::get_if<Integer>(&a))
    return fold_integers(op, *whole, std::get<Integer>(b));
  if (const auto* real = std::get_if<double>(&a))
    return fold_inexact(op, *real, std::get<double>(b));
  if (const auto* complex = std::get_if<Complex>(&a))
    return fold_inexact(op, *complex, std::get<Complex>(b));
  return fold_comparison(op, std::get<std::string>(a), std::get<std::string>(b));
}

bool in_range(Scalar scalar, Integer value) {
  return ir::Interval{value, value}.lies_in(ir::Interval::of(scalar));
}

std::optional<Literal> fold_cast(Scalar scalar, const Literal& value) {
  const auto* whole = std::get_if<Integer>(&value);
  const auto* complex = std::get_if<Complex>(&value);
  if (std::holds_alternative<std::string>(value) || (complex != nullptr && !ir::is_complex(scalar)))
    return std::nullopt;
  const bool single = scalar == Scalar::Float32 || scalar == Scalar::Complex64;
  const auto rounded = [&](double x) { return single ? static_cast<float>(x) : x; };
  if (complex != nullptr) return Complex(rounded(complex->real()), rounded(complex->imag()));

  const double real = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);
  if (scalar == Scalar::Bool) return truth(real != 0);
  if (ir::is_complex(scalar)) return Complex(rounded(real));
  if (ir::is_float(scalar)) return rounded(real);
  if (!(std::fabs(real) <= 0x1p64)) return std::nullopt;
  const Integer truncated = whole != nullptr ? *whole : static_cast<Integer>(real);
  return in_range(scalar, truncated) ? std::optional<Literal>(truncated) : std::nullopt;
}

bool holds_exactly(Scalar scalar, const Literal& value) {
  if (scalar == Scalar::Bool) return false;
  if (const auto* whole = std::get_if<Integer>(&value)) {
    if (ir::is_integer(scalar)) return in_range(scalar, *whole);
    return *whole >= -exact_in_double && *whole <= exact_in_double &&
           holds_exactly(scalar, static_cast<double>(*whole));
  }
  if (ir::is_integer(scalar)) return false;
  const auto* real = std::get_if<double>(&value);
  if (real != nullptr && std::isnan(*real)) return true;
  return fold_cast(scalar, value) ==
         (real != nullptr && ir::is_complex(scalar) ? Literal(Complex(*real)) : value);
}

std::optional<Integer> parse_integer(std::string_view digits) {
  const int base = digits.starts_with("0x")
                       ? 16
                       : (digits.starts_with("0o") ? 8 : (digits.starts_with("0b") ? 2 : 10));
  Integer value = 0;
  for (const char digit : digits.substr(base == 10 ? 0 : 2)) {
    const Integer next = digit <= '9' ? digit - '0' : digit - 'a' + 10;
    if (__builtin_mul_overflow(value, Integer{base}, &value) ||
        __builtin_add_overflow(value, next, &value))
      return std::nullopt;
  }
  return value;
}

}  // namespace pk2cpp::frontend
