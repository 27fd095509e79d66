#include "frontend/lower/whole/sizes.hpp"

#include <algorithm>

#include "ir/analysis/effects.hpp"
#include "ir/analysis/launches.hpp"

namespace pk2cpp::frontend::whole {
namespace {

using Bounds = ArrayFunction::Bounds;

bool may_bind(const syntax::Stmt& loop, const std::string& name) {
  bool found = false;
  const auto look = [&](const syntax::Stmt& stmt) {
    for_each_bound_name(stmt, [&](const std::string& bound) { found |= bound == name; });
  };
  look(loop);
  for (const syntax::Block& block : loop.blocks) syntax::walk(block, look);
  return found;
}

ArrayFunction::Known as_known(Context& cx, const Expr& value) {
  return {value, cx.regions.current, ++cx.round.clock};
}

class Resolver {
 public:
  Resolver(Context& cx, bool may_declare)
      : cx_(cx), arrays_(*cx.frame->arrays), may_declare_(may_declare) {}

  std::optional<Expr> size(const Expr& integer) {
    const ir::Affine<Expr> given =
        ir::affine_of(integer, [&](const Expr& part) { return cx_.known_integer(part); });
    ir::Affine<Expr> sum{given.constant};
    for (const auto& [part, factor] : given.terms) {
      const std::optional<Expr> value = term(part);
      if (!value) return std::nullopt;
      sum = sum + ir::affine_of(*value) * factor;
    }
    return ir::to_expr(sum, integer.span());
  }

 private:
  std::optional<Expr> term(const Expr& part) {
    if (const auto* variable = part.as<ir::Variable>()) return value_of(variable->symbol, part);
    if (ir::integer_value(part)) return part;
    if (const auto* field = part.as<ir::Field>();
        field != nullptr && part[0].as<ir::Variable>() != nullptr) {
      if (const auto items = present_value(cx_, part[0].as<ir::Variable>()->symbol))
        return size((*items)[field->index]);
    }
    const bool is_formula =
        part.as<ir::Binary>() != nullptr || part.is(Builtin::Min) || part.is(Builtin::Max);
    if (is_formula && part[0].type().is(Scalar::Int64)) return formula(part);
    if (is_invariant(cx_, part)) return part;
    return may_declare_ ? std::optional(hold_for_good(part)) : std::nullopt;
  }

  std::optional<Expr> value_of(SymbolId symbol, const Expr& variable) {
    if (const auto equal = arrays_.equals.find(symbol); equal != arrays_.equals.end())
      return equal->second;
    if (arrays_.bounds.contains(symbol) || is_invariant(cx_, variable))
      return Expr(variable.operation(), ir::int_type(), variable.span());
    if (const std::optional<Expr> value = present_value(cx_, symbol)) return size(*value);
    if (!may_declare_) return std::nullopt;
    Expr held = hold_for_good(variable);
    note_value(cx_, symbol, held);
    return held;
  }

  std::optional<Expr> formula(const Expr& given) {
    std::vector<Expr> operands;
    for (const Expr& operand : given.operands()) {
      const std::optional<Expr> value = size(operand);
      if (!value) return std::nullopt;
      operands.push_back(*value);
    }
    Expr result = given.with_operands(operands);
    if (const std::optional<Integer> value = ir::evaluate(result, ir::integer_value))
      return ir::integer(*value, result.span());
    if (result.is(BinaryOp::Multiply) && std::ranges::any_of(operands, [](const Expr& factor) {
          return ir::integer_value(factor).has_value();
        }))
      return result;
    if (is_invariant(cx_, result) && !ir::may_stop(result)) return result;
    if (!may_declare_) return std::nullopt;
    Bounds bounds;
    if (result.is(Builtin::Min)) bounds = {{}, operands, operands};
    if (result.is(Builtin::Max)) bounds = {operands, {}, operands};
    if (result.is(BinaryOp::Modulo) && ir::integer_value(result[1]) > 0)
      bounds = {{ir::integer(0, result.span())}, {ir::plus(result[1], -1)}};
    return pin(cx_, "size", result, std::move(bounds));
  }

  Expr hold_for_good(const Expr& value) {
    const auto* variable = value.as<ir::Variable>();
    const std::string name = variable != nullptr ? cx_.module[variable->symbol].name : "index";
    Expr held = cx_.temporary(name, ir::int_type(), value, value.span());
    arrays_.bounds[held.as<ir::Variable>()->symbol];
    return held;
  }

  Context& cx_;
  ArrayFunction& arrays_;
  bool may_declare_;
};

std::optional<Expr> known_sizes(Context& cx, const Expr& value) {
  if (value.type().is(Scalar::Int64)) return known_size(cx, value);
  if (!value.type().is(TypeKind::Tuple) || value.as<ir::Aggregate>() == nullptr)
    return std::nullopt;
  std::vector<Expr> items;
  for (const Expr& item : value.operands()) {
    const std::optional<Expr> size = known_sizes(cx, item);
    if (!size) return std::nullopt;
    items.push_back(*size);
  }
  return value.with_operands(std::move(items));
}

}  // namespace

bool is_invariant(const Context& cx, const Expr& expr) {
  return expr.effect() == ir::Effect::Pure && !ir::contains(expr, [&](const Expr& part) {
           const auto* variable = part.as<ir::Variable>();
           return variable != nullptr && !cx.module[variable->symbol].constant &&
                  !cx.frame->arrays->invariants.contains(variable->symbol) &&
                  std::ranges::count(cx.frame->captures, variable->symbol, &Capture::parameter) ==
                      0;
         });
}

Expr size_of(Context& cx, const Expr& integer) { return Resolver(cx, true).size(integer).value(); }

std::optional<Expr> known_size(Context& cx, const Expr& integer) {
  return Resolver(cx, false).size(integer);
}

Expr tidy(const Expr& size) { return ir::to_expr(ir::affine_of(size), size.span()); }

Expr pin(Context& cx, const std::string& name, const Expr& value, Bounds bounds) {
  ArrayFunction& arrays = *cx.frame->arrays;
  for (const auto& [formula, known] : arrays.pins) {
    if (cx.regions.is_open(known.region) && ir::same(formula, value)) return known.value;
  }
  Expr variable = cx.temporary(name, ir::int_type(), value, value.span());
  arrays.bounds[variable.as<ir::Variable>()->symbol] = std::move(bounds);
  arrays.pins.emplace_back(value, as_known(cx, variable));
  return variable;
}

Expr add_invariant(Context& cx, const std::string& name, const Expr& value) {
  ArrayFunction& arrays = *cx.frame->arrays;
  const SymbolId symbol = cx.module.add({name, value.type(), value.span()});
  arrays.prologue.push_back({ir::Declare{symbol, value}, value.span()});
  arrays.invariants.insert(symbol);
  if (value.is(Builtin::Extent)) arrays.extents.insert(symbol);
  arrays.definitions.emplace(symbol, ir::substituted(value, arrays.definitions));
  return cx.module.variable(symbol, value.span());
}

void note_counter(Context& cx, SymbolId counter, const Iteration& iteration) {
  Bounds bounds;
  const Integer step = cx.known_integer(iteration.step).value_or(0);
  if (const auto start = step != 0 ? known_size(cx, iteration.start) : std::nullopt)
    (step > 0 ? bounds.lower : bounds.upper).push_back(*start);
  if (const auto stop = step != 0 ? known_size(cx, iteration.stop) : std::nullopt)
    (step > 0 ? bounds.upper : bounds.lower).push_back(ir::plus(*stop, step > 0 ? -1 : 1));
  cx.frame->arrays->bounds[counter] = std::move(bounds);
}

void note_value(Context& cx, SymbolId variable, const Expr& value) {
  const std::optional<Expr> sizes = known_sizes(cx, value);
  cx.frame->arrays->values.erase(variable);
  if (sizes) cx.frame->arrays->values.emplace(variable, as_known(cx, *sizes));
}

std::optional<Expr> present_value(Context& cx, SymbolId variable) {
  const auto found = cx.frame->arrays->values.find(variable);
  if (found == cx.frame->arrays->values.end()) return std::nullopt;
  const ArrayFunction::Known& known = found->second;
  const ir::Symbol& symbol = cx.module[variable];
  const auto may_assign = [&](const Loop& loop) {
    return loop.entered_at > known.since && may_bind(*loop.statement, symbol.name);
  };
  const bool is_current = cx.regions.is_open(known.region) && !symbol.temporary &&
                          !cx.knowledge.habits.rebound_from_afar.contains(symbol.name) &&
                          std::ranges::none_of(cx.frame->loops, may_assign);
  return is_current ? std::optional(known.value) : std::nullopt;
}

void forget_since(Context& cx, std::uint64_t time) {
  const auto is_later = [&](const auto& entry) { return entry.second.since > time; };
  std::erase_if(cx.frame->arrays->values, is_later);
  std::erase_if(cx.frame->arrays->pins, is_later);
}

}  // namespace pk2cpp::frontend::whole
