#include "ir/schedule/dataflow/variables.hpp"

#include <algorithm>
#include <utility>

#include "ir/schedule/dataflow/locals.hpp"

namespace pk2cpp::ir::schedule {
namespace {

enum class Use { None, Sets, MayRead };  // Sets: on every path, before any read.

Use first_use(std::span<const Stmt> statements, SymbolId variable) {
  for (const Stmt& stmt : statements) {
    if (!mentions({&stmt, 1}, variable)) continue;
    const auto reads = [&](const Expr* expr) { return mentions(*expr, variable); };
    if (const auto* assign = stmt.as<Assign>())
      return assign->target.is(variable) && !reads(&assign->value) ? Use::Sets : Use::MayRead;
    if (std::ranges::any_of(expressions_of(stmt), reads)) return Use::MayRead;
    bool sets = stmt.as<If>() != nullptr;
    for (const Block* nested : blocks_of(stmt)) {
      const Use use = first_use(*nested, variable);
      if (use == Use::MayRead) return use;
      sets &= use == Use::Sets;
    }
    if (sets) return Use::Sets;
  }
  return Use::None;
}

bool is_only_inside(const Stmt& stmt, SymbolId variable) {
  return std::ranges::none_of(expressions_of(stmt),
                              [&](const Expr* expr) { return mentions(*expr, variable); }) &&
         std::ranges::none_of(blocks_of(stmt), [&](const Block* nested) {
           return first_use(*nested, variable) == Use::MayRead;
         });
}

bool reads_elements(std::span<const Stmt> statements) {
  return contains(statements, [](const Expr& part) { return is_view_element(part); });
}

class DeviceScalars {
 public:
  DeviceScalars(const Division& division, const Draft& draft)
      : division_(division), draft_(draft) {}

  void run(Block& block) {
    survey(block);  // To learn what the host needs, which then taints nothing.
    from_device_.clear();
    for (std::size_t known = 0;
         std::exchange(known, from_device_.size() + 1) != from_device_.size() + 1;)
      survey(block);
    move(block);
  }

 private:
  bool holds_hosts_blocks(const Stmt& stmt) const {
    return division_.needs_host(stmt) && !division_.is_launch(stmt);
  }

  void need(const Expr& expr) {
    walk(expr, [&](const Expr& part) {
      if (const auto* variable = part.as<Variable>()) needed_.insert(variable->symbol);
    });
  }

  void survey(const Block& block) {
    for (const Stmt& stmt : block) {
      const std::span<const Stmt> alone(&stmt, 1);
      walk_expressions(alone, [&](const Expr& part) {
        if (part.type().is(TypeKind::View) && part.as<Variable>() == nullptr) need(part);
      });
      if (division_.needs_host(stmt)) {
        walk(alone, [&](const Stmt& inner) {
          if (inner.as<For>() != nullptr && division_.needs_host(inner))
            for (const Expr* bound : expressions_of(inner)) need(*bound);
        });
        if (holds_hosts_blocks(stmt))
          for (const Block* nested : blocks_of(stmt)) survey(*nested);
      } else if (reads_elements(alone) || mentions(alone, from_device_)) {
        SymbolSet results = assigned_in(alone, draft_.module);
        if (const auto* declare = stmt.as<Declare>()) results.insert(declare->symbol);
        std::erase_if(results, [&](SymbolId id) {
          return needed_.contains(id) || !draft_.module[id].type.is(TypeKind::Number);
        });
        from_device_.merge(results);
      }
    }
  }

  void move(Block& block) {
    for (std::size_t at = 0; at < block.size(); ++at) {
      Stmt& stmt = block[at];
      if (holds_hosts_blocks(stmt)) {
        for (Block* nested : blocks_of(stmt)) move(*nested);
      }
      const auto* declare = stmt.as<Declare>();
      if (declare == nullptr || !from_device_.contains(declare->symbol)) continue;
      const Span span = stmt.span;
      const SymbolId variable = declare->symbol;
      Symbol symbol = draft_.module[variable];
      const Expr value = declare->value.value_or(zero(symbol.type, span));
      symbol.type = Type::view(symbol.type.scalar(), 1);
      symbol.written = true;
      const SymbolId array = draft_.module.add(symbol);
      const Expr place = element(draft_.variable(array), {integer(0, span)});
      substitute(std::span(block).subspan(at + 1), variable, place);
      const Stmt allocation{
          Declare{array, intrinsic(Builtin::EmptyArray, symbol.type, span,
                                   {draft_.space, text(symbol.name, span), integer(1, span)})},
          span};
      stmt.node = Assign{place, value};
      block.insert(block.begin() + static_cast<std::ptrdiff_t>(at++), allocation);
    }
    // Each would otherwise part the statements around it into two launches.
    std::ranges::stable_partition(block, declares_scalar);
  }

  const Division& division_;
  const Draft& draft_;
  SymbolSet from_device_;
  SymbolSet needed_;
};

}  // namespace

void privatise_variables(Block& block, const Draft& draft) {
  for (std::size_t at = block.size(); at-- > 0;) {
    const auto* declare = block[at].as<Declare>();
    if (declare == nullptr || declare->value) continue;
    const SymbolId variable = declare->symbol;
    const auto rest = std::span(block).subspan(at + 1);
    if (!std::ranges::all_of(rest,
                             [&](const Stmt& stmt) { return is_only_inside(stmt, variable); }))
      continue;
    for (Stmt& stmt : rest) {
      for (Block* nested : blocks_of(stmt)) {
        if (!mentions(*nested, variable)) continue;
        const SymbolId own = draft.module.add(Symbol(draft.module[variable]));
        substitute(*nested, variable, draft.variable(own));
        nested->insert(nested->begin(), {Declare{own, std::nullopt}, stmt.span});
      }
    }
    block.erase(block.begin() + static_cast<std::ptrdiff_t>(at));
  }
  for (Stmt& stmt : block) {
    for (Block* nested : blocks_of(stmt)) privatise_variables(*nested, draft);
  }
}

void variables_to_device(Block& block, const Division& division, const Draft& draft) {
  DeviceScalars(division, draft).run(block);
}

}  // namespace pk2cpp::ir::schedule
