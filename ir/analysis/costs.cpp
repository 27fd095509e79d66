#include "ir/analysis/costs.hpp"

#include <algorithm>

namespace pk2cpp::ir {
namespace {

constexpr int of_division = 4;
constexpr int of_function = 16;

bool is_instruction(MathFunction function) {
  using enum MathFunction;
  constexpr std::array all = {Sqrt,  Rsqrt, Fabs,     Floor,    Ceil,    Trunc,  Rint,
                              IsNan, IsInf, CopySign, IsFinite, Degrees, Radians};
  return std::ranges::count(all, function) > 0;
}

bool is_square(const Expr& power) {
  const auto* exponent = power[1].as<Constant>();
  return exponent != nullptr &&
         (exponent->value == Literal{Integer{2}} || exponent->value == Literal{2.0});
}

bool is_power_of_two(const Expr& expr) {
  const Integer value = integer_value(expr).value_or(0);
  return value > 0 && (value & (value - 1)) == 0;
}

}  // namespace

void Cost::add(const Cost& other) {
  constexpr int most = 1 << 28;
  for (int Cost::*count : {&Cost::nodes, &Cost::operations, &Cost::arithmetic, &Cost::loads})
    this->*count = std::min(this->*count + other.*count, most);
  loops = loops || other.loops;
  lists = lists || other.lists;
  if (!scalar) scalar = other.scalar;
}

Cost Costs::of_operation(const Expr& expr) const {
  if (const auto* call = expr.as<Call>()) return of(call->function);
  const Type& type = expr.type();
  Cost cost{.nodes = 1, .lists = type.is(TypeKind::FixedList)};
  if (expr.operands().empty() || expr.as<Cast>() != nullptr || expr.is(Builtin::Extent))
    return cost;

  const bool is_real = type.is(TypeKind::Number) && is_float(type.scalar());
  const bool has_vector_library = mode_ == FloatMode::Fast && is_real;
  bool vectorises = !(type.is(TypeKind::Number) && is_complex(type.scalar()));
  cost.operations = 1;
  if (const auto* math = expr.as<Math>()) {
    const bool is_cheap = is_instruction(math->function);
    cost.operations = is_cheap ? of_division : of_function;
    vectorises = vectorises && (is_cheap || math->in_vectors ||
                                (has_vector_library && has_vector_version(math->function)));
  } else if (expr.is(BinaryOp::Power) && !is_square(expr)) {
    cost.operations = of_function;
    vectorises = has_vector_library;
  } else if (expr.is(BinaryOp::Divide) || expr.is(Builtin::TrueDivide)) {
    cost.operations = of_division;
  } else if (expr.is(BinaryOp::FloorDivide) || expr.is(BinaryOp::Modulo)) {
    vectorises = is_power_of_two(expr[1]);
    cost.operations = vectorises ? 1 : of_division;
  } else if (expr.as<Intrinsic>() != nullptr) {
    vectorises = expr.is(Builtin::Abs) || expr.is(Builtin::Min) || expr.is(Builtin::Max) ||
                 expr.is(Builtin::Size) || expr.is(Builtin::WrapIndex) ||
                 expr.is(Builtin::SliceBound) || expr.is(Builtin::Repeat);
  } else if (expr.as<Atomic>() != nullptr || expr.as<External>() != nullptr) {
    vectorises = false;
    cost.loops = expr.as<External>() != nullptr;
  }
  cost.loads = is_view_element(expr) ? 1 : 0;
  cost.arithmetic = is_real && expr.as<Element>() == nullptr ? cost.operations : 0;
  if (!vectorises) cost.scalar = expr.span();
  return cost;
}

Cost Costs::of(const Expr& expr) const {
  Cost cost;
  walk(expr, [&](const Expr& part) { cost.add(of_operation(part)); });
  return cost;
}

Cost Costs::of(std::span<const Stmt> statements) const {
  Cost cost{.loops = depth_of(statements) > 0};
  walk_expressions(statements, [&](const Expr& part) { cost.add(of_operation(part)); });
  return cost;
}

const Cost& Costs::of(FunctionId function) const {
  const auto [entry, is_new] = functions_.try_emplace(function);
  if (is_new) entry->second = of((*module_)[function].body);
  return entry->second;
}

}  // namespace pk2cpp::ir
