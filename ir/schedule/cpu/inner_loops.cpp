#include "ir/schedule/cpu/inner_loops.hpp"

#include <algorithm>

#include "ir/schedule/fission.hpp"
#include "ir/schedule/jam.hpp"
#include "ir/schedule/updates.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int steps_ahead = 32;
constexpr Integer fewest_steps = 8;

/// A load may be a gather and each term goes through memory, which this much arithmetic repays.
constexpr int operations_per_transfer = 3;

bool may_branch(const Expr& part) {
  return !part.operands().empty() && part.as<Cast>() == nullptr && !part.is(BinaryOp::Add) &&
         !part.is(BinaryOp::Subtract) && !part.is(BinaryOp::Multiply);
}

bool gathers(const Stmt& loop, const Draft& draft) {
  return count_accesses(loop, loop.as<For>()->index, Stride::Gathered, draft) > 0;
}

/// Runs each part for some steps of the loop, before the next part.
Block in_chunks(const Stmt& stmt, std::vector<Block> parts, std::optional<std::size_t> in_lanes,
                const Draft& draft) {
  const For& loop = *stmt.as<For>();
  const Span span = stmt.span;
  Block block;
  Builder out(draft.module, &block);
  const Expr stop = loop.stop.operands().empty() ? loop.stop : out.temporary("stop", loop.stop);
  const SymbolId chunk = draft.new_index("chunk", span);
  const SymbolId steps = draft.new_index("steps", span);
  ListJam jam({loop.index, draft.variable(chunk), draft.variable(steps), steps_ahead},
              For::Advice::None, draft);
  Block body = jam.in_turn(std::move(parts));
  if (in_lanes && *in_lanes + 1 < body.size())
    body[*in_lanes].as<For>()->advice = For::Advice::Vectorize;
  body.insert(
      body.begin(),
      {Declare{steps, smaller(minus(stop, draft.variable(chunk)), integer(steps_ahead, span))},
       span});
  out.splice(std::move(jam.storage));
  out.emit(For{chunk, loop.start, stop, integer(steps_ahead, span), std::move(body)}, span);
  return block;
}

Block with_terms_in_lanes(const Stmt& loop, const Draft& draft) {
  auto [early, late] = *split_steps(loop, draft);
  draft.remark(loop.span,
               "computed this loop's terms in vector lanes, and then used them in order");
  if (!gathers(loop, draft)) return in_chunks(loop, {std::move(early), std::move(late)}, 0, draft);
  auto [loads, arithmetic] = set_loads_apart(std::move(early), draft);
  // A vector gather is slower than its loads one by one.
  loads.push_back({Evaluate{intrinsic(Builtin::KeepScalar, {}, loop.span)}, loop.span});
  return in_chunks(loop, {std::move(loads), std::move(arithmetic), std::move(late)}, 1, draft);
}

std::optional<Block> in_lanes(Stmt stmt, const Nest& nest, const Draft& draft) {
  const For& loop = *stmt.as<For>();
  if (loop.advice != For::Advice::None || integer_value(loop.step).value_or(0) == 0 ||
      !suits_lanes(loop.body, draft)) {
    return std::nullopt;
  }
  if (Assumptions(draft.module, Aliasing::Excluded).carried(stmt).is_parallel())
    return vector_loop(std::move(stmt), draft);
  if (draft.float_mode == FloatMode::Fast && vectorises_alone(stmt, nest, draft)) {
    if (auto sums = regroup_sums(stmt, draft)) {
      draft.remark(stmt.span, "regrouped this loop's sums, to add them in vector lanes");
      return Block{run_by(Schedule::Lanes, Level::Host, {loop.start, loop.stop}, {loop.index},
                          loop.body, stmt.span, std::move(*sums))};
    }
  }
  if (has_terms_for_lanes(stmt, draft)) return with_terms_in_lanes(stmt, draft);
  return std::nullopt;
}

/// Whether it makes a float of others, and has no vector instruction.
bool is_scalar_call(const Expr& expr, const Draft& draft) {
  const bool calls =
      expr.as<Math>() != nullptr || expr.as<Call>() != nullptr || expr.is(BinaryOp::Power);
  if (!calls || expr.effect() == Effect::Writes || !expr.type().is(TypeKind::Number) ||
      !is_float(expr.type().scalar()))
    return false;
  return Costs(draft.module, draft.float_mode).of_operation(expr).scalar.has_value();
}

/// Moves the calls that `expr` is sure to make to parts of their own, and their operands before.
Expr without_calls(const Expr& expr, std::vector<Block>& parts, const Draft& draft) {
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands())
    operands.push_back(is_lazy(expr) && !operands.empty() ? operand
                                                          : without_calls(operand, parts, draft));
  if (!is_scalar_call(expr, draft)) return expr.with_operands(std::move(operands));
  for (Expr& operand : operands) {
    if (!operand.operands().empty() && operand.type().is(TypeKind::Number))
      operand = Builder(draft.module, &parts.back()).temporary("operand", operand);
  }
  Expr result = Builder(draft.module, &parts.emplace_back())
                    .temporary("called", expr.with_operands(std::move(operands)));
  parts.emplace_back();
  return result;
}

}  // namespace

std::optional<Block> in_lanes_between_calls(const Stmt& loop, const Draft& draft) {
  constexpr int least_arithmetic_per_call = 8;
  const Block& body = loop.as<For>()->body;
  const Effects effects = effects_of(body, draft.module);
  if (effects.opaque || effects.jumps || !can_widen(body, false, draft.module)) return std::nullopt;
  std::vector<Block> parts(1);
  for (Stmt stmt : body) {
    const std::vector<Expr*> roots = expressions_of(stmt);
    for (Expr* root : std::span(roots).first(stmt.as<If>() != nullptr ? 1 : roots.size())) {
      if (root->effect() == Effect::Writes) return std::nullopt;
      *root = without_calls(*root, parts, draft);
    }
    parts.back().push_back(std::move(stmt));
  }
  Cost between;
  for (std::size_t at = 0; at < parts.size(); at += 2) between.add(draft.cost(parts[at]));
  if (between.scalar || between.arithmetic < least_arithmetic_per_call * (std::ssize(parts) / 2))
    return std::nullopt;
  std::erase_if(parts, [](const Block& part) { return part.empty(); });
  Block block = in_chunks(loop, std::move(parts), std::nullopt, draft);
  for (Stmt& part : block.back().as<For>()->body) {
    if (part.as<For>() != nullptr && !draft.cost({&part, 1}).scalar)
      part.as<For>()->advice = For::Advice::Vectorize;
  }
  draft.remark(loop.span, "used vector lanes between the calls of mathematical functions");
  return block;
}

bool vectorises_alone(const Stmt& loop, const Nest& nest, const Draft& draft) {
  if (loop.as<Parallel>() != nullptr) return true;
  if (loop.as<For>() == nullptr || gathers(loop, draft) ||
      count_accesses(loop, loop.as<For>()->index, Stride::Far, draft) > 0) {
    return false;
  }
  Stmt copy = loop;
  return (nest.accumulators.empty() && is_parallel(loop, nest, draft)) || regroup_sums(copy, draft);
}

bool has_terms_for_lanes(const Stmt& loop, const Draft& draft) {
  const auto* header = loop.as<For>();
  if (header == nullptr || integer_value(header->step) != 1 ||
      trip_count(*header).value_or(fewest_steps) < fewest_steps ||
      !suits_lanes(header->body, draft)) {
    return false;
  }
  const std::optional<Fission> parts = split_steps(loop, draft);
  if (!parts || parts->late.empty() || has_conditional_load(parts->early)) return false;
  const Cost cost = draft.cost(parts->early);
  const auto handed_over = std::ranges::count_if(parts->early, [&](const Stmt& stmt) {
    return uses_declarations(parts->late, {&stmt, 1});
  });
  return !cost.scalar && handed_over > 0 &&
         cost.arithmetic >= operations_per_transfer * (cost.loads + handed_over);
}

Block vector_loop(Stmt loop, const Draft& draft) {
  For& header = *loop.as<For>();
  header.advice = For::Advice::Vectorize;
  Block block;
  // GCC drops its pragma, with a warning, from a loop whose test has a branch.
  if (contains(header.stop, may_branch))
    header.stop =
        Builder(draft.module, &block).temporary("stop", int_type(), header.stop, loop.span);
  block.push_back(std::move(loop));
  return block;
}

void use_lanes(Block& block, const Nest& nest, Block& storage, const Draft& draft) {
  for (Stmt& stmt : std::exchange(block, {})) {
    const auto* loop = stmt.as<For>();
    if (auto changed =
            loop != nullptr && is_innermost(*loop) ? in_lanes(stmt, nest, draft) : std::nullopt) {
      for (Stmt& part : *changed) {
        const bool is_place = part.as<Declare>() != nullptr && !part.as<Declare>()->value;
        (is_place ? storage : block).push_back(std::move(part));
      }
      continue;
    }
    for (Block* nested : blocks_of(stmt)) use_lanes(*nested, nest, storage, draft);
    block.push_back(std::move(stmt));
  }
}

void find_targets_ahead(Block& block, const Draft& draft) {
  // A cheaper subscript is ready in time, and the second loop then only adds work.
  constexpr int fewest_operations = 24;
  rewrite_blocks(block, [&](Block& nested) {
    for (Stmt& stmt : std::exchange(nested, {})) {
      const auto* loop = stmt.as<For>();
      const bool is_long = loop != nullptr && integer_value(loop->step) == 1 &&
                           !trip_count(*loop) && loop->advice == For::Advice::None;
      std::optional<Fission> parts = is_long ? split_steps(stmt, draft) : std::nullopt;
      if (parts && !parts->late.empty() && gathers(stmt, draft) &&
          draft.cost(parts->early).operations >= fewest_operations) {
        append(nested, in_chunks(stmt, {std::move(parts->early), std::move(parts->late)},
                                 std::nullopt, draft));
      } else {
        nested.push_back(std::move(stmt));
      }
    }
  });
}

std::optional<Block> with_prefetches(const Stmt& loop, const Draft& draft) {
  std::optional<Fission> parts = split_steps(loop, draft);
  if (!parts || !gathers(loop, draft)) return std::nullopt;
  const std::size_t before = parts->early.size();
  const Effects late = effects_of(parts->late, draft.module);
  for (const Stmt& stmt : parts->late) {
    const Expr* update = update_in(stmt);
    const auto is_known = [&](const Expr& subscript) { return late.leaves_alone(subscript); };
    if (update != nullptr && std::ranges::all_of(subscripts_of((*update)[0]), is_known))
      parts->early.push_back(
          {Evaluate{intrinsic(Builtin::Prefetch, {}, stmt.span, {(*update)[0]})}, stmt.span});
  }
  if (parts->early.size() == before) return std::nullopt;
  return in_chunks(loop, {std::move(parts->early), std::move(parts->late)}, std::nullopt, draft);
}

}  // namespace pk2cpp::ir::schedule
