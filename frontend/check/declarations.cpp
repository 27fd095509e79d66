// An assignment declares its variable if that is not yet in scope. A variable that is then read
// out of scope, after a branch or from an earlier iteration, is instead declared ahead.
#include <algorithm>
#include <unordered_set>

#include "frontend/check/finish.hpp"
#include "ir/rewriter.hpp"

namespace pk2cpp::frontend {
namespace {

/// The variable that `stmt` assigns as a whole.
std::optional<SymbolId> assigned_whole(const ir::Stmt& stmt) {
  const auto* assign = stmt.as<ir::Assign>();
  const auto* variable = assign != nullptr ? assign->target.as<ir::Variable>() : nullptr;
  return variable != nullptr ? std::optional(variable->symbol) : std::nullopt;
}

/// The symbols that `stmt` declares for its own blocks.
std::vector<SymbolId> declared_inside(const ir::Stmt& stmt) {
  if (const auto* loop = stmt.as<ir::For>()) return {loop->index};
  const auto* parallel = stmt.as<ir::Parallel>();
  if (parallel == nullptr) return {};
  std::vector<SymbolId> symbols = parallel->indices;
  for (const ir::Accumulator& accumulator : parallel->accumulators)
    symbols.push_back(accumulator.symbol);
  if (parallel->is_final) symbols.push_back(*parallel->is_final);
  return symbols;
}

bool is_lambda(const ir::Stmt& stmt) {
  return stmt.as<ir::Parallel>() != nullptr || stmt.as<ir::Single>() != nullptr;
}

class Placer {
 public:
  Placer(ir::Module& module, ir::Function& function) : module_(module), function_(function) {}

  void run() {
    ir::walk_expressions(function_.body, [&](const Expr& expr) {
      if (const auto* variable = expr.as<ir::Variable>()) ++mentions_[variable->symbol];
    });
    reduce_in_place(function_.body);
    for (const SymbolId parameter : function_.parameters) in_scope_[parameter] = parameter;
    survey(function_.body, true);
    for (const SymbolId symbol : escaping_) {
      const Position home = homes_.at(symbol).back();
      ahead_[home].push_back(symbol);
      in_scope_[symbol] = symbol;
    }
    rewrite(function_.body);
  }

 private:
  /// A statement directly in the body of a function or lambda.
  using Position = const ir::Stmt*;

  /// Lets `x = parallel_reduce(...)` reduce into x itself.
  void reduce_in_place(ir::Block& block) {
    ir::Block kept;
    kept.reserve(block.size());
    for (ir::Stmt& stmt : block) {
      for (ir::Block* nested : ir::blocks_of(stmt)) reduce_in_place(*nested);
      const std::optional<SymbolId> target = assigned_whole(stmt);
      auto* reduction = target && kept.size() >= 2 ? kept.back().as<ir::Parallel>() : nullptr;
      if (reduction != nullptr && reduction->accumulators.size() == 1 &&
          can_receive(*target, stmt.as<ir::Assign>()->value, kept.back())) {
        const Expr variable = module_.variable(*target, stmt.span);
        kept[kept.size() - 2].node = ir::Assign{variable, ir::zero(variable.type(), stmt.span)};
        reduction->accumulators[0].result = *target;
      } else {
        kept.push_back(std::move(stmt));
      }
    }
    block = std::move(kept);
  }

  bool can_receive(SymbolId target, const Expr& value, const ir::Stmt& stmt) {
    const auto& reduction = *stmt.as<ir::Parallel>();
    const SymbolId result = reduction.accumulators[0].result;
    bool unrelated = value.is(result) && mentions_[result] == 1 &&
                     std::none_of(reduction.domain.begin(), reduction.domain.end(),
                                  [&](const Expr& bound) { return ir::mentions(bound, target); });
    if (unrelated)
      ir::walk_expressions(reduction.body,
                           [&](const Expr& expr) { unrelated &= !expr.is(target); });
    return unrelated;
  }

  void mention(SymbolId symbol) {
    const auto [home, first] = homes_.try_emplace(symbol, path_);
    std::vector<Position>& common = home->second;
    if (first) return;
    // Keep the innermost body that holds every mention, with the first statement there that has
    // one.
    std::size_t depth = 1;
    while (depth < std::min(common.size(), path_.size()) && common[depth - 1] == path_[depth - 1])
      ++depth;
    common.resize(depth);
  }

  void survey(const ir::Block& block, bool is_body) {
    std::vector<SymbolId> declared;
    const auto declare = [&](SymbolId symbol) {
      if (in_scope_.emplace(symbol, symbol).second) declared.push_back(symbol);
    };
    if (is_body) path_.push_back(nullptr);
    for (const ir::Stmt& stmt : block) {
      if (is_body) path_.back() = &stmt;
      const std::optional<SymbolId> target = assigned_whole(stmt);
      for (const Expr* root : ir::expressions_of(stmt)) {
        if (!target || root != &stmt.as<ir::Assign>()->target)
          ir::walk(*root, [&](const Expr& expr) { read(expr); });
      }
      if (target) mention(*target);
      if (target) declare(*target);
      if (const auto* declaration = stmt.as<ir::Declare>()) declare(declaration->symbol);
      for (const SymbolId symbol : declared_inside(stmt)) declare(symbol);
      for (const ir::Block* nested : ir::blocks_of(stmt)) survey(*nested, is_lambda(stmt));
    }
    if (is_body) path_.pop_back();
    for (const SymbolId symbol : declared) in_scope_.erase(symbol);
  }

  void read(const Expr& expr) {
    const auto* variable = expr.as<ir::Variable>();
    if (variable == nullptr || module_[variable->symbol].constant) return;
    mention(variable->symbol);
    if (!in_scope_.contains(variable->symbol) && seen_escaping_.insert(variable->symbol).second)
      escaping_.push_back(variable->symbol);
  }

  Expr renamed(const Expr& expr) const {
    if (!has_copies_) return expr;
    return ir::rewritten(expr, [&](const Expr& part) -> std::optional<Expr> {
      const auto* variable = part.as<ir::Variable>();
      if (variable == nullptr || renamed(variable->symbol) == variable->symbol) return std::nullopt;
      return Expr(ir::Variable{renamed(variable->symbol)}, part.type(), part.span());
    });
  }

  SymbolId renamed(SymbolId symbol) const {
    const auto found = in_scope_.find(symbol);
    return found == in_scope_.end() ? symbol : found->second;
  }

  /// Each declaration of a variable in a block of its own gets its own symbol.
  SymbolId fresh(SymbolId symbol) {
    if (used_.insert(symbol).second) return symbol;
    has_copies_ = true;
    return module_.add(ir::Symbol(module_[symbol]));
  }

  void rewrite(ir::Block& block) {
    std::vector<SymbolId> declared;
    ir::Block result;
    result.reserve(block.size());
    for (ir::Stmt& stmt : block) {
      if (const auto early = ahead_.find(&stmt); early != ahead_.end())
        declare_ahead(result, early->second, stmt.span);
      for (Expr* expr : ir::expressions_of(stmt)) *expr = renamed(*expr);
      const std::optional<SymbolId> target = assigned_whole(stmt);
      if (const auto* declaration = stmt.as<ir::Declare>())
        in_scope_.emplace(declaration->symbol, declaration->symbol);
      if (target && !in_scope_.contains(*target) && !copies_.contains(*target)) {
        const SymbolId symbol = in_scope_[*target] = fresh(*target);
        if (symbol != *target) copies_.insert(symbol);
        declared.push_back(*target);
        stmt.node = ir::Declare{symbol, stmt.as<ir::Assign>()->value};
      }
      for (const SymbolId symbol : declared_inside(stmt)) in_scope_.emplace(symbol, symbol);
      if (auto* parallel = stmt.as<ir::Parallel>()) {
        for (ir::Accumulator& accumulator : parallel->accumulators)
          accumulator.result = renamed(accumulator.result);
      }
      for (ir::Block* nested : ir::blocks_of(stmt)) rewrite(*nested);
      if (auto* loop = stmt.as<ir::For>()) count_with_own_variable(*loop);
      result.push_back(std::move(stmt));
    }
    for (const SymbolId symbol : declared) in_scope_.erase(symbol);
    block = std::move(result);
  }

  /// The declarations go above the comment that introduces the statement.
  static void declare_ahead(ir::Block& block, const std::vector<SymbolId>& symbols, Span span) {
    auto position = block.end();
    while (position != block.begin()) {
      const auto* comment = std::prev(position)->as<ir::Comment>();
      if (comment == nullptr || comment->beside || comment->text.empty()) break;
      --position;
    }
    ir::Block declarations;
    for (const SymbolId symbol : symbols)
      declarations.push_back({ir::Declare{symbol, std::nullopt}, span});
    block.insert(position, declarations.begin(), declarations.end());
  }

  /// Drops the hidden counter where the user's variable can do the counting.
  void count_with_own_variable(ir::For& loop) {
    const auto first = std::find_if(loop.body.begin(), loop.body.end(), [](const ir::Stmt& stmt) {
      return stmt.as<ir::Comment>() == nullptr;
    });
    const auto* copy = first != loop.body.end() ? first->as<ir::Declare>() : nullptr;
    if (copy == nullptr || !copy->value || !copy->value->is(loop.index) ||
        (mentions_[loop.index] != 1 && !function_.dataflow))
      return;
    bool assigned = false;
    ir::walk(loop.body, [&](const ir::Stmt& stmt) {
      ir::for_each_assigned(stmt, module_,
                            [&](SymbolId symbol) { assigned |= symbol == copy->symbol; });
    });
    if (assigned) return;
    const SymbolId counter = std::exchange(loop.index, copy->symbol);
    const Span span = first->span;
    loop.body.erase(first);
    if (mentions_[counter] > 1)
      ir::substitute(loop.body, counter, module_.variable(loop.index, span));
  }

  ir::Module& module_;
  ir::Function& function_;
  std::unordered_map<SymbolId, int> mentions_;
  std::unordered_map<SymbolId, SymbolId> in_scope_;  // To the symbol of its current declaration.
  std::vector<Position> path_;                       // One for each enclosing body.
  std::unordered_map<SymbolId, std::vector<Position>> homes_;
  std::vector<SymbolId> escaping_;
  std::unordered_set<SymbolId> seen_escaping_;
  std::unordered_map<Position, std::vector<SymbolId>> ahead_;
  std::unordered_set<SymbolId> used_;
  std::unordered_set<SymbolId> copies_;
  bool has_copies_ = false;
};

}  // namespace

void place_declarations(ir::Module& module, ir::Function& function) {
  Placer(module, function).run();
}

}  // namespace pk2cpp::frontend
