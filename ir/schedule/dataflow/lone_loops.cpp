#include "ir/schedule/dataflow/lone_loops.hpp"

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/builder.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/updates.hpp"
#include "ir/transforms/folding.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer fewest_steps = 64;

Expr is_long(const Expr& steps) {
  return binary(BinaryOp::GreaterEqual, steps, integer(fewest_steps, steps.span()));
}

/// Whether it reads memory that the loop with these effects may write.
bool reads_changes(const Expr& expr, const Effects& effects, const Module& module) {
  return disturbs(effects, effects_of({Evaluate{expr}, expr.span()}, module), module);
}

Expr as(const Expr& number, const Type& type) {
  return same_storage(number.type(), type) ? number : cast(number, type);
}

Expr without_cast(const Expr& expr) {
  const bool keeps_bits = expr.as<Cast>() != nullptr && same_storage(expr.type(), expr[0].type());
  return keeps_bits ? without_cast(expr[0]) : expr;
}

/// Finds what the iterations of a loop could work out in any order.
class Terms {
 public:
  Terms(const Stmt& loop, const Draft& draft) : effects_(draft.effects(loop)), draft_(draft) {
    waiting_ = effects_.declared;
    waiting_.erase(loop.as<For>()->index);
    waiting_.insert(effects_.assigned.begin(), effects_.assigned.end());
    for (const Stmt& stmt : loop.as<For>()->body) {
      const auto* declare = stmt.as<Declare>();
      if (declare != nullptr && declare->value && !effects_.assigned.contains(declare->symbol) &&
          is_free(*declare->value)) {
        waiting_.erase(declare->symbol);
        definitions.push_back(stmt);
        if (is_costly(*declare->value) || mentions(*declare->value, costly_))
          costly_.insert(declare->symbol);
      } else if (stmt.as<If>() != nullptr) {
        search(stmt.as<If>()->branches[0].condition);
      } else {
        for (const Expr* expr : expressions_of(stmt)) search(*expr);
      }
    }
  }

  Block definitions;  // Of the variables that they name.
  std::vector<Expr> found;

 private:
  bool is_free(const Expr& expr) const {
    return expr.type().is(TypeKind::Number) && expr.effect() != Effect::Writes &&
           !mentions(expr, waiting_) && !reads_changes(expr, effects_, draft_.module);
  }

  bool is_costly(const Expr& expr) const {
    constexpr int fewest_operations = 4;
    const auto* variable = expr.as<Variable>();
    return variable != nullptr
               ? costly_.contains(variable->symbol)
               : Costs(draft_.module, draft_.float_mode).of(expr).operations >= fewest_operations;
  }

  void search(const Expr& expr) {
    if (!is_free(expr) || !is_costly(expr)) {
      const auto operands = std::span(expr.operands());
      for (const Expr& operand : is_lazy(expr) ? operands.first(1) : operands) search(operand);
    } else if (mentions(expr, effects_.declared) &&
               std::ranges::none_of(found, [&](const Expr& known) { return same(known, expr); })) {
      found.push_back(expr);
    }
  }

  const Effects effects_;
  const Draft& draft_;
  SymbolSet waiting_;  // The variables that may depend on earlier iterations.
  SymbolSet costly_;
};

}  // namespace

std::optional<Alternative> as_scan(const Stmt& stmt, const Assumptions& assumed,
                                   const Draft& draft) {
  if (!is_regular(stmt, draft) || stmt.as<For>()->body.size() != 1) return std::nullopt;
  const Span span = stmt.span;
  For loop = *stmt.as<For>();
  make_updates_plain(loop.body);
  const auto* store = loop.body[0].as<Assign>();
  if (store == nullptr || !is_view_element(store->target) ||
      !store->target.type().is(Scalar::Int64))
    return std::nullopt;
  const Expr sum = without_cast(store->value);
  if (!sum.is(BinaryOp::Add)) return std::nullopt;

  const Expr& target = store->target;
  const Expr index = draft.variable(loop.index);
  const Expr previous = substituted(target, {{loop.index, plus(index, -1)}});
  const auto is_previous = [&](const Expr& side) {
    const Expr load = without_cast(side);
    const auto agree = [&](const Expr& a, const Expr& b) {
      return assumed.proves(binary(BinaryOp::Equal, a, b));
    };
    return is_view_element(load) && same(load[0], target[0]) &&
           std::ranges::equal(subscripts_of(load), subscripts_of(previous), agree);
  };
  if (!is_previous(sum[0]) && !is_previous(sum[1])) return std::nullopt;
  const Expr term = is_previous(sum[0]) ? sum[1] : sum[0];
  const Stmt rest = loop_over(loop.index, loop.start, loop.stop,
                              {{Assign{target, as(term, target.type())}, span}}, span);
  const auto advances = [&](const Expr& subscript) { return steps_with(subscript, loop.index); };
  if (std::ranges::none_of(subscripts_of(target), advances) || !assumed.carried(rest).is_parallel())
    return std::nullopt;

  Block block;
  const Expr total = Builder(draft.module, &block).temporary("total", zero(term.type(), span));
  const SymbolId partial = draft.module.add_temporary("sum", term.type(), span);
  const SymbolId is_final = draft.module.add_temporary("is_final", bool_type(), span);
  const Expr first = as(substituted(previous, {{loop.index, loop.start}}), term.type());
  const Expr value = as(binary(BinaryOp::Add, first, draft.variable(partial)), target.type());
  Stmt scan = run_by(
      Schedule::OnePass, Level::Launch,
      {intrinsic(Builtin::RangeIn, RangePolicyType{}, span, {draft.space, loop.start, loop.stop})},
      {loop.index},
      {fold(AtomicOp::Add, draft.variable(partial), term, span),
       only_if(draft.variable(is_final), {{Assign{target, value}, span}}, span)},
      span, {{partial, Reducer::Sum, total.as<Variable>()->symbol}}, draft.label({&stmt, 1}));
  scan.as<Parallel>()->pattern = Pattern::Scan;
  scan.as<Parallel>()->is_final = is_final;
  block.push_back(std::move(scan));
  draft.remark(span, "ran this running total as a parallel scan, if it is long");
  return Alternative{is_long(minus(loop.stop, loop.start)), cloned(std::move(block), draft.module)};
}

std::optional<Alternative> as_parallel_stores(const Stmt& stmt, const Assumptions& assumed,
                                              const Draft& draft) {
  // The search needs an integer for each element of the target.
  constexpr Integer most_elements_for_each_store = 4096;
  constexpr Integer affordable_elements = 1 << 26;
  const Span span = stmt.span;
  const std::vector<const Stmt*> band = band_of(stmt, draft);
  if (band.empty()) return std::nullopt;
  const Effects effects = draft.effects(stmt);
  Nest nest{{}, band.back()->as<For>()->body, {}, {}, span};
  Expr position = integer(0, span);
  for (const Stmt* level : band) {
    const For& loop = *level->as<For>();
    if (!effects.leaves_alone(loop.start) || !effects.leaves_alone(loop.stop)) return std::nullopt;
    nest.ranges.push_back({loop.index, loop.start, loop.stop, loop.step});
    position = plus(times(position, minus(loop.stop, loop.start)), draft.variable(loop.index));
  }
  std::vector<Assign> stores;
  walk(nest.body, [&](const Stmt& inner) {
    if (const auto* assign = inner.as<Assign>()) stores.push_back(*assign);
  });
  const auto is_store = [](const Access& access) { return access.kind == Access::Kind::Write; };
  const auto is_overwrite = [&](const Conflict& conflict) {
    return is_store(conflict.first) && is_store(conflict.second);
  };
  const auto has_other_effect = [](const Expr& part) { return part.effect() == Effect::Writes; };
  if (stores.size() != 1 || depth_of(nest.body) > 0 || !is_view_element(stores[0].target) ||
      contains(nest.body, has_other_effect) || !AccessPath(stores[0].target).direct_view() ||
      has_statement(nest.body, declares_array) ||
      !std::ranges::all_of(assumed.conflicts(effects, effects), is_overwrite))
    return std::nullopt;

  const Expr& view = stores[0].target[0];
  std::vector<Expr> extents;
  for (int axis = 0; axis < view.type().rank(); ++axis) extents.push_back(extent_of(view, axis));
  Block block;
  const auto subscripts = subscripts_of(stores[0].target);
  const Expr last = element(new_array("last_store", Scalar::Int64, extents, block, draft),
                            {subscripts.begin(), subscripts.end()});
  const Stmt store{stores[0], span};
  for (const Stmt& step :
       {Stmt{Assign{last, as(position, last.type())}, span},
        {Evaluate{atomic(AtomicOp::Max, last, {as(position, last.type())})}, span},
        only_if(binary(BinaryOp::Equal, as(last, int_type()), position), {store}, span)}) {
    Nest pass = nest;
    rewrite_statements(pass.body, [&](Stmt& inner) {
      if (inner.as<Assign>() != nullptr) inner = step;
    });
    drop_unused(pass.body);
    Block loops = {cloned(pass.as_loops(), draft.module)};
    rewrite_statements(loops, [](Stmt& inner) {
      if (auto* loop = inner.as<For>()) loop->independent = true;
    });
    if (assumed.carried(loops[0]).is_sequential()) return std::nullopt;
    append(block, std::move(loops));
  }
  draft.remark(span,
               "ran these stores in parallel, if they are many, after finding the last one "
               "to each element");
  const Expr size = intrinsic(Builtin::Size, int_type(), span, {view});
  const Expr most = smaller(times(integer(most_elements_for_each_store, span), nest.size()),
                            larger(nest.size(), integer(affordable_elements, span)));
  return Alternative{
      binary(BinaryOp::And, is_long(nest.size()), binary(BinaryOp::LessEqual, size, most)),
      std::move(block)};
}

std::optional<Alternative> with_terms_ahead(const Stmt& given, const Draft& draft) {
  constexpr int fewest_operations = 12;
  constexpr std::size_t most_terms = 4;
  constexpr Integer longest_chunk = 1 << 20;
  if (!is_regular(given, draft) || !is_innermost(*given.as<For>()) ||
      has_statement({&given, 1}, declares_array))
    return std::nullopt;
  const Stmt stmt = cloned(given, draft.module);
  const Span span = stmt.span;
  const For& loop = *stmt.as<For>();
  const Terms terms(stmt, draft);
  const Expr length = minus(loop.stop, loop.start);
  const Expr chunk = integer(longest_chunk, span);
  const SymbolId first = draft.new_index("first", span);
  const Expr place = minus(draft.variable(loop.index), draft.variable(first));

  Block block;
  Block ahead = terms.definitions;
  Block in_order = loop.body;
  std::vector<Expr> arrays;
  for (const Expr& term : terms.found) {
    arrays.push_back(
        new_array("terms", term.type().scalar(), {smaller(length, chunk)}, block, draft));
    const Expr slot = element(arrays.back(), {place});
    ahead.push_back({Assign{slot, as(term, slot.type())}, span});
  }
  rewrite_expressions(
      in_order,
      [&](const Expr& part) -> std::optional<Expr> {
        const auto found =
            std::ranges::find_if(terms.found, [&](const Expr& term) { return same(term, part); });
        if (found == terms.found.end()) return std::nullopt;
        const Expr& array = arrays[static_cast<std::size_t>(found - terms.found.begin())];
        return as(intrinsic(Builtin::ReadOnly, array.type().element(), span, {array, place}),
                  part.type());
      },
      Direction::TopDown);
  drop_unused(ahead);
  drop_unused(in_order);
  if (arrays.size() > most_terms ||
      draft.cost(loop.body).operations - draft.cost(in_order).operations < fewest_operations)
    return std::nullopt;

  const Expr last = smaller(plus(draft.variable(first), chunk), loop.stop);
  const auto over_chunk = [&](Block body) {
    return cloned(loop_over(loop.index, draft.variable(first), last, std::move(body), span),
                  draft.module);
  };
  block.push_back(
      {For{first, loop.start, loop.stop, chunk, {over_chunk(ahead), over_chunk(in_order)}}, span});
  draft.remark(span, "worked out this loop's costly terms in parallel first, if it is long");
  return Alternative{is_long(length), std::move(block)};
}

}  // namespace pk2cpp::ir::schedule
