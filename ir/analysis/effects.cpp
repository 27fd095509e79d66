#include "ir/analysis/effects.hpp"

#include <algorithm>
#include <array>

#include "ir/rewriter.hpp"

namespace pk2cpp::ir {
namespace {

/// A long chain of `elif` would otherwise give each access all the conditions before it.
constexpr std::size_t most_preconditions = 16;

bool has_own_effect(const Expr& expr) {
  const auto writes = [](const Expr& part) { return part.effect() == Effect::Writes; };
  return writes(expr) && std::ranges::none_of(expr.operands(), writes);
}

class Collector {
 public:
  explicit Collector(const Module& module) : module_(module) {}

  Effects collect(std::span<const Stmt> statements) {
    effects_.assigned = assigned_in(statements, module_);
    visit(statements);
    std::erase_if(effects_.accesses, [&](const Access& access) {
      return effects_.declared.contains(access.container);
    });
    return std::move(effects_);
  }

 private:
  /// In terms of indices, where it names a variable that only abbreviates them.
  Expr expanded(const Expr& expr) const {
    return definitions_.empty() ? expr : substituted(expr, definitions_);
  }

  /// Records an access to all or part of an element of a view variable, if `access` is one.
  bool add_element(Access::Kind kind, const Expr& access, AtomicOp op = AtomicOp::Add) {
    const AccessPath path(access);
    const std::optional<SymbolId> view = path.direct_view();
    if (!view) return false;
    for (const Expr* step : path.steps()) {
      for (const Expr& subscript : subscripts_of(*step)) read(subscript);
    }
    std::vector<Expr> subscripts;
    for (const std::optional<Expr>& subscript : path.position())
      subscripts.push_back(expanded(*subscript));
    effects_.accesses.push_back(
        {kind, *view, std::move(subscripts), preconditions_, access.span(), op});
    return true;
  }

  void read(const Expr& expr) {
    if (add_element(Access::Kind::Read, expr)) return;
    if (expr.is(Builtin::Extent) && expr[0].as<Variable>() != nullptr) return read(expr[1]);
    if (expr.is(Builtin::Size) && expr[0].as<Variable>() != nullptr) return;
    const bool passes_view =
        expr.type().is(TypeKind::View) && !allocates(expr) && !expr.is(Builtin::PrivateArray);
    if (!effects_.opaque && (passes_view || has_own_effect(expr))) effects_.opaque = expr.span();
    if (const auto* variable = expr.as<Variable>()) {
      effects_.accesses.push_back(
          {Access::Kind::Read, variable->symbol, {}, preconditions_, expr.span()});
    }
    for (const Expr& operand : expr.operands()) read(operand);
  }

  void visit(std::span<const Stmt> statements) {
    for (const Stmt& stmt : statements) {
      for_each_assigned(stmt, module_, [&](SymbolId id) {
        effects_.accesses.push_back({Access::Kind::Write, id, {}, preconditions_, stmt.span});
      });
      const auto* assign = stmt.as<Assign>();
      if (const Expr* update = update_in(stmt)) {
        read((*update)[1]);
        add_element(Access::Kind::Update, (*update)[0], update->as<Atomic>()->op);
      } else if (assign != nullptr && AccessPath(assign->target).direct_view()) {
        read(assign->value);
        add_element(assign->indivisible ? Access::Kind::Indivisible : Access::Kind::Write,
                    assign->target);
      } else {
        for (const Expr* expr : expressions_of(stmt)) read(*expr);
        visit_parts(stmt);
      }
    }
  }

  void define(const Declare& declare) {
    effects_.declared.insert(declare.symbol);
    if (!declare.value || !declare.value->type().is(Scalar::Int64) ||
        declare.value->effect() != Effect::Pure || effects_.assigned.contains(declare.symbol) ||
        mentions(*declare.value, effects_.assigned)) {
      return;
    }
    constexpr int largest = 64;  // A chain of definitions can double in size at each link.
    const Expr value = expanded(*declare.value);
    if (node_count(value) <= largest) definitions_.insert_or_assign(declare.symbol, value);
  }

  void visit_parts(const Stmt& stmt) {
    const std::size_t preconditions_before = preconditions_.size();
    const int loops_before = loops_;
    if (const auto* declare = stmt.as<Declare>()) {
      define(*declare);
    } else if (const auto* choice = stmt.as<If>()) {
      for (const If::Branch& branch : choice->branches) {
        preconditions_.emplace_back(Condition{expanded(branch.condition)});
        visit(branch.body);
        std::get<Condition>(preconditions_.back()).holds = false;
        if (preconditions_.size() > most_preconditions) preconditions_.pop_back();
      }
      visit(choice->otherwise);
    } else if (const auto* loop = stmt.as<For>()) {
      effects_.declared.insert(loop->index);
      preconditions_.emplace_back(
          Range{loop->index, expanded(loop->start), expanded(loop->stop), expanded(loop->step)});
      ++loops_;
      visit(loop->body);
    } else if (const auto* repeat = stmt.as<While>()) {
      preconditions_.emplace_back(Condition{expanded(repeat->condition)});
      ++loops_;
      visit(repeat->body);
    } else if (stmt.as<Break>() != nullptr || stmt.as<Continue>() != nullptr) {
      effects_.jumps = effects_.jumps || loops_ == 0;
    } else if (stmt.as<Return>() != nullptr) {
      effects_.jumps = true;
    } else if (const auto* lanes = stmt.as<Parallel>();
               lanes != nullptr && lanes->schedule == Schedule::Lanes) {
      for (const Accumulator& partial : lanes->accumulators)
        effects_.declared.insert(partial.symbol);
      effects_.declared.insert(lanes->indices[0]);
      preconditions_.emplace_back(Range{lanes->indices[0], expanded(lanes->domain[0]),
                                        expanded(lanes->domain[1]), integer(1, stmt.span)});
      visit(lanes->body);
    } else if (stmt.as<Parallel>() != nullptr || stmt.as<Single>() != nullptr) {
      effects_.opaque = stmt.span;
    }
    preconditions_.erase(preconditions_.begin() + static_cast<std::ptrdiff_t>(preconditions_before),
                         preconditions_.end());
    loops_ = loops_before;
  }

  const Module& module_;
  Effects effects_;
  std::vector<Precondition> preconditions_;
  Substitution definitions_;
  int loops_ = 0;
};

}  // namespace

bool Effects::writes(SymbolId container) const {
  return std::any_of(accesses.begin(), accesses.end(), [&](const Access& access) {
    return access.container == container && access.kind != Access::Kind::Read;
  });
}

bool Effects::touches(SymbolId container) const {
  return std::any_of(accesses.begin(), accesses.end(),
                     [&](const Access& access) { return access.container == container; });
}

bool Effects::keeps_value_of(const Expr& expr) const {
  const auto may_change = [&](const Expr& part) {
    if (const auto* variable = part.as<Variable>()) return writes(variable->symbol);
    return part.effect() != Effect::Pure &&
           (part.as<Call>() != nullptr || part.as<External>() != nullptr ||
            part.as<Intrinsic>() != nullptr);
  };
  return leaves_alone(expr) ||
         (!opaque && expr.effect() == Effect::Reads && !mentions(expr, declared) &&
          !mentions(expr, assigned) && !contains(expr, may_change));
}

bool Effects::leaves_alone(const Expr& expr) const {
  return expr.effect() == Effect::Pure && !mentions(expr, declared) && !mentions(expr, assigned);
}

Effects effects_of(std::span<const Stmt> statements, const Module& module) {
  return Collector(module).collect(statements);
}

bool may_be_one(SymbolId first, SymbolId second, const Module& module) {
  return first == second || (module[first].memory && module[first].memory == module[second].memory);
}

bool disturbs(const Effects& later, const Effects& earlier, const Module& module) {
  return later.opaque || std::ranges::any_of(later.accesses, [&](const Access& store) {
           return store.kind != Access::Kind::Read &&
                  std::ranges::any_of(earlier.accesses, [&](const Access& access) {
                    return may_be_one(store.container, access.container, module);
                  });
         });
}

const Expr* update_in(const Stmt& stmt) {
  const auto* evaluate = stmt.as<Evaluate>();
  const auto* atomic = evaluate != nullptr ? evaluate->value.as<Atomic>() : nullptr;
  if (atomic == nullptr) return nullptr;
  const Expr& target = evaluate->value[0];
  if (!is_view_element(target) || !AccessPath(target).direct_view()) return nullptr;
  const AtomicOp op = atomic->op;
  const bool associates =
      op == AtomicOp::Add || op == AtomicOp::Mul || (op >= AtomicOp::Min && op <= AtomicOp::Xor);
  return associates ? &evaluate->value : nullptr;
}

bool only_adds_to(const Block& block, SymbolId sum) {
  int uses = 0;
  walk_expressions(block, [&](const Expr& part) { uses += part.is(sum) ? 1 : 0; });
  bool adds = false;
  walk(block, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (assign == nullptr || !assign->target.is(sum)) return;
    const Expr& value = assign->value;
    adds = (value.is(BinaryOp::Add) && (value[0].is(sum) || value[1].is(sum))) ||
           (value.is(BinaryOp::Subtract) && value[0].is(sum));
  });
  return adds && uses == 2;
}

bool may_stop(const Expr& expr) {
  if (expr.is(BinaryOp::Power) && is_signed(expr.type().scalar())) {
    return integer_value(expr[1]).value_or(-1) < 0;
  }
  if (const auto* external = expr.as<External>()) return !external->adapters.empty();
  if (expr.is(Builtin::PowerModulo))
    return integer_value(expr[1]).value_or(-1) < 0 || integer_value(expr[2]).value_or(0) == 0;
  using enum Builtin;
  constexpr std::array stopping = {IntegerRoot,  Factorial,   Combinations,
                                   Permutations, TeamScratch, ThreadScratch,
                                   MatchExtents, MustReverse, RequireApart};
  return std::ranges::any_of(stopping, [&](Builtin builtin) { return expr.is(builtin); });
}

bool writes_to_console(const Expr& expr) {
  const auto* intrinsic = expr.as<Intrinsic>();
  return expr.is(Builtin::Printf) || expr.is(Builtin::Print) || expr.is(Builtin::PrintLine) ||
         expr.is(Builtin::Fail) || (intrinsic != nullptr && is_check(intrinsic->builtin));
}

bool reaches(const Block& block, const Module& module,
             const std::function<bool(const Expr&)>& test) {
  std::vector<const Block*> pending = {&block};
  std::set<FunctionId> seen;
  bool found = false;
  while (!pending.empty() && !found) {
    const Block& next = *pending.back();
    pending.pop_back();
    walk_expressions(next, [&](const Expr& part) {
      found = found || test(part);
      const auto* call = part.as<Call>();
      if (call != nullptr && seen.insert(call->function).second)
        pending.push_back(&module[call->function].body);
    });
  }
  return found;
}

bool needs_console(const Block& block, const Module& module) {
  return reaches(block, module,
                 [](const Expr& part) { return writes_to_console(part) || may_stop(part); });
}

}  // namespace pk2cpp::ir
