#include "frontend/lower/loops.hpp"

#include <algorithm>
#include <unordered_set>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/block_scopes.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/iteration.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/short_axes.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/lower/whole/array.hpp"
#include "frontend/lower/whole/sizes.hpp"
#include "frontend/syntax/limits.hpp"
#include "ir/analysis/affine.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

constexpr int most_arrays = 32;

bool has_effects(const ir::Block& body) {
  bool found = false;
  ir::walk_expressions(body, [&](const Expr& expr) {
    found |= expr.is(Builtin::Append) || expr.as<ir::Call>() != nullptr;
  });
  return found;
}

ir::Block loop_body(Context& cx, std::optional<SymbolId> completed,
                    const std::function<void()>& body) {
  std::vector<Loop> loops = cx.frame->loops;
  loops.push_back({++cx.round.clock, completed, cx.frame->statement});
  const Override inside(cx.frame->loops, std::move(loops));
  return cx.collect_region(body);
}

void emit_product(Context& cx, const std::vector<Iteration>& factors,
                  std::optional<SymbolId> completed, const std::function<void(const Value&)>& body,
                  Span span);

void emit_loop(Context& cx, Iteration iteration, std::optional<SymbolId> completed,
               const std::function<void(const Value&)>& body, Span span) {
  if (!iteration.factors.empty()) return emit_product(cx, iteration.factors, completed, body, span);
  const SymbolId index = cx.add_temporary("k", ir::int_type(), span);
  const Expr counter = cx.module.variable(index, span);
  if (cx.frame->arrays != nullptr) whole::note_counter(cx, index, iteration);
  ir::Block statements = loop_body(cx, completed, [&] { body(iteration.item(counter)); });
  if (iteration.may_grow && has_effects(statements)) {
    ir::If finished{{{compare(cx, BinaryOp::GreaterEqual, counter, iteration.stop, span),
                      {{ir::Break{}, span}}}},
                    {}};
    statements.insert(statements.begin(), {std::move(finished), span});
    iteration.stop = ir::integer(INT64_MAX, span);
  }

  // range() takes its arguments once, before the first iteration.
  std::unordered_set<SymbolId> assigned;
  ir::walk(statements, [&](const ir::Stmt& stmt) {
    ir::for_each_assigned(stmt, cx.module, [&](SymbolId symbol) { assigned.insert(symbol); });
  });
  const auto fixed = [&](const Expr& bound, const char* name) {
    bool changes = bound.effect() != ir::Effect::Pure;
    ir::walk(bound, [&](const Expr& part) {
      changes |=
          part.as<ir::Call>() != nullptr || (part.as<ir::Variable>() != nullptr &&
                                             assigned.contains(part.as<ir::Variable>()->symbol));
    });
    return changes ? cx.temporary(name, bound) : bound;
  };
  const Expr stop = fixed(iteration.stop, "stop");
  cx.emit(
      ir::For{index, iteration.start, stop, fixed(iteration.step, "step"), std::move(statements)},
      span);
}

/// A `break` in the body clears `completed`, which ends the outer loops too.
void emit_product(Context& cx, const std::vector<Iteration>& factors,
                  std::optional<SymbolId> completed, const std::function<void(const Value&)>& body,
                  Span span) {
  const SymbolId flag = completed.value_or(cx.add_temporary("completed", ir::bool_type(), span));
  Values items;
  bool breaks = false;
  const std::function<void()> nest = [&] {
    if (items.size() == factors.size()) {
      body(tuple_of(cx, items, span));
      breaks = ir::breaks_out(*cx.block);
      return;
    }
    const bool is_inner = !items.empty();
    emit_loop(
        cx, factors[items.size()], flag,
        [&](const Value& item) {
          items.push_back(item);
          nest();
          items.pop_back();
        },
        span);
    if (breaks && is_inner)
      cx.emit(ir::only_if(negation(cx.module.variable(flag, span)), {{ir::Break{}, span}}, span));
  };
  ir::Block loops = cx.collect(nest);
  if (breaks && !completed) cx.emit(ir::Declare{flag, ir::boolean(true, span)}, span);
  cx.splice(std::move(loops));
}

/// Runs `emit_head` with the variable that tells the loop's `else` to run, if it has one.
void with_else(Context& cx, const syntax::Stmt& loop,
               const std::function<void(std::optional<SymbolId>)>& emit_head) {
  if (loop.blocks.size() == 1) return emit_head(std::nullopt);
  const Expr completed = cx.temporary("completed", ir::boolean(true, loop.span));
  emit_head(completed.as<ir::Variable>()->symbol);
  cx.emit(ir::If{{{completed, cx.collect_region([&] { lower_block(cx, loop.blocks[1]); })}}, {}},
          loop.span);
}

/// A loop over dtypes, functions or the like is written out.
void unroll(Context& cx, const syntax::Stmt& loop, const Value& items) {
  syntax::walk(loop.blocks[0], [&](const syntax::Stmt& stmt) {
    if (stmt.is(StmtKind::Break) || stmt.is(StmtKind::Continue))
      cx.unsupported(stmt.span, "leaving a loop over types or functions");
  });
  if (++cx.round.unrolled > limits::specialisations)
    cx.refuse(Diag::Limit, loop.span, "more loops over types are written out than the limit of {}",
              limits::specialisations);
  const Value held = snapshot(cx, items);
  for (const Value& item : held.arguments()) {
    assign(cx, loop.exprs[0], item);
    lower_block(cx, loop.blocks[0]);
  }
  if (loop.blocks.size() > 1) lower_block(cx, loop.blocks[1]);
}

/// Emits the clauses of a comprehension from `position` on, around `consume` of its element.
void emit_clauses(Context& cx, const syntax::Expr& expr, std::size_t position,
                  const std::function<void(const Value&)>& consume) {
  const Override depth = cx.descend(expr.span);
  if (position == expr.parts.size()) {
    const Value item = lower(cx, expr.parts[0]);
    if (whole::holds_array(item)) {
      cx.refuse(Diag::Unsupported, expr.span,
                "a comprehension of arrays must be a list or a sum, with one 'for' over at most {} "
                "known items and no 'if'; use a loop that stores into an array",
                most_arrays);
    }
    return consume(item);
  }
  const syntax::Expr& clause = expr.parts[position];
  if (!clause.is(ExprKind::ForClause)) {
    const Expr condition = lower_condition(cx, clause);
    return cx.emit(ir::If{{{condition, cx.collect_region([&] {
                              emit_clauses(cx, expr, position + 1, consume);
                            })}},
                          {}},
                   clause.span);
  }
  std::optional<Value> iterable;
  {
    const Override outside(cx.scope, position == 1 ? cx.scope->parent : cx.scope);
    iterable = lower(cx, clause.parts[1]);
  }
  iterate(cx, *iterable, [&](const Value& item) {
    assign(cx, clause.parts[0], item);
    emit_clauses(cx, expr, position + 1, consume);
  });
}

Scope& scope_of(Context& cx, const syntax::Expr& comprehension, const std::string& suffix) {
  Locals& locals = cx.knowledge.locals[&comprehension];
  for (const syntax::Expr& clause : comprehension.parts) {
    if (clause.is(ExprKind::ForClause))
      for_each_target_name(clause.parts[0],
                           [&](const std::string& name) { locals.bindings[name] = 1; });
  }
  return cx.add_scope(fmt::format("{}[{}]{}", cx.scope->id, comprehension.span.begin, suffix),
                      locals, cx.scope);
}

void comprehend(Context& cx, const syntax::Expr& expr,
                const std::function<void(const Value&)>& consume) {
  const Override inside(cx.scope, &scope_of(cx, expr, ""));
  emit_clauses(cx, expr, 1, consume);
}

/// Nothing unless an array function knows how many there are, and they are few.
std::optional<Values> few_items(Context& cx, const Value& iterable) {
  if (iterable.is("tuple") || iterable.is(TypeKind::Tuple)) return items_of(cx, iterable);
  if (iterable.as<Generator>() != nullptr) return std::nullopt;
  const Iteration iteration = iteration_of(cx, iterable);
  const auto constant = [&](const Expr& bound) {
    const std::optional<Expr> size = whole::known_size(cx, bound);
    return size ? ir::integer_value(*size) : std::nullopt;
  };
  const std::optional<Integer> start = constant(iteration.start);
  const std::optional<Integer> stop = constant(iteration.stop);
  const Integer step = constant(iteration.step).value_or(0);
  const Integer count = start && stop ? ir::range_length(*start, *stop, step) : 0;
  if (count < 1 || count > most_arrays) return std::nullopt;
  Values items;
  for (Integer k = 0; k < count; ++k)
    items.push_back(iteration.item(ir::integer(*start + k * step, iterable.span)));
  return items;
}

/// The number of iterations of a kernel's comprehension, which is all of `loop`.
int constant_length(Context& cx, const ir::Block& statements, const Type& item,
                    const syntax::Expr& expr) {
  const auto* loop = expr.parts.size() == 2 ? statements.back().as<ir::For>() : nullptr;
  const std::optional<Integer> start =
      loop != nullptr ? cx.known_integer(loop->start) : std::nullopt;
  const std::optional<Integer> stop =
      loop != nullptr ? constant_size(cx, loop->stop) : std::nullopt;
  const Integer step = loop != nullptr ? cx.known_integer(loop->step).value_or(0) : 0;
  const Integer length = start && stop ? ir::range_length(*start, *stop, step) : 0;
  if (length < 1)
    cx.refuse(Diag::NotConstant, expr.span,
              "the length of a list in a kernel must be a positive constant");
  check_list_length(cx, length, item, expr.span);
  return static_cast<int>(length);
}

}  // namespace

void iterate(Context& cx, const Value& iterable, const std::function<void(const Value&)>& body) {
  if (const auto* generator = iterable.as<Generator>()) {
    const Override inside(cx.scope, generator->scope);
    return comprehend(cx, *generator->expr, body);
  }
  // A tuple of arrays is written out, in a loop of one iteration that a Break can leave.
  if (iterable.is("tuple") && whole::holds_array(iterable)) {
    const Span span = iterable.span;
    const Value held = snapshot(cx, iterable);
    return emit_loop(
        cx,
        counted(
            ir::integer(1, span), [](const Expr& once) { return once; }, false),
        std::nullopt, [&](const Value& /*once*/) { std::ranges::for_each(held.arguments(), body); },
        span);
  }
  // Its callers leave the loop by a plain Break.
  Iteration iteration = iteration_of(cx, iterable);
  iteration.factors.clear();
  emit_loop(cx, std::move(iteration), std::nullopt, body, iterable.span);
}

bool write_out_arrays(Context& cx, const syntax::Expr& comprehension,
                      const std::function<void(const Value&)>& take) {
  if (!cx.takes_arrays_whole() || comprehension.parts.size() != 2) return false;
  const syntax::Expr& clause = comprehension.parts[1];
  const std::uint64_t start = cx.round.clock;
  int taken = 0;
  ir::Block statements = cx.collect([&] {
    const Values items = few_items(cx, lower(cx, clause.parts[1])).value_or(Values{});
    for (const Value& item : items) {
      const Override inside(cx.scope, &scope_of(cx, comprehension, std::to_string(taken)));
      assign(cx, clause.parts[0], item);
      const Value value = lower(cx, comprehension.parts[0]);
      if (taken == 0 && !whole::holds_array(value)) return;
      take(value);
      ++taken;
    }
  });
  if (taken == 0) whole::forget_since(cx, start);
  if (taken > 0) cx.splice(std::move(statements));
  return taken > 0;
}

void lower_for(Context& cx, const syntax::Stmt& loop) {
  if (!loop.text.empty()) cx.unsupported(loop.span, "'async for'");
  std::optional<Iteration> iteration;
  std::optional<Value> iterable;
  cx.attempt([&] {
    iterable = lower(cx, loop.exprs[1]);
    if (!iterable->is("tuple")) iteration = iteration_of(cx, *iterable);
  });
  if (iterable && iterable->is("tuple")) return unroll(cx, loop, *iterable);
  const auto body = [&](const std::optional<Value>& item) {
    if (!item || !cx.attempt([&] { assign(cx, loop.exprs[0], *item); })) {
      for_each_target_name(loop.exprs[0], [&](const std::string& name) { mark_failed(cx, name); });
    }
    note_declaration(cx, loop.exprs[0]);
    lower_block(cx, loop.blocks[0]);
  };
  with_else(cx, loop, [&](std::optional<SymbolId> completed) {
    if (iteration) return emit_loop(cx, *iteration, completed, body, loop.span);
    loop_body(cx, completed, [&] { body(std::nullopt); });
  });
}

void lower_while(Context& cx, const syntax::Stmt& loop) {
  with_else(cx, loop, [&](std::optional<SymbolId> completed) {
    Expr condition = ir::boolean(true, loop.span);
    ir::Block body = loop_body(cx, completed, [&] {
      cx.attempt([&] { condition = lower_condition(cx, loop.exprs[0]); });
      if (!cx.block->empty()) {
        cx.emit(ir::If{{{negation(condition), {{ir::Break{}, loop.span}}}}, {}}, loop.span);
        condition = ir::boolean(true, loop.span);
      }
      lower_block(cx, loop.blocks[0]);
    });
    cx.emit(ir::While{condition, std::move(body)}, loop.span);
  });
}

Value lower_comprehension(Context& cx, const syntax::Expr& expr) {
  if (expr.text == "generator") return {Generator{&expr, cx.scope}, expr.span};
  if (expr.text != "list") cx.unsupported(expr.span, fmt::format("a {} comprehension", expr.text));
  const Span span = expr.span;
  Values arrays;
  if (write_out_arrays(cx, expr, [&](const Value& item) { arrays.push_back(snapshot(cx, item)); }))
    return list_of_arrays(std::move(arrays), span);
  const SymbolId list = cx.add_temporary("items", {}, span);
  const bool fixed = cx.in_kernel();
  const Expr count = fixed ? cx.temporary("count", ir::integer(0, span)) : ir::integer(0, span);
  // A kernel's list needs its length before its first use, so that is lowered twice.
  const auto lower_with_length = [&](int length) {
    return cx.collect([&] {
      comprehend(cx, expr, [&](const Value& value) {
        const Expr item = expr_of(cx, value);
        cx.module[list].type =
            fixed ? Type(ir::FixedListType{item.type(), length}) : ir::ListType{item.type()};
        const Expr target = cx.module.variable(list, span);
        if (!fixed)
          return cx.emit(ir::Evaluate{ir::intrinsic(Builtin::Append, {}, span, {target, item})},
                         span);
        cx.emit(ir::Assign{{ir::Element{}, item.type(), span, {target, count}}, item}, span);
        cx.emit(ir::Assign{count, arithmetic(cx, BinaryOp::Add, count, ir::integer(1, span), span)},
                span);
      });
    });
  };
  if (cx.depths.comprehensions >= limits::rank)
    cx.refuse(Diag::Limit, span, "comprehensions nest deeper than the limit of {}", limits::rank);
  const Override deeper(cx.depths.comprehensions, cx.depths.comprehensions + 1);
  ir::Block statements = lower_with_length(-1);
  if (fixed)
    statements =
        lower_with_length(constant_length(cx, statements, cx.module[list].type.element(), expr));
  const Type type = cx.module[list].type;
  cx.emit(ir::Declare{list, fixed ? ir::zero(type, span) : Expr(ir::Aggregate{}, type, span)},
          span);
  cx.splice(std::move(statements));
  return cx.module.variable(list, span);
}

}  // namespace pk2cpp::frontend
