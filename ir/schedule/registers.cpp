#include "ir/schedule/registers.hpp"

#include <algorithm>

#include "ir/analysis/uniformity.hpp"
#include "ir/schedule/forwarding.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr std::size_t most_registers = 32;

bool is_among(const Expr& expr, const std::vector<Expr>& others) {
  return std::ranges::any_of(others, [&](const Expr& other) { return same(expr, other); });
}

class LoopRegisters {
 public:
  /// `before` is the start of the loop's block.
  LoopRegisters(Stmt& stmt, Block& before, const SymbolSet& own, const Draft& draft)
      : loop_(*stmt.as<For>()),
        span_(stmt.span),
        before_(before),
        own_(own),
        draft_(draft),
        effects_(draft.effects(stmt)) {
    for (const Stmt& step : loop_.body) {
      const std::vector<const Expr*> parts = expressions_of(step);
      for (const Expr* root : std::span(parts).first(step.as<If>() != nullptr ? 1 : parts.size()))
        walk_eager(*root, [&](const Expr& part) { note(part, sure_); });
      if (is_store(step)) note(step.as<Assign>()->target, surely_stored_);
      if (effects_of(step, draft.module).jumps) break;
    }
    walk_expressions(loop_.body, [&](const Expr& part) { note(part, all_); });
  }

  Block after;
  bool has_saved_stores = false;

  void run() {
    if (effects_.opaque || integer_value(loop_.step).value_or(0) == 0 ||
        loop_.start.effect() == Effect::Writes) {
      return;
    }
    const SymbolSet stored = stored_views(loop_.body);
    if (mentions(loop_.start, stored) || mentions(loop_.start, effects_.assigned))
      loop_.start = Builder(draft_.module, &before_).temporary("start", loop_.start);
    for (const SymbolId view : stored) {
      if (is_plain(view) && (keep_fixed(view) || hand_on(view))) has_saved_stores = true;
    }
    for (const Expr& load : sure_) {
      if (taken_ < most_registers && is_fixed(load) && !mentions(load, stored))
        replace(load, hold(load, load, runs()));
    }
  }

 private:
  static void note(const Expr& part, std::vector<Expr>& elements) {
    if (is_view_element(part) && part.type().is(TypeKind::Number) && !is_among(part, elements))
      elements.push_back(part);
  }

  bool is_plain(SymbolId view) const {
    return draft_.module[view].type.element().is(TypeKind::Number) && effects_.touches(view) &&
           std::ranges::none_of(effects_.accesses, [&](const Access& access) {
             return access.container == view && access.kind > Access::Kind::Write;
           });
  }

  bool is_fixed(const Expr& element) const {
    return std::ranges::all_of(element.operands(),
                               [&](const Expr& part) { return effects_.leaves_alone(part); });
  }

  std::optional<Expr> runs() const {
    if (trip_count(loop_) > 0) return std::nullopt;
    return binary(integer_value(loop_.step) > 0 ? BinaryOp::Less : BinaryOp::Greater, loop_.start,
                  loop_.stop);
  }

  std::optional<Expr> exists(const Expr& element) const {
    std::vector<Expr> tests;
    int axis = 0;
    for (const Expr& subscript : subscripts_of(element)) {
      if (integer_value(subscript).value_or(-1) < 0)
        tests.push_back(binary(BinaryOp::GreaterEqual, subscript, integer(0, span_)));
      tests.push_back(binary(BinaryOp::Less, subscript, extent_of(element[0], axis++)));
    }
    return all_of(tests);
  }

  SymbolId new_register(const Expr& element, const char* suffix) {
    ++taken_;
    const std::string& view = draft_.module[element[0].as<Variable>()->symbol].name;
    return draft_.module.add_temporary(view + suffix, element.type(), span_);
  }

  Expr hold(const Expr& element, const Expr& load, const std::optional<Expr>& guard) {
    const SymbolId id = new_register(element, "_held");
    before_.push_back(
        {Declare{id, guard ? select(*guard, load, zero(load.type(), span_)) : load}, span_});
    return draft_.variable(id);
  }

  void replace(const Expr& element, const Expr& variable) {
    rewrite_expressions(loop_.body, [&](const Expr& part) {
      return same(part, element) ? std::optional(variable) : std::nullopt;
    });
  }

  /// Takes over a store to the element just before the loop, and gives its variable.
  std::optional<Expr> take_store(const Expr& element) {
    const SymbolId view = element[0].as<Variable>()->symbol;
    for (std::size_t at = before_.size(); at-- > 0;) {
      Stmt& stmt = before_[at];
      const auto* assign = stmt.as<Assign>();
      const auto* declare = stmt.as<Declare>();
      if (assign != nullptr && same(assign->target, element)) {
        const SymbolId id = new_register(element, "_held");
        stmt.node = Declare{id, assign->value};
        return draft_.variable(id);
      }
      const auto may_be_it = [&](const Expr& part) {
        return is_view_element(part, view) && !are_distinct(part, element);
      };
      if ((declare == nullptr && !is_store(stmt)) || contains({&stmt, 1}, may_be_it) ||
          draft_.effects(stmt).opaque) {
        break;
      }
    }
    return std::nullopt;
  }

  bool keep_fixed(SymbolId view) {
    std::vector<Expr> elements = all_;
    std::erase_if(elements, [&](const Expr& element) { return !element[0].is(view); });
    for (const Expr& one : elements) {
      const auto is_apart = [&](const Expr& other) {
        return &one == &other || are_distinct(one, other);
      };
      // It is stored back even if unchanged, so no other iteration may be storing it.
      if (!is_fixed(one) || !std::ranges::all_of(elements, is_apart) ||
          !(own_.contains(view) || is_among(one, surely_stored_))) {
        return false;
      }
    }
    if (taken_ + elements.size() > most_registers) return false;
    for (const Expr& element : elements) {
      std::optional<Expr> guard;
      std::optional<Expr> variable = take_store(element);
      if (!variable) {
        guard = is_among(element, sure_) ? runs() : exists(element);
        variable = hold(element, element, guard);
      }
      replace(element, *variable);
      const Stmt store{Assign{element, *variable}, span_};
      after.push_back(guard ? only_if(*guard, {store}, span_) : store);
    }
    draft_.remark(span_, "kept this loop's elements of " + draft_.quoted(view) + " in registers");
    return true;
  }

  /// In a recurrence, each step loads what the one before has stored.
  bool hand_on(SymbolId view) {
    const auto stores = [&](const Stmt& stmt) {
      return stmt.as<Assign>() != nullptr && is_view_element(stmt.as<Assign>()->target, view);
    };
    int count = 0;
    walk(loop_.body, [&](const Stmt& stmt) { count += stores(stmt) ? 1 : 0; });
    const auto store = std::ranges::find_if(loop_.body, stores);
    const auto skips = [](const Stmt& stmt) { return stmt.as<Continue>() != nullptr; };
    if (count != 1 || store == loop_.body.end() || has_statement(loop_.body, skips)) return false;

    const auto [target, value, indivisible] = *store->as<Assign>();
    const auto at_step = [&](const Expr& element, const Expr& step) {
      return substituted(element, {{loop_.index, step}});
    };
    const Expr earlier = at_step(target, minus(draft_.variable(loop_.index), loop_.step));
    const auto load = std::ranges::find_if(sure_, [&](const Expr& element) {
      return element[0].is(view) && coincide(element, earlier);
    });
    if (load == sure_.end() || !is_fixed(at_step(target, integer(0, span_))) ||
        !are_distinct(target, earlier)) {
      return false;
    }
    const Expr previous = hold(*load, at_step(*load, loop_.start), runs());
    const SymbolId current = new_register(target, "_new");
    const Span span = store->span;
    store->node = Assign{target, draft_.variable(current)};
    loop_.body.insert(store, {Declare{current, value}, span});
    replace(*load, previous);
    loop_.body.push_back({Assign{previous, draft_.variable(current)}, span});
    draft_.remark(span,
                  "handed " + draft_.quoted(view) + " from each step to the next in a register");
    return true;
  }

  For& loop_;
  Span span_;
  Block& before_;
  const SymbolSet& own_;
  const Draft& draft_;
  const Effects effects_;
  std::vector<Expr> all_;
  std::vector<Expr> sure_;  // The elements that the first step touches, if there is one.
  std::vector<Expr> surely_stored_;
  std::size_t taken_ = 0;
};

void add_conjuncts(const Expr& condition, std::vector<Expr>& found) {
  if (!condition.is(BinaryOp::And)) return found.push_back(condition);
  for (const Expr& operand : condition.operands()) add_conjuncts(operand, found);
}

/// Loads the fixed elements of a loop's condition before it, if its first test would.
void hold_tested_elements(Stmt& stmt, Block& before, const Draft& draft) {
  const Effects effects = draft.effects(stmt);
  const Expr condition = stmt.as<While>()->condition;
  if (effects.opaque || condition.effect() == Effect::Writes) return;
  std::vector<Expr> tests;
  add_conjuncts(condition, tests);
  for (auto test = tests.begin(); test != tests.end(); ++test) {
    const std::optional<Expr> guard = all_of({tests.begin(), test});
    walk_eager(*test, [&](const Expr& load) {
      const auto is_it = [&](const Expr& part) { return same(part, load); };
      if (!is_view_element(load) || !load.type().is(TypeKind::Number) ||
          !effects.keeps_value_of(load) || !contains({&stmt, 1}, is_it))
        return;
      const Expr held =
          Builder(draft.module, &before)
              .temporary("limit",
                         guard ? select(*guard, load, zero(load.type(), stmt.span)) : load);
      rewrite_expressions({&stmt, 1}, [&](const Expr& part) {
        return is_it(part) ? std::optional(held) : std::nullopt;
      });
    });
  }
}

}  // namespace

bool keep_in_registers(Nest& nest, const Draft& draft) {
  const SymbolSet own = own_views(nest, draft);
  bool has_saved = false;
  rewrite_blocks(nest.body, [&](Block& block) {
    for (Stmt& stmt : std::exchange(block, {})) {
      Block after;
      if (stmt.as<For>() != nullptr) {
        LoopRegisters registers(stmt, block, own, draft);
        registers.run();
        has_saved = has_saved || registers.has_saved_stores;
        after = std::move(registers.after);
      } else if (stmt.as<While>() != nullptr) {
        hold_tested_elements(stmt, block, draft);
      }
      block.push_back(std::move(stmt));
      append(block, std::move(after));
    }
  });
  return has_saved;
}

}  // namespace pk2cpp::ir::schedule
