#include "ir/schedule/loops.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {

std::string Draft::quoted(const SymbolSet& ids) const {
  std::string names;
  for (const SymbolId id : ids) names += (names.empty() ? "" : ", ") + quoted(id);
  return names;
}

std::string Draft::label(std::span<const Stmt> statements) const {
  SymbolSet written;
  for (const Access& access : effects_of(statements, module).accesses) {
    if (access.kind != Access::Kind::Read) written.insert(access.container);
  }
  std::string names;
  for (const SymbolId id : written) names += (names.empty() ? ": " : ", ") + module[id].name;
  return name + names;
}

std::optional<Expr> extreme(const Expr& expr, const std::vector<const For*>& loops, bool largest) {
  const auto varies = [&](const For* loop) { return mentions(expr, loop->index); };
  const auto found = std::find_if(loops.begin(), loops.end(), varies);
  if (found == loops.end()) return expr;
  if (expr.as<Variable>() != nullptr) {
    const For& loop = **found;
    if (integer_value(loop.step) != 1) return std::nullopt;
    return extreme(largest ? plus(loop.stop, -1) : loop.start, loops, largest);
  }
  const bool scales = expr.is(BinaryOp::Multiply) && (integer_value(expr[0]).value_or(0) > 0 ||
                                                      integer_value(expr[1]).value_or(0) > 0);
  const bool subtracts = expr.is(BinaryOp::Subtract);
  if (!scales && !subtracts && !expr.is(BinaryOp::Add)) return std::nullopt;
  const auto a = extreme(expr[0], loops, largest);
  const auto b = extreme(expr[1], loops, largest != subtracts);
  if (!a || !b) return std::nullopt;
  return scales ? times(*a, *b) : subtracts ? minus(*a, *b) : plus(*a, *b);
}

Stmt run_by(Schedule schedule, Level level, std::vector<Expr> domain, std::vector<SymbolId> indices,
            Block body, Span span, std::vector<Accumulator> accumulators, std::string label) {
  Parallel parallel{};
  parallel.pattern = accumulators.empty() ? Pattern::For : Pattern::Reduce;
  parallel.level = level;
  parallel.domain = std::move(domain);
  parallel.indices = std::move(indices);
  parallel.accumulators = std::move(accumulators);
  parallel.body = std::move(body);
  parallel.schedule = schedule;
  parallel.label = std::move(label);
  return {std::move(parallel), span};
}

Expr are_disjoint(std::vector<Expr> written, std::vector<Expr> read, Span span) {
  return intrinsic(Builtin::Disjoint, bool_type(), span,
                   {intrinsic(Builtin::Footprints, {}, span, std::move(written)),
                    intrinsic(Builtin::Footprints, {}, span, std::move(read))});
}

Expr extent_of(const Expr& view, int axis) {
  return intrinsic(Builtin::Extent, int_type(), view.span(), {view, integer(axis, view.span())});
}

Expr tuple_of(const std::vector<Expr>& indices, Span span) {
  return aggregate(TupleType{std::vector<Type>(indices.size(), int_type())}, indices, span);
}

Expr quotient(const Expr& dividend, const Expr& divisor) {
  return integer_value(divisor) == 1 ? dividend : binary(BinaryOp::FloorDivide, dividend, divisor);
}

Expr length_of(const Expr& start, const Expr& stop) {
  const Expr distance = minus(stop, start);
  const bool has_no_sign = distance.is(Builtin::Extent) || integer_value(distance) >= 0;
  return has_no_sign ? distance : larger(distance, integer(0, stop.span()));
}

std::vector<const Stmt*> innermost_loops(std::span<const Stmt> statements) {
  std::vector<const Stmt*> loops;
  walk(statements, [&](const Stmt& stmt) {
    if (stmt.as<If>() == nullptr && depth_of({&stmt, 1}) == 1) loops.push_back(&stmt);
  });
  return loops;
}

void walk_eager(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  if (is_lazy(expr)) return walk_eager(expr[0], visit);
  for (const Expr& operand : expr.operands()) walk_eager(operand, visit);
}

bool uses_declarations(std::span<const Stmt> later, std::span<const Stmt> earlier) {
  return std::any_of(earlier.begin(), earlier.end(), [&](const Stmt& stmt) {
    return stmt.as<Declare>() != nullptr && mentions(later, stmt.as<Declare>()->symbol);
  });
}

void for_each_block(Stmt& stmt, const Assumptions& assumed,
                    const std::function<void(Block&, const Assumptions&)>& visit) {
  if (auto* loop = stmt.as<For>()) return visit(loop->body, assumed.inside(*loop));
  if (auto* choice = stmt.as<If>()) {
    Assumptions rest = assumed;
    for (If::Branch& branch : choice->branches) {
      visit(branch.body, rest.given({branch.condition}));
      rest = rest.given({branch.condition, false});
    }
    return visit(choice->otherwise, rest);
  }
  for (Block* block : blocks_of(stmt)) visit(*block, assumed);
}

bool is_regular(const Stmt& stmt, const Draft& draft) {
  const auto* loop = stmt.as<For>();
  if (loop == nullptr || integer_value(loop->step) != 1) return false;
  const Effects effects = effects_of(loop->body, draft.module);
  return !effects.opaque && !effects.jumps && effects.leaves_alone(loop->start) &&
         effects.leaves_alone(loop->stop);
}

const Stmt* only_child(const Stmt& loop) {
  const Block& body = loop.as<For>()->body;
  return body.size() == 1 && body[0].as<For>() != nullptr ? body.data() : nullptr;
}

std::vector<const Stmt*> band_of(const Stmt& loop, const Draft& draft) {
  std::vector<const Stmt*> band;
  for (const Stmt* next = &loop; next != nullptr && is_regular(*next, draft);) {
    band.push_back(next);
    next = only_child(*next);
  }
  return band;
}

void count_by_one(For& loop, const Draft& draft) {
  if (integer_value(loop.step) == 1) return;
  const Span span = loop.step.span();
  const SymbolId count =
      draft.module.add_temporary(draft.module[loop.index].name + "_count", int_type(), span);
  const Expr index = plus(loop.start, times(draft.variable(count), loop.step));
  loop.body.insert(loop.body.begin(), {Declare{loop.index, index}, span});
  loop.index = count;
  loop.stop = intrinsic(Builtin::RangeLength, int_type(), span, {loop.start, loop.stop, loop.step});
  loop.start = integer(0, span);
  loop.step = integer(1, span);
}

int count_accesses(const Stmt& loop, SymbolId index, Stride stride, const Draft& draft) {
  const Strides strides = draft.strides(index, {&loop, 1});
  return static_cast<int>(
      std::ranges::count_if(draft.effects(loop).accesses,
                            [&](const Access& access) { return strides.of(access) == stride; }));
}

}  // namespace pk2cpp::ir::schedule
