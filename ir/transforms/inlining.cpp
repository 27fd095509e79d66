#include "ir/transforms/inlining.hpp"

#include <algorithm>

#include "ir/exits.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::ir {
namespace {

class Inliner {
 public:
  Inliner(const Costs& costs, Module& module) : costs_(costs), module_(module), out_(module) {}

  void expand(Block& block) {
    block = out_.collect([&] {
      for (Stmt& stmt : block) add(std::move(stmt));
    });
  }

 private:
  bool is_inlined(const Expr& expr) const {
    const auto* call = expr.as<Call>();
    if (call == nullptr) return false;
    const Cost& cost = costs_.of(call->function);
    const auto is_value = [&](SymbolId id) {
      return module_[id].type.is(TypeKind::Number) && !module_[id].reference;
    };
    return cost.loops || cost.lists || call->effect != Effect::Pure ||
           !expr.type().is(TypeKind::Number) ||
           !std::ranges::all_of(module_[call->function].parameters, is_value);
  }

  bool has_call(const Expr& expr) const {
    return contains(expr, [&](const Expr& part) { return is_inlined(part); });
  }

  void add(Stmt stmt) {
    if (stmt.as<Comment>() != nullptr) return;
    if (auto* choice = stmt.as<If>()) {
      nest_late_conditions(*choice, [&](const Expr& test) { return has_call(test); });
    } else if (auto* loop = stmt.as<While>(); loop != nullptr && has_call(loop->condition)) {
      move_condition_inside(*loop);
    }
    for (Expr* expr : expressions_of(stmt)) *expr = hoist(*expr);
    for (Block* nested : blocks_of(stmt)) expand(*nested);
    const auto* evaluate = stmt.as<Evaluate>();
    if (evaluate == nullptr || evaluate->value.effect() == Effect::Writes)
      out_.emit(std::move(stmt));
  }

  /// Emits the statements of the calls in `expr`, and gives what is left of it.
  Expr hoist(const Expr& expr) {
    if (!has_call(expr)) return expr;
    if (is_lazy(expr) && (has_call(expr[1]) || has_call(expr.operands().back())))
      return branch(expr);
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands()) operands.push_back(hoist(operand));
    const Expr rest = expr.with_operands(std::move(operands));
    return is_inlined(rest) ? inline_call(rest) : rest;
  }

  Expr branch(const Expr& choice) {
    const Span span = choice.span();
    const Expr if_true = choice.is(BinaryOp::Or) ? boolean(true, span) : choice[1];
    const Expr if_false =
        choice.is(BinaryOp::And) ? boolean(false, span) : choice.operands().back();
    Expr chosen = zero(choice.type(), span);
    if (!choice.type().is(TypeKind::None)) chosen = out_.temporary("chosen", chosen);
    const auto choose = [&](const Expr& value) {
      return Block{chosen.as<Variable>() != nullptr ? Stmt{Assign{chosen, value}, span}
                                                    : Stmt{Evaluate{value}, span}};
    };
    add({If{{{choice[0], choose(if_true)}}, choose(if_false)}, span});
    return chosen;
  }

  /// The same place, whatever is assigned from now on.
  Expr pinned(const Expr& place) {
    std::vector<Expr> operands = place.operands();
    for (Expr& operand : operands) {
      if (&operand == operands.data() && is_part(place)) {
        operand = pinned(operand);
      } else if (operand.as<Constant>() == nullptr) {
        operand = out_.temporary("at", operand);
      }
    }
    return place.with_operands(std::move(operands));
  }

  Expr inline_call(const Expr& call) {
    Function callee = cloned(module_[call.as<Call>()->function], module_);
    const SymbolSet assigned = assigned_in(callee.body, module_);
    const bool has_references =
        std::ranges::any_of(callee.parameters, [&](SymbolId id) { return module_[id].reference; });
    Substitution arguments;
    for (std::size_t i = 0; i < callee.parameters.size(); ++i) {
      const SymbolId id = callee.parameters[i];
      const bool is_name = call[i].as<Constant>() != nullptr ||
                           (call[i].as<Variable>() != nullptr && !has_references);
      if (module_[id].reference) {
        arguments.emplace(id, pinned(call[i]));
      } else if (is_name && !assigned.contains(id)) {
        arguments.emplace(id, call[i]);
      } else {
        out_.emit(Declare{id, call[i]}, call.span());
      }
    }
    rewrite_expressions(callee.body, [&](const Expr& part) -> std::optional<Expr> {
      if (part.as<Variable>() == nullptr) return std::nullopt;
      return substituted(part, arguments);
    });
    return splice(std::move(callee), call.span());
  }

  /// Gives its result.
  Expr splice(Function callee, Span span) {
    Block& body = callee.body;
    std::erase_if(body, [](const Stmt& stmt) { return stmt.as<Comment>() != nullptr; });
    const auto returns = [](const Stmt& stmt) { return stmt.as<Return>() != nullptr; };
    std::optional<Expr> result;
    if (callee.result.is(TypeKind::None)) {
      remove_returns(body, result, module_);
    } else if (!body.empty() && returns(body.back()) &&
               !has_statement(std::span(body).first(body.size() - 1), returns)) {
      result = body.back().as<Return>()->value;
      body.pop_back();
    } else {
      result = out_.temporary(callee.name + "_result", zero(callee.result, span));
      remove_returns(body, result, module_);
    }
    for (Stmt& stmt : body) add(std::move(stmt));
    return result ? hoist(*result) : zero(callee.result, span);
  }

  const Costs& costs_;
  Module& module_;
  Builder out_;
};

}  // namespace

void inline_calls(Block& body, const Costs& costs, Module& module) {
  Inliner(costs, module).expand(body);
}

void outline_large_helpers(Module& module) {
  // Each helper that is outlined starts the count anew for its callers.
  std::map<FunctionId, int> sizes;
  const std::function<int(FunctionId)> inlined_size = [&](FunctionId id) {
    if (const auto [known, is_new] = sizes.emplace(id, 0); !is_new) return known->second;
    int size = 0;
    walk_expressions(module[id].body, [&](const Expr& part) {
      const auto* call = part.as<Call>();
      size = std::min(size + (call != nullptr ? inlined_size(call->function) : 1), largest_inlined);
    });
    module[id].outlined = size == largest_inlined;
    return sizes[id] = module[id].outlined ? 1 : size;
  };
  for (std::size_t i = 0; i < module.functions.size(); ++i) {
    if (module.functions[i].kind == FunctionKind::Device) inlined_size(static_cast<FunctionId>(i));
  }
}

}  // namespace pk2cpp::ir
