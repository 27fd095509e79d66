// Visiting and searching expressions and statements.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "ir/statement.hpp"

namespace pk2cpp::ir {

using SymbolSet = std::set<SymbolId>;

/// The expressions and blocks that are directly part of a statement.
std::vector<Expr*> expressions_of(Stmt& stmt);
std::vector<const Expr*> expressions_of(const Stmt& stmt);
std::vector<Block*> blocks_of(Stmt& stmt);
std::vector<const Block*> blocks_of(const Stmt& stmt);

/// Whether its first operand decides if the others are evaluated.
inline bool is_lazy(const Expr& expr) {
  return expr.as<Select>() != nullptr || expr.is(BinaryOp::And) || expr.is(BinaryOp::Or);
}

/// Visits `expr` and all its operands, parents first.
void walk(const Expr& expr, const std::function<void(const Expr&)>& visit);

/// Visits the statements and those of the blocks in them, parents first.
void walk(std::span<const Stmt> statements, const std::function<void(const Stmt&)>& visit);

/// Visits every expression and operand in the statements.
void walk_expressions(std::span<const Stmt> statements,
                      const std::function<void(const Expr&)>& visit);

/// Whether an expression or operand, at any depth, satisfies `test`.
bool contains(const Expr& expr, const std::function<bool(const Expr&)>& test);
bool contains(std::span<const Stmt> statements, const std::function<bool(const Expr&)>& test);

bool mentions(const Expr& expr, SymbolId symbol);
bool mentions(const Expr& expr, const SymbolSet& symbols);
bool mentions(std::span<const Stmt> statements, SymbolId symbol);
bool mentions(std::span<const Stmt> statements, const SymbolSet& symbols);

/// Whether a statement, at any depth, satisfies `test`.
bool has_statement(std::span<const Stmt> statements, const std::function<bool(const Stmt&)>& test);

/// Whether a Break leaves the loop that has this body.
bool breaks_out(const Block& body);

/// How many levels of loops the statements have.
int depth_of(std::span<const Stmt> statements);
inline bool is_innermost(const For& loop) { return depth_of(loop.body) == 0; }

/// How many nodes `walk` would visit.
int node_count(const Expr& expr);
int node_count(std::span<const Stmt> statements);

}  // namespace pk2cpp::ir
