#include "ir/analysis/intervals.hpp"

#include <algorithm>
#include <array>

#include "ir/access_path.hpp"
#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace pk2cpp::ir {
namespace {

bool is_whole(const Type& type) {
  return type.is(TypeKind::Number) && type.scalar() < Scalar::Float32;
}

/// Up to the next bound that matters, so that a loop's values settle in a few rounds.
Integer rounded_up(Integer value) {
  constexpr std::array<Integer, 5> marks = {0, largest_moderate, INT32_MAX, UINT32_MAX, UINT64_MAX};
  return *std::ranges::lower_bound(marks, value);
}

/// Before any wrapping.
std::optional<Interval> apply(BinaryOp op, const Interval& a, const Interval& b) {
  const Integer size = std::max(magnitude(a.low), magnitude(a.high));
  const bool are_natural = a.low >= 0 && b.low >= 0;
  switch (op) {
    case BinaryOp::Add: return Interval{a.low + b.low, a.high + b.high};
    case BinaryOp::Subtract: return Interval{a.low - b.high, a.high - b.low};
    case BinaryOp::Multiply: {
      if (std::max(a.high, b.high) > INT64_MAX) return std::nullopt;
      const auto [low, high] =
          std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return Interval{low, high};
    }
    case BinaryOp::FloorDivide:
      if (b.low <= 0) return Interval{are_natural ? 0 : -size, size};
      return Interval{std::min<Integer>((a.low + 1) / b.low - (a.low < 0 ? 1 : 0), 0),
                      std::max<Integer>(a.high / b.low, 0)};
    case BinaryOp::Modulo:
      return Interval{std::min<Integer>(b.low + 1, 0), std::max<Integer>(b.high - 1, 0)};
    case BinaryOp::ShiftRight:
      if (b.low < 0) return std::nullopt;
      return hull({0, 0},
                  {a.low >> std::min<Integer>(b.low, 64), a.high >> std::min<Integer>(b.low, 64)});
    case BinaryOp::BitAnd:
      if (a.low < 0 && b.low < 0) return std::nullopt;
      return Interval{0, are_natural ? std::min(a.high, b.high) : a.low >= 0 ? a.high : b.high};
    case BinaryOp::BitOr:
    case BinaryOp::BitXor: {
      Integer all_ones = 0;
      while (all_ones < std::max(a.high, b.high)) all_ones = 2 * all_ones + 1;
      return are_natural ? std::optional(Interval{0, all_ones}) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval Interval::of(Scalar scalar) {
  const Integer count = Integer{1} << bit_width(scalar);
  return is_signed(scalar) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Intervals::Intervals(const Module& module, const KnownCall* known)
    : module_(module), known_(known) {
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    if (module.functions[i].kind != FunctionKind::Host) study(static_cast<FunctionId>(i));
  }
}

void Intervals::study(FunctionId function) {
  if (!studied_.insert(function).second) return;
  const Block& body = module_[function].body;
  walk_expressions(body, [&](const Expr& part) {
    if (const auto* call = part.as<Call>()) study(call->function);
    for (std::size_t i = 1; part.is(Builtin::Lambda) && i < part.operands().size(); ++i)
      lose(part[i].as<Variable>()->symbol);
  });
  for (const SymbolId id : module_[function].parameters) {
    if (is_whole(module_[id].type)) variables_.emplace(id, of_input(module_.variable(id, {})));
  }
  has_grown_ = true;
  for (round_ = 0; std::exchange(has_grown_, false); ++round_)
    walk(body, [&](const Stmt& stmt) { note(stmt, function); });
}

void Intervals::note(const Stmt& stmt, FunctionId function) {
  const auto take = [&](SymbolId id, const std::optional<Expr>& value) {
    const Type& type = module_[id].type;
    if (is_whole(type)) include(variables_, id, type, value ? of(*value) : Interval{0, 0});
  };
  const auto* assign = stmt.as<Assign>();
  bool skips_target = assign != nullptr && assign->target.as<Variable>() != nullptr;
  for_each_assigned(stmt, module_, [&](SymbolId id) {
    if (assign != nullptr && assign->target.is(id) && std::exchange(skips_target, false)) {
      take(id, assign->value);
    } else {
      lose(id);
    }
  });
  if (const auto* declare = stmt.as<Declare>()) {
    take(declare->symbol, declare->value);
  } else if (const auto* loop = stmt.as<For>()) {
    const Interval step = of(loop->step);
    const Interval start = of(loop->start);
    const Interval stop = of(loop->stop);
    include(variables_, loop->index, int_type(),
            {step.low >= 0 ? start.low : std::min(start.low, stop.low),
             step.high <= 0 ? start.high : std::max(start.high, stop.high)});
  } else if (const auto* parallel = stmt.as<Parallel>()) {
    note_indices(*parallel);
  } else if (const auto* exit = stmt.as<Return>()) {
    if (exit->value && is_whole(exit->value->type()))
      include(results_, function, exit->value->type(), of(*exit->value));
  }
}

void Intervals::note_indices(const Parallel& parallel) {
  for (const Accumulator& each : parallel.accumulators) lose(each.symbol);
  const Expr& domain = parallel.domain[0];
  for (std::size_t axis = 0; axis < parallel.indices.size(); ++axis) {
    const auto between = [&](const Expr& start, const Expr& stop) {
      const Interval first = of(start);
      include(variables_, parallel.indices[axis], int_type(),
              {first.low, std::max(first.low, of(stop).high)});
    };
    if (parallel.level > Level::Launch && parallel.level < Level::TeamThreadMD) {
      between(parallel.domain[1], parallel.domain[2]);
    } else if (parallel.schedule == Schedule::Walk && domain.is(Builtin::MakeDomain)) {
      between(domain[1][axis], domain[2][axis]);
    } else if (parallel.schedule == Schedule::Walk) {
      const auto [start, stop] = bounds_of_policy(domain, axis);
      between(start, stop);
    } else {
      lose(parallel.indices[axis]);
    }
  }
}

void Intervals::lose(SymbolId variable) {
  if (const Type& type = module_[variable].type; is_whole(type))
    include(variables_, variable, type, Interval::of(type.scalar()));
}

template <class Key>
void Intervals::include(std::map<Key, Interval>& table, Key key, const Type& type,
                        Interval values) {
  const auto [entry, is_new] = table.try_emplace(key, values);
  Interval& known = entry->second;
  has_grown_ = has_grown_ || is_new || !values.lies_in(known);
  values = hull(values, known);
  if (round_ > 1 && values.low < known.low) values.low = -rounded_up(-values.low);
  if (round_ > 1 && values.high > known.high) values.high = rounded_up(values.high);
  const Interval all = Interval::of(type.scalar());
  known = {std::max(values.low, all.low), std::min(values.high, all.high)};
}

Interval Intervals::of_input(const Expr& input) const {
  Interval values = Interval::of(input.type().scalar());
  if (known_ != nullptr && input.type().is(Scalar::Int64) && known_->is_moderate(input))
    values = {-largest_moderate, largest_moderate};
  if (input.is(Builtin::Extent) || (input.is(Builtin::PolicyStart) && values.low != INT64_MIN))
    values.low = 0;
  return values;
}

Interval Intervals::of(SymbolId variable) const {
  if (const std::optional<Literal>& constant = module_[variable].constant) {
    if (const auto* value = std::get_if<Integer>(&*constant)) return {*value, *value};
  }
  const auto found = variables_.find(variable);
  return found != variables_.end() ? found->second : Interval::of(module_[variable].type.scalar());
}

Interval Intervals::of(const Expr& expr) const {
  if (const std::optional<Integer> value = integer_value(expr)) return {*value, *value};
  std::optional<Interval> found;
  const auto is_integral = [](const Expr& operand) { return is_whole(operand.type()); };
  if (const auto* variable = expr.as<Variable>()) {
    found = of(variable->symbol);
  } else if (const auto* call = expr.as<Call>()) {
    if (results_.contains(call->function)) found = results_.at(call->function);
  } else if (expr.is(Builtin::Extent) || expr.is(Builtin::PolicyStart) ||
             expr.is(Builtin::PolicyStop)) {
    found = of_input(expr);
  } else if (expr.is(Builtin::Size) && expr[0].type().rank() == 1) {
    found = of_input(intrinsic(Builtin::Extent, int_type(), {}, {expr[0], integer(0, {})}));
  } else if (expr.is(Builtin::SliceBound)) {
    found = hull({0, 0}, of(expr[1]));
  } else if (!std::ranges::all_of(expr.operands(), is_integral)) {
    found = std::nullopt;
  } else if (const auto* op = expr.as<Binary>()) {
    found = apply(op->op, of(expr[0]), of(expr[1]));
  } else if (expr.as<Unary>() != nullptr && expr.as<Unary>()->op == UnaryOp::Negate) {
    found = apply(BinaryOp::Subtract, {0, 0}, of(expr[0]));
  } else if (expr.as<Cast>() != nullptr) {
    found = of(expr[0]);
  } else if (expr.as<Select>() != nullptr) {
    found = hull(of(expr[1]), of(expr[2]));
  } else {
    found = of_builtin(expr);
  }
  const Interval all = Interval::of(expr.type().scalar());
  return found && found->lies_in(all) ? *found : all;
}

std::optional<Interval> Intervals::of_builtin(const Expr& expr) const {
  const bool is_least = expr.is(Builtin::Min);
  if (!is_least && !expr.is(Builtin::Max) && !expr.is(Builtin::Abs) && !expr.is(Builtin::WrapIndex))
    return std::nullopt;
  Interval values = of(expr[0]);
  if (expr.is(Builtin::Abs))
    return Interval{0, std::max(magnitude(values.low), magnitude(values.high))};
  for (const Expr& operand : std::span(expr.operands()).subspan(1)) {
    const Interval next = of(operand);
    if (expr.is(Builtin::WrapIndex)) return hull(values, {values.low + next.low, next.high});
    values = is_least ? Interval{std::min(values.low, next.low), std::min(values.high, next.high)}
                      : Interval{std::max(values.low, next.low), std::max(values.high, next.high)};
  }
  return values;
}

}  // namespace pk2cpp::ir
