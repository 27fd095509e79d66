#include "codegen/code.hpp"

#include <fmt/core.h>

#include <cmath>

#include "codegen/literals.hpp"
#include "codegen/outline.hpp"
#include "codegen/wrap.hpp"

namespace pk2cpp::codegen {

using namespace ir;

namespace {

Code integer_literal(Integer value, Scalar scalar) {
  Code code{to_string(value), value < 0 ? Precedence::Prefix : Precedence::Postfix};
  code.facts = {value, value >= 0};
  code.is_literal = true;
  if (scalar == Scalar::Bool) {
    code.text = value != 0 ? "true" : "false";
  } else if (scalar == Scalar::UInt32 || scalar == Scalar::UInt64) {
    code.text += 'u';
    code.held = value <= highest(Scalar::UInt32) ? Scalar::UInt32 : Scalar::UInt64;
  } else {
    // The minus is an operator, so the digits alone decide the type.
    code.held = std::max(value, -value) <= highest(Scalar::Int32) ? Scalar::Int32 : Scalar::Int64;
    if (value == lowest(Scalar::Int64)) code.text = "INT64_MIN";
  }
  return code;
}

Code real_literal(double value, Scalar scalar) {
  if (scalar == Scalar::Float32) value = static_cast<float>(value);
  Code code{"", std::signbit(value) ? Precedence::Prefix : Precedence::Postfix, scalar};
  if (std::isfinite(value)) {
    code.text =
        scalar == Scalar::Float32 ? float_literal(static_cast<float>(value)) : float_literal(value);
  } else {
    // The macros work in device code, where std::numeric_limits does not.
    code.text =
        std::string(std::signbit(value) ? "-" : "") + (std::isnan(value) ? "NAN" : "INFINITY");
    code.held = Scalar::Float32;
  }
  return code;
}

Integer wrapped(Integer value, Scalar scalar) {
  const Integer count = highest(scalar) - lowest(scalar) + 1;
  return ((value - lowest(scalar)) % count + count) % count + lowest(scalar);
}

/// The mixtures that -Wparentheses reports, and those as easily misread.
bool invites_misreading(Precedence outer, const Code& operand) {
  const Precedence inner = operand.precedence;
  if (outer == Precedence::Or) return inner == Precedence::And;
  if (outer < Precedence::BitOr || outer > Precedence::Shift) return false;
  if (inner == Precedence::Prefix) return operand.text.starts_with('!');
  if (outer == Precedence::Comparison) return inner == outer;
  return inner != outer && inner != Precedence::Postfix;
}

}  // namespace

std::string Code::whole() const { return precedence < Precedence::Prefix ? aligned(text) : text; }

std::string Code::at_least(Precedence wanted) const {
  return precedence < wanted ? "(" + whole() + ")" : whole();
}

Integer lowest(Scalar scalar) { return is_signed(scalar) ? -highest(scalar) - 1 : 0; }

Integer highest(Scalar scalar) {
  return (Integer{1} << (bit_width(scalar) - (is_signed(scalar) ? 1 : 0))) - 1;
}

bool widens(Scalar from, Scalar to) {
  if (is_integral(from) && is_integral(to)) {
    return lowest(to) <= lowest(from) && highest(from) <= highest(to);
  }
  return from == to || (from == Scalar::Float32 && to == Scalar::Float64);
}

Scalar common_type(Scalar a, Scalar b) {
  if (!is_integral(a) || !is_integral(b)) return std::max(a, b);
  const auto promoted = [](Scalar s) { return bit_width(s) < 32 ? Scalar::Int32 : s; };
  a = promoted(a);
  b = promoted(b);
  if (bit_width(a) != bit_width(b)) return bit_width(a) > bit_width(b) ? a : b;
  return is_unsigned(a) ? a : b;
}

Code number_literal(const Literal& value, Scalar scalar) {
  if (is_integral(scalar)) return integer_literal(std::get<Integer>(value), scalar);
  const auto number = std::visit(
      Overloaded{[](Integer whole) { return std::complex<double>(static_cast<double>(whole)); },
                 [](const std::string&) { return std::complex<double>(); },
                 [](const auto& other) { return std::complex<double>(other); }},
      value);
  if (is_float(scalar)) return real_literal(number.real(), scalar);
  const Scalar part = scalar == Scalar::Complex64 ? Scalar::Float32 : Scalar::Float64;
  return {call(scalar_name(scalar),
               {real_literal(number.real(), part).text, real_literal(number.imag(), part).text}),
          Precedence::Postfix, scalar};
}

Code convert(Code code, Scalar scalar) {
  if (code.held == scalar) return code;
  Code result{"", Precedence::Postfix, scalar};
  if (is_integer(scalar)) {
    if (code.facts.value) result.facts.value = wrapped(*code.facts.value, scalar);
    result.facts.non_negative =
        is_unsigned(scalar) || (code.facts.non_negative && widens(code.held, scalar));
  }
  if (scalar == Scalar::Int64 && !code.as_int64.empty()) {
    result.text = std::move(code.as_int64);
  } else if (code.is_literal && is_integer(scalar) && result.facts.value == code.facts.value) {
    result.text = fmt::format("{}{{{}}}", scalar_name(scalar), code.text);
  } else if (code.is_literal && scalar == Scalar::Float64) {
    return number_literal(*code.facts.value, scalar);
  } else if (is_complex(scalar)) {
    const Scalar part = scalar == Scalar::Complex64 ? Scalar::Float32 : Scalar::Float64;
    if (!is_complex(code.held)) code = by_value(convert(std::move(code), part));
    result.text = call(scalar_name(scalar), {code.whole()});
  } else {
    result.text = call(fmt::format("static_cast<{}>", scalar_name(scalar)), {code.whole()});
  }
  return result;
}

Code settle(Code code, Scalar scalar) {
  if (widens(code.held, scalar) || (code.is_literal && is_integral(scalar))) return code;
  return convert(std::move(code), scalar);
}

Code by_value(Code code) {
  if (!code.names_constant) return code;
  return {fmt::format("{}{{{}}}", scalar_name(code.held), code.whole()), Precedence::Postfix,
          code.held, code.facts};
}

Code infix(Code left, std::string_view op, const Code& right, Precedence precedence,
           Scalar result) {
  const auto operand = [&](const Code& code) {
    const bool enclose = code.precedence <= precedence || invites_misreading(precedence, code);
    return enclose ? "(" + code.whole() + ")" : code.whole();
  };
  const bool extends = left.precedence == precedence && precedence != Precedence::Comparison;
  std::string text = extends ? std::move(left.text) : operand(left);
  text.append(" ").append(op).append(gap).append(operand(right));
  return {std::move(text), precedence, result};
}

}  // namespace pk2cpp::codegen
