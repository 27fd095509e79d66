// The statements of a program: maps, tasklets, locals, and stores into arrays. The others are
// those of any array function.
#include <algorithm>
#include <span>

#include "frontend/dialects/dace/dataflow.hpp"
#include "frontend/dialects/dace/programs.hpp"
#include "frontend/lower/arrays.hpp"
#include "frontend/lower/assignments.hpp"
#include "frontend/lower/bindings.hpp"
#include "frontend/lower/conversions.hpp"
#include "frontend/lower/expressions.hpp"
#include "frontend/lower/library.hpp"
#include "frontend/lower/loops.hpp"
#include "frontend/lower/operators.hpp"
#include "frontend/lower/sequences.hpp"
#include "frontend/lower/statements.hpp"
#include "frontend/lower/whole/stores.hpp"

namespace pk2cpp::frontend::dace {
namespace {

using syntax::ExprKind;
using syntax::StmtKind;

struct Dimension {
  std::string index;
  Span span;
  const syntax::Expr* range;
};

std::span<const syntax::Expr> items(const syntax::Expr& expr) {
  return expr.is(ExprKind::Tuple) ? std::span(expr.parts) : std::span(&expr, 1);
}

/// The function from outside the program that `expr` calls, or None.
Value callee_of(Context& cx, const syntax::Expr& expr) {
  return expr.is(ExprKind::Call) ? outside_value(cx, expr.parts[0]) : none(expr.span);
}

bool allocates(const Value& callee) {
  return callee.is("dace.define_local") || callee.is("dace.define_local_scalar") ||
         callee.is("dace.ndarray");
}

bool is_map_loop(Context& cx, const syntax::Stmt& stmt) {
  return stmt.is(StmtKind::For) && stmt.exprs[1].is(ExprKind::Subscript) &&
         outside_value(cx, stmt.exprs[1].parts[0]).is("dace.map");
}

/// Whether it surely gives a number, or a slice between such that rises.
bool is_plain_index(Context& cx, const syntax::Expr& index) {
  if (index.is(ExprKind::Slice) && index.parts[2].is(ExprKind::Unary)) return false;
  bool is_plain = false;
  const Override quiet(cx.diagnostics, Diagnostics{});
  const Override counts(cx.round.specialisation_counts, cx.round.specialisation_counts);
  cx.attempt([&] {
    cx.collect_region(
        [&] { is_plain = index.is(ExprKind::Slice) || lower(cx, index).is(TypeKind::Number); });
  });
  return is_plain;
}

// ---- Maps and tasklets ----

void lower_map(Dataflow& flow, std::span<const Dimension> dimensions,
               const std::function<void()>& body) {
  if (dimensions.empty()) return body();
  Context& cx = flow.cx;
  const Dimension& dimension = dimensions[0];
  const syntax::Expr& range = *dimension.range;
  if (!range.is(ExprKind::Slice) || !range.parts[1].present())
    flow.refuse(range.span, "the range of '{}' must be written as 'start:stop'", dimension.index);
  const auto bound = [&](std::size_t part, Integer omitted) {
    return range.parts[part].present() ? number_of(cx, lower(cx, range.parts[part]))
                                       : ir::integer(omitted, range.span);
  };
  const Value points =
      call_library(cx, Named{"range"}, {dimension.span, {bound(0, 0), bound(1, 0), bound(2, 1)}});
  const Override in_map(flow.in_map, true);
  const Override shared(flow.arrays.update,
                        [&](const Expr& element, Operator op, const Expr& value, Span span) {
                          update(flow, element, op, value, span);
                        });
  iterate(cx, points, [&](const Value& counter) {
    const SymbolId index = counter.as<Expr>()->as<ir::Variable>()->symbol;
    cx.module[index] = {dimension.index, ir::int_type(), dimension.span};
    Locals locals;
    locals.parameters.insert(dimension.index);
    const Override inside(cx.scope, &open_inner_scope(cx, &range, locals, dimension.span));
    const Override loops(flow.outer_loops, cx.frame->loops.size());
    bind_symbol(cx, dimension.index, index, dimension.span);
    lower_map(flow, dimensions.subspan(1), body);
  });
  cx.block->back().as<ir::For>()->independent = true;
}

void lower_scope(Dataflow& flow, const syntax::Block& body, Span span) {
  Context& cx = flow.cx;
  const Override inside(cx.scope, &open_inner_scope(cx, &body, survey_scope(flow, body), span));
  ir::Block block = cx.collect([&] { lower_block(cx, body); });
  close_scope(flow, *cx.scope, block);
  cx.splice(std::move(block));
}

/// Gives each of `dimensions` its range from `_[a:b, c:d]`.
void take_ranges(Dataflow& flow, std::span<Dimension> dimensions, const syntax::Expr& ranges,
                 Span span) {
  if (!ranges.is(ExprKind::Subscript))
    flow.refuse(span, "a map's index needs a range, as in 'i: _[0:N]'");
  const std::span<const syntax::Expr> given = items(ranges.parts[1]);
  if (given.size() != dimensions.size())
    flow.refuse(ranges.span, "this has {} ranges for {} indices", given.size(), dimensions.size());
  for (std::size_t i = 0; i < given.size(); ++i) dimensions[i].range = &given[i];
}

void lower_map_loop(Dataflow& flow, const syntax::Stmt& loop) {
  if (loop.blocks.size() > 1) flow.refuse(loop.span, "a map cannot have an 'else'");
  std::vector<Dimension> dimensions;
  for (const syntax::Expr& index : items(loop.exprs[0])) {
    if (!index.is(ExprKind::Name)) flow.refuse(index.span, "a map's index must be a name");
    dimensions.push_back({index.text, index.span, nullptr});
  }
  take_ranges(flow, dimensions, loop.exprs[1], loop.span);
  lower_map(flow, dimensions, [&] { lower_scope(flow, loop.blocks[0], loop.span); });
}

/// Whether `expr` is `dace.tasklet`, perhaps called with no arguments.
bool names_tasklet(Context& cx, const syntax::Expr& expr) {
  const bool called = expr.is(ExprKind::Call) && expr.parts.size() == 1;
  return outside_value(cx, called ? expr.parts[0] : expr).is("dace.tasklet");
}

/// A `def` runs where it is written, and its name is only a label.
void lower_definition(Dataflow& flow, const syntax::Function& definition) {
  Context& cx = flow.cx;
  const Span span = definition.span;
  const std::vector<syntax::Expr>& decorators = definition.decorators;
  if (decorators.size() > 1) flow.refuse(decorators[1].span, "this has a second decorator");
  emit_comments(cx, {" " + definition.name}, span);
  if (decorators.empty() || names_tasklet(cx, decorators[0])) {
    if (!definition.parameters.empty())
      flow.refuse(definition.parameters[0].span,
                  "a 'def' in a program is a tasklet, which takes no parameters");
    return lower_tasklet(flow, definition.body, span);
  }
  const syntax::Expr& decorator = decorators[0];
  const bool called = decorator.is(ExprKind::Call);
  const Value role = outside_value(cx, called ? decorator.parts[0] : decorator);
  if (role.is("dace.program"))
    flow.refuse(span, "a program cannot be defined in another; define '{}' in the module",
                definition.name);
  if ((!role.is("dace.map") && !role.is("dace.mapscope")) || decorator.parts.size() > 2)
    cx.refuse(Diag::Unsupported, decorator.span, "this decorator is not supported in a program");
  if (definition.parameters.empty()) flow.refuse(span, "a map needs at least one index");

  std::vector<Dimension> dimensions;
  const bool ranges_first = called && decorator.parts.size() == 2;
  for (const syntax::Parameter& index : definition.parameters) {
    Dimension& dimension = dimensions.emplace_back(Dimension{index.name, index.span, nullptr});
    if (!ranges_first) take_ranges(flow, {&dimension, 1}, index.annotation, index.span);
  }
  if (ranges_first) take_ranges(flow, dimensions, decorator.parts[1], decorator.span);
  lower_map(flow, dimensions, [&] {
    (role.is("dace.map") ? lower_tasklet : lower_scope)(flow, definition.body, span);
  });
}

// ---- Locals and stores ----

ArrayValue define_local(Dataflow& flow, const Value& callee, const syntax::Expr& call,
                        const std::string& name) {
  Context& cx = flow.cx;
  Invocation invocation{cx, *callee.as<Named>(), {call.span}};
  for (const syntax::Expr& argument : std::span(call.parts).subspan(1)) {
    if (argument.is(ExprKind::Keyword)) {
      invocation.arguments.keywords.emplace_back(argument.text, lower(cx, argument));
    } else {
      invocation.arguments.positional.push_back(lower(cx, argument));
    }
  }
  // Where a local lives is the optimiser's choice.
  invocation.take("storage");
  const Values given = callee.is("dace.define_local_scalar")
                           ? invocation.bind({"dtype"}, 1)
                           : invocation.bind({"shape", "dtype"}, 2);
  const std::optional<Scalar> scalar = scalar_of(cx, given.back());
  if (!scalar) flow.refuse(given.back().span, "{} is not an element type", describe(given.back()));
  std::vector<Expr> shape;
  if (given.size() == 2) {
    for (const Value& extent : items_of(cx, given[0]).value_or(Values{given[0]}))
      shape.push_back(integer_of(cx, extent, "an extent"));
  }
  return allocate(flow, name, *scalar, shape, call.span);
}

void assign_reduction(Dataflow& flow, const syntax::Expr& target, const syntax::Expr& call) {
  Context& cx = flow.cx;
  const bool named = target.is(ExprKind::Name) && !find_container(cx, target.text);
  const std::optional<ArrayValue> result = reduce(flow, call, named ? target.text : "reduced");
  if (!result) flow.refuse(call.span, "'reduce' gives no value when it has an output array");
  if (named) return static_cast<void>(bind_container(flow, *result, target.span));
  const std::optional<ArrayValue> found = container_of(flow, target);
  if (!found) flow.refuse(target.span, "a reduction is assigned to a name or to part of an array");
  if (result->rank() == 0) return fill(cx, *found, result->element(cx, {}, call.span), target.span);
  const ArrayValue destination = found->with_rank(cx, result->rank());
  require_shape(flow, destination, result->shape(), "the reduction gives", target.span);
  for_each_index(cx, result->shape(), target.span, [&](const std::vector<Expr>& indices) {
    const Expr element = destination.element(cx, indices, target.span);
    cx.emit(
        ir::Assign{element, convert(cx, result->element(cx, indices, call.span), element.type())},
        target.span);
  });
}

bool lower_store(Dataflow& flow, const syntax::Stmt& stmt) {
  Context& cx = flow.cx;
  const syntax::Expr& target = stmt.exprs[0];
  const syntax::Expr& value = stmt.exprs[1];
  const bool plain = stmt.is(StmtKind::Assign);
  const Value callee = plain ? callee_of(cx, value) : none(stmt.span);
  if (allocates(callee) && target.is(ExprKind::Name)) {
    bind_container(flow, define_local(flow, callee, value, target.text), target.span);
    return true;
  }
  if (callee.is("dace.reduce")) return assign_reduction(flow, target, value), true;
  if (!is_window(cx, target)) return false;
  if (plain && target.is(ExprKind::Name) && find_container(cx, target.text)->rank() > 0)
    return false;
  const Value given = lower(cx, value);
  const std::optional<ArrayValue> part = container_of(flow, target);
  if (!given.is(TypeKind::Number) || (part->rank() > 0 && !plain)) {
    whole::store(cx, whole::from_container(cx, *part, target.span), given,
                 plain ? std::nullopt : stmt.op, stmt.span);
    return true;
  }
  const Expr& number = *given.as<Expr>();
  if (plain) return fill(cx, *part, number, stmt.span), true;
  const Expr element = part->element(cx, {}, target.span);
  if (flow.in_map) return update(flow, element, *stmt.op, number, stmt.span), true;
  fill(cx, *part,
       arithmetic(cx, arithmetic_of(cx, *stmt.op, stmt.span), element, number, stmt.span),
       stmt.span);
  return true;
}

bool lower_call_statement(Dataflow& flow, const syntax::Expr& call) {
  const Value callee = callee_of(flow.cx, call);
  if (!callee.is("dace.reduce")) return false;
  if (reduce(flow, call, "reduced"))
    flow.refuse(call.span, "the result of this reduction is not used; give it an output array");
  return true;
}

void check_jump(Dataflow& flow, const syntax::Stmt& stmt) {
  const bool leaves_loop = stmt.is(StmtKind::Break) || stmt.is(StmtKind::Continue);
  if (leaves_loop && flow.cx.frame->loops.size() <= flow.outer_loops)
    flow.refuse(stmt.span, "control cannot jump out of a {}", flow.in_tasklet ? "tasklet" : "map");
  if (stmt.is(StmtKind::Global) || stmt.is(StmtKind::Nonlocal))
    flow.refuse(stmt.span, "a program shares values through arrays, and not through variables");
  if (stmt.is(StmtKind::Return) && flow.outer_loops > flow.loops_at_call)
    flow.refuse(stmt.span, "control cannot jump out of a map");
  if (stmt.is(StmtKind::Return) && flow.in_tasklet)
    flow.refuse(stmt.span, "control cannot jump out of a tasklet");
}

void survey_into(Dataflow& flow, const syntax::Block& body, Locals& locals) {
  Context& cx = flow.cx;
  for (const syntax::Stmt& stmt : body) {
    const bool is_map = stmt.is(StmtKind::For) && stmt.exprs[1].is(ExprKind::Subscript);
    if (stmt.is(StmtKind::Def) || stmt.is(StmtKind::With) || is_map) continue;
    for_each_bound_name(stmt, [&](const std::string& name) {
      const Binding* outer =
          stmt.is(StmtKind::For) || locals.contains(name) ? nullptr : program_binding(cx, name);
      if (outer != nullptr && stmt.is(StmtKind::Assign) &&
          allocates(callee_of(cx, stmt.exprs.back())))
        outer = nullptr;
      // The scheduler runs a map that updates an outer variable in order, and says so.
      if (outer != nullptr &&
          (find_container(cx, name) || (stmt.is(StmtKind::AugAssign) && outer->cell != nullptr)))
        return;
      if (outer != nullptr && !outer->failed) {
        cx.report(Diag::SharedWrite, stmt.span,
                  fmt::format("a map cannot assign to '{}', which is from outside its body; use "
                              "another name, or dace.define_local_scalar",
                              name))
            .note(outer->span, fmt::format("'{}' is bound here", name));
        throw Refusal{};
      }
      ++locals.bindings[name];
    });
    for (const syntax::Block& nested : stmt.blocks) survey_into(flow, nested, locals);
  }
}

}  // namespace

bool lower_dataflow(Dataflow& flow, const syntax::Stmt& stmt) {
  Context& cx = flow.cx;
  check_jump(flow, stmt);
  if (is_memlet(stmt))
    flow.refuse(stmt.span, "a memlet must stand directly in a tasklet, or in a '@dace.map'");
  const bool is_tasklet = stmt.is(StmtKind::With) && stmt.exprs.size() == 1 &&
                          names_tasklet(cx, stmt.exprs[0].parts[0]);
  if (flow.in_tasklet) {
    if (is_tasklet || stmt.is(StmtKind::Def) || is_map_loop(cx, stmt))
      flow.refuse(stmt.span, "a tasklet holds only scalar code; nest scopes in a '@dace.mapscope'");
    return false;
  }
  if (is_tasklet) return lower_tasklet(flow, stmt.blocks[0], stmt.span), true;
  if (stmt.is(StmtKind::Def)) return lower_definition(flow, *stmt.function), true;
  if (is_map_loop(cx, stmt)) return lower_map_loop(flow, stmt), true;
  if (stmt.is(StmtKind::Expression) && lower_call_statement(flow, stmt.exprs[0])) return true;
  const bool stores = stmt.is(StmtKind::Assign) || stmt.is(StmtKind::AugAssign);
  if (stores && stmt.exprs.size() == 2 && lower_store(flow, stmt)) return true;

  for_each_bound_name(stmt, [&](const std::string& name) {
    const std::optional<ArrayValue> container = find_container(cx, name);
    if (container && (container->rank() == 0 || !cx.scope->locals->contains(name)))
      flow.refuse(stmt.span, "'{}' names an array or a local, and cannot be rebound here", name);
  });
  return false;
}

bool is_window(Context& cx, const syntax::Expr& expr) {
  if (!expr.is(ExprKind::Subscript))
    return expr.is(ExprKind::Name) && find_container(cx, expr.text);
  return is_window(cx, expr.parts[0]) &&
         std::ranges::all_of(items(expr.parts[1]),
                             [&](const syntax::Expr& index) { return is_plain_index(cx, index); });
}

Locals survey_scope(Dataflow& flow, const syntax::Block& body) {
  Locals locals;
  survey_into(flow, body, locals);
  return locals;
}

Scope& open_inner_scope(Context& cx, const void* owner, Locals locals, Span span) {
  return cx.add_scope(fmt::format("{}<{}", cx.scope->id, span.begin),
                      cx.knowledge.locals[owner] = std::move(locals), cx.scope);
}

}  // namespace pk2cpp::frontend::dace
