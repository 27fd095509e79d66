// Mathematical functions. Those of `math` compute in 64 bits, as in Python; those of NumPy and
// PyKokkos, which need no import, keep a float32 and take complex numbers.
#include <cmath>
#include <numbers>

#include "frontend/catalogue.hpp"

namespace pk2cpp::frontend {
namespace {

constexpr std::array complex_functions = {"sqrt", "exp",  "log",  "sin", "cos",
                                          "tan",  "sinh", "cosh", "tanh"};
constexpr std::array unary_functions = {
    "asin",   "acos",   "atan",    "asinh",   "acosh", "atanh",         "exp2",         "expm1",
    "log2",   "log10",  "log1p",   "cbrt",    "rsqrt", "fabs",          "erf",          "erfc",
    "lgamma", "tgamma", "degrees", "radians", "rint",  "cyl_bessel_j0", "cyl_bessel_j1"};
constexpr std::array binary_functions = {"atan2", "hypot",     "fmin",     "fmax",
                                         "fmod",  "remainder", "copysign", "pow"};

/// The arguments, converted to the type that the function computes in.
std::vector<Expr> operands_of(Invocation& call, const Values& values, bool takes_complex) {
  const std::string& path = call.callee.path;
  std::vector<Expr> operands;
  for (const Value& value : values) operands.push_back(number_of(call.cx, value));
  Type type = operands[0].type();
  for (const Expr& operand : operands) type = promote(type, operand.type());
  if (path.starts_with("cmath.")) type = Type::number(Scalar::Complex128, true);
  if (ir::is_complex(type.scalar) && (!takes_complex || path.starts_with("math."))) {
    call.cx.refuse(Diag::TypeMismatch, call.span(), "'{}' does not take a complex number", path);
  }
  if (path.starts_with("math.") || ir::is_integer(type.scalar))
    type = Type::number(Scalar::Float64, !path.starts_with("np."));
  for (Expr& operand : operands) operand = convert(call.cx, operand, type);
  return operands;
}

Expr apply(Invocation& call, std::string_view name, std::vector<Expr> operands) {
  const Type type = operands[0].type();
  return {ir::Math{name}, type, call.span(), std::move(operands)};
}

Catalogue::Handler function_of(std::string_view name, std::size_t arity,
                               bool takes_complex = false) {
  return [=](Invocation& call) -> Value {
    return apply(call, name, operands_of(call, call.variadic(arity, arity), takes_complex));
  };
}

Value logarithm(Invocation& call) {
  const std::vector<Expr> operands =
      operands_of(call, call.variadic(1, call.callee.path.starts_with("np.") ? 1 : 2), true);
  const Expr natural = apply(call, "log", {operands[0]});
  return operands.size() == 1
             ? natural
             : arithmetic(call.cx, "/", natural, apply(call, "log", {operands[1]}), call.span());
}

Value hypotenuse(Invocation& call) {
  const std::vector<Expr> sides = operands_of(call, call.variadic(2), false);
  Expr length = sides[0];
  for (std::size_t i = 1; i < sides.size(); ++i) length = apply(call, "hypot", {length, sides[i]});
  return length;
}

/// floor, ceil, trunc and round of one number, which give an int.
Expr to_integer(Invocation& call, std::string_view rounding, const Value& value) {
  Expr number = number_of(call.cx, value);
  if (number.type().is(Scalar::UInt64)) return number;
  const bool whole = number.type().scalar < Scalar::Float32;
  return convert(call.cx, whole ? number : apply(call, rounding, operands_of(call, {value}, false)),
                 ir::int_type());
}

Value round(Invocation& call) {
  const Values given = call.bind({"number", "ndigits"}, 1);
  if (given[1].is("None")) return to_integer(call, "rint", given[0]);
  const Expr number = number_of(call.cx, given[0]);
  if (ir::is_complex(number.type().scalar) || number.type().is(Scalar::UInt64))
    call.cx.unsupported(call.span(), fmt::format("round() of {}", describe(number)));
  const Type type = ir::is_float(number.type().scalar) ? number.type() : ir::int_type();
  return call.result(
      Builtin::RoundDigits, type,
      {convert(call.cx, number, type), integer_of(call.cx, given[1], "the number of digits")});
}

Value absolute(Invocation& call) {
  const Expr number = unary_operator(call.cx, "+", call.variadic(1, 1)[0], call.span());
  Type type = number.type();
  if (ir::is_unsigned(type.scalar)) return number;
  if (ir::is_complex(type.scalar))
    type.scalar = type.is(Scalar::Complex64) ? Scalar::Float32 : Scalar::Float64;
  return call.result(Builtin::Abs, type, {number});
}

Value conjugate(Invocation& call) {
  const Expr number = number_of(call.cx, call.variadic(1, 1)[0]);
  return ir::is_complex(number.type().scalar) ? apply(call, "conj", {number}) : number;
}

Value split_fraction(Invocation& call) {
  Context& cx = call.cx;
  const Expr x = hold(cx, operands_of(call, call.variadic(1, 1), false)[0], "x");
  const auto constant = [&](double value) {
    return Expr(ir::Constant{value}, x.type(), call.span());
  };
  const Expr infinite(ir::Math{"isinf"}, ir::bool_type(), call.span(), {x});
  const Expr fraction(
      ir::Select{}, x.type(), call.span(),
      {infinite, apply(call, "copysign", {constant(0), x}), apply(call, "fmod", {x, constant(1)})});
  return tuple_of(cx, {fraction, apply(call, "trunc", {x})}, call.span());
}

Value is_close(Invocation& call) {
  Context& cx = call.cx;
  Values given = call.bind({"a", "b", "rel_tol", "abs_tol"}, 2);
  if (given[2].is("None")) given[2] = Expr(ir::Constant{1e-9}, ir::float_type(), call.span());
  if (given[3].is("None")) given[3] = ir::integer(0, call.span());
  std::vector<Expr> x = operands_of(call, given, false);
  for (Expr& operand : x) operand = hold(cx, operand, "value");
  const Span span = call.span();
  const Expr gap =
      cx.temporary("gap", apply(call, "fabs", {arithmetic(cx, "-", x[0], x[1], span)}));
  const Expr scale =
      apply(call, "fmax", {apply(call, "fabs", {x[0]}), apply(call, "fabs", {x[1]})});
  const Expr within = compare(
      cx, "<=", gap, apply(call, "fmax", {arithmetic(cx, "*", x[2], scale, span), x[3]}), span);
  const Expr near = make_binary(BinaryOp::And, {ir::Math{"isfinite"}, ir::bool_type(), span, {gap}},
                                within, ir::bool_type(), span);
  return make_binary(BinaryOp::Or, compare(cx, "==", x[0], x[1], span), near, ir::bool_type(),
                     span);
}

Catalogue::Handler on_integers(Builtin builtin, std::size_t arity) {
  return [=](Invocation& call) -> Value {
    std::vector<Expr> operands;
    for (const Value& value : call.variadic(arity, arity))
      operands.push_back(integer_of(call.cx, value, "the argument"));
    return call.result(builtin, ir::int_type(), std::move(operands));
  };
}

}  // namespace

void add_math(Catalogue& catalogue) {
  const auto everywhere = [&](const std::string& name, const Catalogue::Handler& handler) {
    catalogue.add({"math." + name, "pk." + name, "np." + name}, Where::Anywhere, handler);
  };
  for (const char* name : complex_functions) {
    const Catalogue::Handler handler =
        name == std::string_view("log") ? logarithm : function_of(name, 1, true);
    everywhere(name, handler);
    catalogue.add({std::string("cmath.") + name}, Where::Anywhere, handler);
  }
  for (const char* name : unary_functions) everywhere(name, function_of(name, 1));
  for (const char* name : binary_functions) everywhere(name, function_of(name, 2));
  for (const char* name : {"asin", "acos", "atan", "asinh", "acosh", "atanh"}) {
    catalogue.add({std::string("np.arc") + (name + 1)}, Where::Anywhere, function_of(name, 1));
  }
  for (const char* name : {"isnan", "isinf", "isfinite"}) {
    everywhere(name, [name](Invocation& call) {
      return Expr(ir::Math{name}, ir::bool_type(), call.span(),
                  operands_of(call, call.variadic(1, 1), false));
    });
  }
  for (const char* name : {"floor", "ceil", "trunc"}) {
    everywhere(name,
               [name](Invocation& call) { return to_integer(call, name, call.variadic(1, 1)[0]); });
    catalogue.add({std::string("np.") + name}, Where::Anywhere, function_of(name, 1));
  }
  everywhere("hypot", hypotenuse);
  everywhere("modf", split_fraction);

  using enum Where;
  const auto as_operator = [](const char* symbol) {
    return [symbol](Invocation& call) {
      return binary_operator(call.cx, symbol, call.variadic(2, 2)[0], call.variadic(2, 2)[1],
                             call.span());
    };
  };
  catalogue.add({"pow", "np.power", "np.pow"}, Anywhere, as_operator("**"));
  catalogue.add({"np.remainder", "np.mod"}, Anywhere, as_operator("%"));
  catalogue.add({"np.arctan2"}, Anywhere, function_of("atan2", 2));
  catalogue.add({"math.gamma"}, Anywhere, function_of("tgamma", 1));
  catalogue.add({"round", "pk.round"}, Anywhere, round);
  catalogue.add({"abs", "pk.abs", "np.abs", "np.absolute"}, Anywhere, absolute);
  catalogue.add({"number.conjugate", "np.conj", "pk.conj"}, Anywhere, conjugate);
  catalogue.add({"math.isclose"}, Anywhere, is_close);
  catalogue.add({"math.gcd"}, Anywhere, on_integers(Builtin::Gcd, 2));
  catalogue.add({"math.isqrt"}, Anywhere, on_integers(Builtin::IntegerRoot, 1));
  for (const std::string library : {"math.", "cmath.", "np.", "pk."}) {
    catalogue.add_constant(library + "pi", std::numbers::pi);
    catalogue.add_constant(library + "tau", 2 * std::numbers::pi);
    catalogue.add_constant(library + "e", std::numbers::e);
    catalogue.add_constant(library + "inf", std::numeric_limits<double>::infinity());
    catalogue.add_constant(library + "nan", std::numeric_limits<double>::quiet_NaN());
  }
}

}  // namespace pk2cpp::frontend
