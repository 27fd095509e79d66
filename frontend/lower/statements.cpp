#include "frontend/lower/statements.hpp"

#include <algorithm>

#include "frontend/lower/aliasing.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/calls.hpp"
#include "frontend/lower/classes.hpp"
#include "frontend/lower/comparisons.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/exceptions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/formats.hpp"
#include "frontend/lower/functions.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/modules.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/order.hpp"
#include "frontend/lower/patterns.hpp"
#include "frontend/syntax/limits.hpp"

namespace pk2cpp::frontend {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

/// Lowers the condition of the branch at a position.
using Test = std::function<Expr(std::size_t)>;

void lower_branches(Context& cx, const syntax::Stmt& stmt, std::size_t count, const Test& test,
                    std::size_t first) {
  const Override depth = cx.descend(stmt.span, first > 0 ? limits::hidden_block_depth : 1);
  ir::If choice;
  std::size_t i = first;
  for (; i < count; ++i) {
    std::optional<Expr> condition;
    ir::Block preparation;
    const auto lower_test = [&] { cx.attempt([&] { condition = test(i); }); };
    preparation = choice.branches.empty() ? cx.collect(lower_test) : cx.collect_region(lower_test);
    if (!preparation.empty() && !choice.branches.empty()) {
      // These statements may run only once the earlier conditions have failed.
      choice.otherwise = cx.collect_region([&] { lower_branches(cx, stmt, count, test, i); });
      return cx.emit(std::move(choice), stmt.span);
    }
    cx.splice(std::move(preparation));
    // A literal condition leaves out code that might not be translatable, as in `if x is None`.
    const std::optional<Integer> constant =
        condition ? ir::integer_value(*condition) : std::nullopt;
    if (constant == 1) break;
    if (constant == 0) continue;
    choice.branches.push_back({condition.value_or(ir::boolean(true, stmt.span)),
                               cx.collect_region([&] { lower_block(cx, stmt.blocks[i]); })});
  }
  if (choice.branches.empty())
    return i < stmt.blocks.size() ? lower_block(cx, stmt.blocks[i]) : void();
  if (i < stmt.blocks.size())
    choice.otherwise = cx.collect_region([&] { lower_block(cx, stmt.blocks[i]); });
  cx.emit(std::move(choice), stmt.span);
}

void lower_match(Context& cx, const syntax::Stmt& stmt) {
  const Value given = lower(cx, stmt.exprs[0]);
  const Value subject =
      given.is(TypeKind::Number) ? pinned(cx, *given.as<Expr>()) : snapshot(cx, given);
  lower_branches(
      cx, stmt, stmt.blocks.size(),
      [&](std::size_t i) { return lower_case(cx, subject, stmt.exprs[i + 1]); }, 0);
}

void lower_assert(Context& cx, const syntax::Stmt& stmt) {
  const Expr condition = lower_condition(cx, stmt.exprs[0]);
  if (cx.in_kernel() && (!cx.takes_arrays_whole() || cx.frame->intercept)) {
    // Other messages are shown as written: a kernel builds no strings.
    const syntax::Expr& shown = stmt.exprs.back();
    std::string message = shown.is(ExprKind::String)
                              ? shown.text
                              : std::string(cx.knowledge.sources.file(shown.span).text(shown.span));
    return cx.emit(
        ir::Assert{has_side_effects(condition) ? hold(cx, condition, "holds") : condition,
                   std::move(message)},
        stmt.span);
  }
  ir::Block failure = cx.collect_region([&] {
    emit_raise(cx, {"AssertionError"},
               stmt.exprs.size() > 1 ? lower(cx, stmt.exprs[1]) : none(stmt.span), stmt.span);
  });
  cx.emit(ir::If{{{negation(condition), std::move(failure)}}, {}}, stmt.span);
}

void lower_expression_statement(Context& cx, const syntax::Stmt& stmt) {
  if (stmt.exprs[0].is(ExprKind::String))
    return emit_comments(cx, comments_of({stmt}, {}), stmt.span);
  const Value value = lower(cx, stmt.exprs[0]);
  const auto* expr = value.as<Expr>();
  if (expr != nullptr && (expr->effect() == ir::Effect::Writes || expr->as<ir::Call>() != nullptr))
    cx.emit(ir::Evaluate{*expr}, stmt.span);
}

void lower_break(Context& cx, Span span) {
  if (const std::optional<SymbolId> completed = cx.frame->loops.back().completed) {
    cx.emit(ir::Assign{cx.module.variable(*completed, span), ir::boolean(false, span)}, span);
  }
  cx.emit(ir::Break{}, span);
}

std::string_view keyword_of(StmtKind kind) {
  switch (kind) {
    case StmtKind::Delete: return "'del'";
    case StmtKind::With: return "'with'";
    case StmtKind::Try: return "'try'";
    default: return "a type alias";
  }
}

void dispatch(Context& cx, const syntax::Stmt& stmt) {
  const Override current(cx.frame->statement, &stmt);
  if (cx.frame->intercept && cx.frame->intercept(stmt)) return;
  switch (stmt.kind) {
    case StmtKind::Expression: return lower_expression_statement(cx, stmt);
    case StmtKind::Assign:
    case StmtKind::AugAssign:
    case StmtKind::AnnAssign: return lower_assignment(cx, stmt);
    case StmtKind::Return:
      return cx.frame->on_return(stmt.exprs[0].present() ? lower(cx, stmt.exprs[0])
                                                         : none(stmt.span));
    case StmtKind::Pass:
    case StmtKind::Global:
    case StmtKind::Nonlocal: return;
    case StmtKind::Break: return lower_break(cx, stmt.span);
    case StmtKind::Continue: return cx.emit(ir::Continue{}, stmt.span);
    case StmtKind::Import:
    case StmtKind::ImportFrom: return lower_import(cx, stmt);
    case StmtKind::Assert: return lower_assert(cx, stmt);
    case StmtKind::Raise: return lower_raise(cx, stmt);
    case StmtKind::If:
      return lower_branches(
          cx, stmt, stmt.exprs.size(),
          [&](std::size_t i) { return lower_condition(cx, stmt.exprs[i]); }, 0);
    case StmtKind::Match: return lower_match(cx, stmt);
    case StmtKind::While: return lower_while(cx, stmt);
    case StmtKind::For: return lower_for(cx, stmt);
    case StmtKind::Def:
      return bind_name(cx, stmt.function->name, {Closure{stmt.function.get(), cx.scope}, stmt.span},
                       stmt.function->span);
    case StmtKind::Class: return define_class(cx, stmt);
    default: cx.unsupported(stmt.span, keyword_of(stmt.kind));
  }
}

/// Puts a statement's comments around what it was lowered to, from `first` on.
void attach_comments(Context& cx, const syntax::Stmt& stmt, std::size_t first,
                     std::size_t symbols_before) {
  const syntax::Comments& comments = stmt.comments;
  if (cx.block->size() == first && cx.module.symbols.size() > symbols_before &&
      cx.module.symbols.back().constant) {
    std::vector<std::string>& kept = cx.module.symbols.back().comments;
    kept.assign(std::find(comments.before.rbegin(), comments.before.rend(), "").base(),
                comments.before.end());
    if (!comments.beside.empty()) kept.push_back(comments.beside);
    return;
  }
  // What stands among a module's imports and definitions is not about the code that runs.
  if (cx.block->size() == first && cx.scope->parent == nullptr) return;
  if (!comments.beside.empty()) {
    const std::vector<ir::Block*> blocks =
        cx.block->size() > first ? ir::blocks_of(cx.block->back()) : std::vector<ir::Block*>{};
    ir::Block& home = blocks.empty() ? *cx.block : *blocks[0];
    home.insert(blocks.empty() ? home.end() : home.begin(),
                {ir::Comment{comments.beside, cx.block->size() > first}, stmt.span});
  }
  ir::Block before = cx.collect([&] { emit_comments(cx, comments.before, stmt.span); });
  cx.block->insert(cx.block->begin() + static_cast<std::ptrdiff_t>(first), before.begin(),
                   before.end());
  emit_comments(cx, comments.after, stmt.span);
}

}  // namespace

void emit_comments(Context& cx, const std::vector<std::string>& comments, Span span) {
  for (const std::string& comment : comments) cx.emit(ir::Comment{comment}, span);
}

bool falls_through(const ir::Block& block) {
  const auto last = std::find_if(block.rbegin(), block.rend(), [](const ir::Stmt& stmt) {
    return stmt.as<ir::Comment>() == nullptr;
  });
  if (last == block.rend()) return true;
  if (const auto* loop = last->as<ir::While>())
    return ir::integer_value(loop->condition) != 1 || ir::breaks_out(loop->body);
  if (const auto* call = last->as<ir::Evaluate>())
    return !call->value.is(Builtin::Fail) && !call->value.is(Builtin::Raise);
  if (last->as<ir::If>() == nullptr)
    return last->as<ir::Return>() == nullptr && last->as<ir::Break>() == nullptr &&
           last->as<ir::Continue>() == nullptr;
  const std::vector<const ir::Block*> branches = ir::blocks_of(*last);
  return std::any_of(branches.begin(), branches.end(),
                     [](const ir::Block* branch) { return falls_through(*branch); });
}

void lower_statement(Context& cx, const syntax::Stmt& stmt) {
  const std::size_t first = cx.block->size();
  const std::size_t symbols_before = cx.module.symbols.size();
  const bool lowered = cx.attempt([&] {
    const Override depth = cx.descend(stmt.span);
    dispatch(cx, stmt);
  });
  if (lowered) return attach_comments(cx, stmt, first, symbols_before);
  if (cx.declaring) return;
  const auto fail = [&](const syntax::Stmt& part) {
    for_each_bound_name(part, [&](const std::string& name) { mark_failed(cx, name); });
  };
  fail(stmt);
  for (const syntax::Block& nested : stmt.blocks) syntax::walk(nested, fail);
}

void lower_block(Context& cx, const syntax::Block& block, std::size_t first) {
  for (std::size_t i = first; i < block.size(); ++i) {
    lower_statement(cx, block[i]);
    // What follows a branch that surely returns may be written for other types.
    if ((block[i].is(StmtKind::If) || block[i].is(StmtKind::Match)) && !falls_through(*cx.block))
      return;
  }
}

}  // namespace pk2cpp::frontend
