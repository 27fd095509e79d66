#include "frontend/lower/order.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/elements.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend {
namespace {

template <class Change>
Value map_exprs(Value value, Change change) {
  if (const auto* expr = value.as<Expr>()) return change(*expr);
  if (auto* closure = std::get_if<Closure>(&value.node); closure != nullptr && closure->self) {
    closure->self = std::make_shared<Value>(map_exprs(*closure->self, change));
  }
  if (auto* named = std::get_if<Named>(&value.node)) {
    for (Value& argument : named->arguments) argument = map_exprs(argument, change);
  }
  return value;
}

/// These are taken apart by whatever uses them, so their operands are held instead.
bool is_transparent(const Expr& expr) {
  return expr.type().is(TypeKind::None) || expr.is(Builtin::Format) ||
         expr.is(Builtin::PercentFormat) ||
         (expr.type().is(TypeKind::Tuple) && expr.as<ir::Aggregate>() != nullptr);
}

/// A host list that is being formatted could still change, so only kernels leave text unbuilt.
bool holds_by_parts(const Context& cx, const Expr& expr) {
  return is_transparent(expr) && (cx.in_kernel() || !expr.type().is(TypeKind::String));
}

template <class Change>
Expr map_operands(const Expr& expr, Change change) {
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back(change(operand));
  return expr.with_operands(std::move(operands));
}

std::string suggested_name(const Context& cx, const Expr& expr, const std::string& fallback) {
  if (const auto* call = expr.as<ir::Call>()) return cx.module[call->function].name + "_result";
  if (const auto* variable = expr.as<ir::Variable>())
    return "old_" + cx.module[variable->symbol].name;
  return expr.as<ir::Cast>() != nullptr ? suggested_name(cx, expr[0], fallback) : fallback;
}

Expr snapshot_expr(Context& cx, const Expr& expr) {
  if (holds_by_parts(cx, expr))
    return map_operands(expr, [&](const Expr& operand) { return snapshot_expr(cx, operand); });
  const auto* variable = expr.as<ir::Variable>();
  const bool settled = variable != nullptr &&
                       (cx.module[variable->symbol].temporary || expr.type().is(TypeKind::Team));
  if (settled || cx.known(expr)) return expr;
  return cx.temporary(suggested_name(cx, expr, "value"), expr);
}

}  // namespace

bool is_stable(const Context& cx, const Expr& expr) {
  bool stable = expr.effect() == ir::Effect::Pure;
  if (!stable) return false;
  ir::walk(expr, [&](const Expr& part) {
    if (const auto* variable = part.as<ir::Variable>()) {
      const ir::Symbol& symbol = cx.module[variable->symbol];
      stable &= symbol.temporary || !cx.knowledge.habits.rebound_from_afar.contains(symbol.name);
    }
    // An array can be resized, and each list that is written out is a new one.
    stable &= !((part.is(Builtin::Extent) || part.is(Builtin::Size)) &&
                part[0].type().is(TypeKind::Array));
    stable &= part.as<ir::Aggregate>() == nullptr || part.type().is(TypeKind::Tuple);
  });
  return stable;
}

bool changes_anything(const Context& cx, const ir::Block& statements, std::size_t older_symbols) {
  const auto is_users = [&](SymbolId symbol) {
    return !cx.module[symbol].temporary && static_cast<std::size_t>(symbol) < older_symbols;
  };
  ir::SymbolSet made;  // Nothing else can see these arrays yet.
  ir::walk(statements, [&](const ir::Stmt& stmt) {
    const auto* declare = stmt.as<ir::Declare>();
    if (declare != nullptr && declare->value && ir::allocates(*declare->value))
      made.insert(declare->symbol);
  });
  const auto may_store = [&](const Expr& part) {
    return part.as<ir::Intrinsic>() == nullptr && part.effect() == ir::Effect::Writes &&
           !(part.as<ir::Atomic>() != nullptr &&
             ir::mentions(ir::AccessPath(part[0]).root(), made));
  };
  const auto stores = [&](const ir::Stmt& stmt) {
    return ir::is_store(stmt) &&
           !ir::mentions(ir::AccessPath(stmt.as<ir::Assign>()->target).root(), made);
  };
  return ir::has_statement(statements, stores) || ir::contains(statements, may_store) ||
         std::ranges::any_of(ir::assigned_in(statements, cx.module), is_users);
}

Expr hold_place(Context& cx, const Expr& place) {
  if (place.as<ir::Variable>() != nullptr) return place;
  bool container = true;
  return map_operands(place, [&](const Expr& operand) {
    const bool by_value = std::exchange(container, false) && ir::root_variable(place);
    return by_value ? hold_place(cx, operand) : hold(cx, operand, "index");
  });
}

Expr hold(Context& cx, const Expr& expr, const std::string& name) {
  if (holds_by_parts(cx, expr))
    return map_operands(expr, [&](const Expr& operand) { return hold(cx, operand, name); });
  if (ir::root_variable(expr) && is_mutable(cx, expr.type())) return hold_place(cx, expr);
  const Expr& bare = expr.as<ir::Cast>() != nullptr ? expr[0] : expr;
  const bool is_algebra = bare.as<ir::Intrinsic>() != nullptr && !bare.operands().empty() &&
                          bare[0].type().is(TypeKind::FixedList);
  const bool cheap = !is_algebra && bare.operands().size() <= 2 &&
                     std::all_of(bare.operands().begin(), bare.operands().end(),
                                 [](const Expr& e) { return e.operands().empty(); });
  if (cheap && bare.as<ir::Call>() == nullptr && bare.as<ir::Math>() == nullptr &&
      is_stable(cx, expr))
    return expr;
  return cx.known(expr) ? expr : cx.temporary(suggested_name(cx, expr, name), expr);
}

Value hold(Context& cx, const Value& value) {
  return map_exprs(settled(cx, value), [&](const Expr& expr) { return hold(cx, expr, "value"); });
}

Value snapshot(Context& cx, const Value& value) {
  return map_exprs(settled(cx, value), [&](const Expr& expr) { return snapshot_expr(cx, expr); });
}

Values in_order(Context& cx, const std::vector<Lowering>& operands) {
  Values values;
  std::vector<ir::Block> statements;
  const std::uint64_t start = cx.round.clock;
  bool failed = false;
  for (const Lowering& operand : operands) {
    failed |= !cx.attempt(
        [&] { statements.push_back(cx.collect([&] { values.push_back(operand()); })); });
  }
  if (failed) throw Refusal{};

  std::vector<bool> must_hold(values.size());
  bool later_writes = false;
  bool later_reads = false;
  bool later_changes = false;
  for (std::size_t i = values.size(); i-- > 0;) {
    bool writes = false;
    bool reads = false;
    for_each_expr(values[i], [&](const Expr& expr) {
      writes |= has_side_effects(expr);
      reads |= !is_stable(cx, expr);
    });
    must_hold[i] = (reads && later_writes) || (writes && later_reads) ||
                   ((is_deferred(values[i]) || whole::holds_array(values[i])) && later_changes);
    later_changes |= writes || changes_anything(cx, statements[i]);
    later_writes |= writes || !statements[i].empty();
    later_reads |= reads;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    cx.splice(std::move(statements[i]));
    if (!must_hold[i]) continue;
    // The sizes that later operands have named are not declared yet.
    if (whole::holds_array(values[i])) whole::forget_since(cx, start);
    values[i] = hold(cx, values[i]);
  }
  return values;
}

Values lower_all(Context& cx, const std::vector<syntax::Expr>& operands) {
  std::vector<Lowering> steps;
  steps.reserve(operands.size());
  for (const syntax::Expr& operand : operands)
    steps.emplace_back([&] { return lower(cx, operand); });
  return in_order(cx, steps);
}

}  // namespace pk2cpp::frontend
