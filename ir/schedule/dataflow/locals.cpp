#include "ir/schedule/dataflow/locals.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {
namespace {

constexpr int first_extent = 2;  // Among the operands of LocalArray.

std::vector<Expr> extents_of(const Stmt& declaration) {
  const std::vector<Expr>& operands = declaration.as<Declare>()->value->operands();
  return {operands.begin() + first_extent, operands.end()};
}

bool is_set_before_use(const Block& block, SymbolId scalar) {
  const auto first = std::ranges::find_if(block, [&](const Stmt& stmt) {
    return mentions({&stmt, 1}, scalar);
  });
  const auto* assign = first != block.end() ? first->as<Assign>() : nullptr;
  return assign != nullptr && is_view_element(assign->target, scalar) &&
         !mentions(assign->value, scalar);
}

/// Whether all its uses are in loops that carry no value of it in, around or out.
bool lives_in_loops(std::span<const Stmt> statements, SymbolId scalar) {
  return std::ranges::all_of(statements, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    if (loop == nullptr) return !mentions({&stmt, 1}, scalar);
    const auto in_header = [&](const Expr* bound) { return mentions(*bound, scalar); };
    return std::ranges::none_of(expressions_of(stmt), in_header) &&
           (is_set_before_use(loop->body, scalar) || lives_in_loops(loop->body, scalar));
  });
}

void declare_in_loops(std::span<Stmt> statements, const Stmt& declaration, const Draft& draft) {
  const SymbolId scalar = declaration.as<Declare>()->symbol;
  for (Stmt& stmt : statements) {
    if (!mentions({&stmt, 1}, scalar)) continue;
    Block& body = stmt.as<For>()->body;
    if (lives_in_loops(body, scalar)) {
      declare_in_loops(body, declaration, draft);
      continue;
    }
    const Stmt own = cloned(declaration, draft.module);
    substitute(body, scalar, draft.variable(own.as<Declare>()->symbol));
    body.insert(body.begin(), own);
    draft.remark(stmt.span, "gave each iteration its own " + draft.quoted(scalar));
  }
}

bool needs_memory(std::span<const Stmt> statements, SymbolId scalar) {
  for (const Stmt& stmt : statements) {
    const auto* parallel = stmt.as<Parallel>();
    if (parallel != nullptr && parallel->level != Level::Host && mentions({&stmt, 1}, scalar)) {
      return true;
    }
    const auto is_all_of_it = [&](const Expr* root) { return root->is(scalar); };
    if (std::ranges::any_of(expressions_of(stmt), is_all_of_it)) return true;
    for (const Block* block : blocks_of(stmt)) {
      if (needs_memory(*block, scalar)) return true;
    }
  }
  return contains(statements, [&](const Expr& part) {
    if (part.as<Atomic>() != nullptr) return is_view_element(part[0], scalar);
    return part.as<Element>() == nullptr &&
           std::ranges::any_of(part.operands(), [&](const Expr& one) { return one.is(scalar); });
  });
}

void take_arrays(Block& block, bool repeats, const Draft& draft, Block& taken) {
  Block kept;
  for (Stmt& stmt : block) {
    for (Block* nested : blocks_of(stmt)) take_arrays(*nested, true, draft, taken);
    if (declares_array(stmt) && repeats && stmt.as<Declare>()->value->is(Builtin::LocalArray))
      kept.push_back(clearing(stmt, draft));
    (declares_array(stmt) ? taken : kept).push_back(std::move(stmt));
  }
  block = std::move(kept);
}

}  // namespace

Expr new_array(const std::string& name, Scalar scalar, const std::vector<Expr>& extents,
               Block& block, const Draft& draft) {
  const Span span = extents[0].span();
  const Type type = ViewType{.element = Type::number(scalar),
                             .rank = static_cast<int>(extents.size()),
                             .holding = ViewType::Holding::Dense};
  std::vector<Expr> operands = {draft.space, text(name, span)};
  operands.insert(operands.end(), extents.begin(), extents.end());
  Expr array = Builder(draft.module, &block)
                   .temporary(name, intrinsic(Builtin::EmptyArray, type, span, operands));
  draft.module[array.as<Variable>()->symbol].written = true;
  return array;
}

bool declares_array(const Stmt& stmt) {
  const auto* declare = stmt.as<Declare>();
  return declare != nullptr && declare->value && allocates(*declare->value);
}

bool declares_scalar(const Stmt& stmt) {
  return declares_array(stmt) && std::ranges::all_of(extents_of(stmt), [](const Expr& extent) {
           return integer_value(extent) == 1;
         });
}

Stmt clearing(const Stmt& declaration, const Draft& draft) {
  const Span span = declaration.span;
  const std::vector<Expr> extents = extents_of(declaration);
  std::vector<Expr> subscripts;
  subscripts.reserve(extents.size());
  for (const Expr& extent : extents) {
    subscripts.push_back(integer_value(extent) == 1
                             ? integer(0, span)
                             : draft.variable(draft.module.add_temporary("n", int_type(), span)));
  }
  const Expr target = element(draft.variable(declaration.as<Declare>()->symbol), subscripts);
  Stmt stmt{Assign{target, zero(target.type(), span)}, span};
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    if (const auto* index = subscripts[axis].as<Variable>()) {
      stmt = loop_over(index->symbol, integer(0, span), extents[axis], {stmt}, span);
    }
  }
  return stmt;
}

bool can_hoist_arrays(std::span<const Stmt> statements, const Draft& draft) {
  const Effects effects = effects_of(statements, draft.module);
  return !has_statement(statements, [&](const Stmt& stmt) {
    return declares_array(stmt) && !std::ranges::all_of(extents_of(stmt), [&](const Expr& extent) {
             return effects.leaves_alone(extent);
           });
  });
}

bool declares_only_numbers(const Block& block) {
  bool only_numbers = true;
  walk(block, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare == nullptr || declares_scalar(stmt)) return;
    only_numbers = only_numbers && !declares_array(stmt);
  });
  return only_numbers && !contains(block, [](const Expr& part) {
           const Type& type = part.type();
           return !type.is(TypeKind::Number) && !type.is(TypeKind::View) &&
                  !type.is(TypeKind::Text) && !type.is_policy();
         });
}

void privatise_scalars(Block& block, const Draft& draft) {
  for (std::size_t at = block.size(); at-- > 0;) {
    for (Block* nested : blocks_of(block[at])) privatise_scalars(*nested, draft);
    const auto rest = std::span(block).subspan(at + 1);
    if (declares_scalar(block[at]) && lives_in_loops(rest, block[at].as<Declare>()->symbol)) {
      declare_in_loops(rest, block[at], draft);
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(at));
    }
  }
}

void scalars_to_variables(Block& block, const Draft& draft) {
  for (std::size_t at = 0; at < block.size(); ++at) {
    for (Block* nested : blocks_of(block[at])) scalars_to_variables(*nested, draft);
    if (!declares_scalar(block[at])) continue;
    const SymbolId array = block[at].as<Declare>()->symbol;
    const auto rest = std::span(block).subspan(at + 1);
    if (needs_memory(rest, array)) continue;
    Symbol symbol = draft.module[array];
    symbol.type = Type(symbol.type.element());
    symbol.written = false;
    const SymbolId number = draft.module.add(std::move(symbol));
    rewrite_expressions(rest, [&](const Expr& part) {
      return is_view_element(part, array) ? std::optional(draft.variable(number)) : std::nullopt;
    });
    const auto* first = rest.empty() ? nullptr : rest[0].as<Assign>();
    if (first != nullptr && first->target.is(number) && !mentions(first->value, number)) {
      block[at].node = Declare{number, first->value};
      block.erase(block.begin() + static_cast<std::ptrdiff_t>(at) + 1);
    } else {
      block[at].node = Declare{number, zero(draft.module[number].type, block[at].span)};
    }
  }
}

bool enlarge_array(Stmt& declaration, const std::vector<const For*>& loops,
                   const Effects& effects) {
  Expr& value = *declaration.as<Declare>()->value;
  std::vector<Expr> operands = value.operands();
  for (Expr& extent : std::span(operands).subspan(first_extent)) {
    if (effects.leaves_alone(extent)) continue;
    const std::optional<Expr> most = extreme(extent, loops, true);
    if (!most || !effects.leaves_alone(*most)) return false;
    extent = larger(*most, integer(0, extent.span()));
  }
  value = value.with_operands(std::move(operands));
  return true;
}

Block hoist_arrays(Block& body, const std::vector<Range>& loops, const Draft& draft) {
  Block declarations;
  take_arrays(body, false, draft, declarations);
  if (loops.empty()) return declarations;
  for (Stmt& stmt : declarations) {
    const SymbolId array = stmt.as<Declare>()->symbol;
    std::vector<Expr> operands = stmt.as<Declare>()->value->operands();
    std::vector<Expr> own;
    for (const Range& loop : loops) {
      operands.insert(operands.begin() + first_extent + std::ssize(own),
                      intrinsic(Builtin::RangeLength, int_type(), stmt.span,
                                {loop.start, loop.stop, loop.step}));
      own.push_back(minus(draft.variable(loop.index), loop.start));
    }
    Symbol symbol = draft.module[array];
    ViewType widened = symbol.type.get<ViewType>();
    widened.rank += static_cast<int>(loops.size());
    symbol.type = widened;
    const Expr all = draft.variable(draft.module.add(std::move(symbol)));
    const Replacement widen = [&](const Expr& part) -> std::optional<Expr> {
      if (part.is(Builtin::Extent) && part[0].is(array)) {
        return part.with_operands({all, plus(part[1], std::ssize(loops))});
      }
      if (!is_view_element(part, array)) return std::nullopt;
      std::vector<Expr> subscripts = own;
      for (const Expr& subscript : subscripts_of(part)) subscripts.push_back(subscript);
      return element(all, std::move(subscripts));
    };
    rewrite_expressions(body, widen);
    stmt.node = Declare{
        all.as<Variable>()->symbol,
        Expr(stmt.as<Declare>()->value->operation(), all.type(), stmt.span, std::move(operands))};
  }
  return declarations;
}

}  // namespace pk2cpp::ir::schedule
