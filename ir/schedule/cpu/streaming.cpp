#include "ir/schedule/cpu/streaming.hpp"

#include <algorithm>

#include "ir/schedule/jam.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr int line_bytes = 64;
constexpr std::size_t most_outputs = 32;

/// With more arithmetic than this for each access, the memory is not what a loop waits for.
constexpr int most_operations_per_access = 16;

int bytes_of(const Expr& element) { return std::max(bit_width(element.type().scalar()) / 8, 1); }

bool always_assigns(const Block& block, const Expr& element) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>()) return same(assign->target, element);
    return stmt.as<If>() != nullptr &&
           std::ranges::all_of(blocks_of(stmt), [&](const Block* branch) {
             return always_assigns(*branch, element);
           });
  });
}

}  // namespace

Outputs::Outputs(const Nest& nest, const Draft& draft) : nest_(nest), draft_(draft) {
  const Cost cost = draft.cost(nest.body);
  if (!draft.knows_layouts || !nest.independent || !nest.accumulators.empty() ||
      !suits_lanes(nest.body, draft) || cost.scalar ||
      cost.operations > most_operations_per_access * cost.loads) {
    return;
  }
  const SymbolId index = nest.ranges.back().index;
  const Effects effects = effects_of(nest.body, draft.module);
  const Strides strides = draft.strides(index, nest.body);
  for (const SymbolId view : own_views(nest, draft)) {
    std::vector<Expr> found;
    const auto can_stream = [&](const Access& access) {
      if (access.container != view) return true;
      const Expr target = element(draft.variable(view), access.subscripts, access.span);
      const auto is_steady = [&](const Expr& subscript) {
        return effects.leaves_alone(subscript) &&
               (!mentions(subscript, index) || steps_with(subscript, index));
      };
      // Two that might be one element would lose their order.
      const auto is_other = [&](const Expr& known) {
        return !std::ranges::equal(subscripts_of(known), access.subscripts,
                                   [](const Expr& a, const Expr& b) {
                                     return !integer_value(a) || !integer_value(b) || same(a, b);
                                   });
      };
      if (std::ranges::any_of(found, [&](const Expr& known) { return same(known, target); }))
        return access.kind == Access::Kind::Write;
      const bool is_new = std::ranges::all_of(found, is_other);
      found.push_back(target);
      return is_new && access.kind == Access::Kind::Write && strides.of(access) == Stride::Unit &&
             target.type().is(TypeKind::Number) &&
             std::ranges::all_of(access.subscripts, is_steady) && always_assigns(nest.body, target);
    };
    const auto is_spelled_otherwise = [&](const Expr& part) {
      return is_view_element(part, view) &&
             std::ranges::none_of(found, [&](const Expr& known) { return same(known, part); });
    };
    if (std::ranges::all_of(effects.accesses, can_stream) &&
        !contains(nest.body, is_spelled_otherwise) &&
        elements_.size() + found.size() <= most_outputs)
      elements_.insert(elements_.end(), found.begin(), found.end());
  }
  for (const Expr& target : elements_) width_ = std::max(width_, line_bytes / bytes_of(target));
}

Expr Outputs::outgrow_caches() const {
  int bytes = 0;
  for (const Expr& target : elements_) bytes += bytes_of(target);
  Expr are_large = intrinsic(Builtin::OutgrowsCaches, bool_type(), nest_.span,
                             {draft_.space, times(integer(bytes, nest_.span), nest_.size())});
  if (nest_.ranges.size() == 1) return are_large;
  // The ends of a line are stored in the ordinary way, and a short one is mostly ends.
  const Range& line = nest_.ranges.back();
  return binary(BinaryOp::And, are_large,
                binary(BinaryOp::GreaterEqual, minus(line.stop, line.start),
                       integer(Integer{8} * width_, nest_.span)));
}

Expr Outputs::lead(const Expr& first) const {
  return intrinsic(Builtin::ToNextLine, int_type(), nest_.span,
                   {substituted(elements_[0], {{nest_.ranges.back().index, first}})});
}

Stmt Outputs::stream(const Expr& first, const Expr& last) const {
  const Span span = nest_.span;
  const SymbolId index = nest_.ranges.back().index;
  const SymbolId strip = draft_.new_index("strip", span);
  const SymbolId lane = draft_.new_index("lane", span);
  Block step = nest_.body;
  Block body;
  Block stores;
  for (const Expr& target : elements_) {
    const SymbolId view = target[0].as<Variable>()->symbol;
    const SymbolId line = draft_.module.add_temporary(draft_.module[view].name + "_line",
                                                      FixedListType{target.type(), width_}, span);
    body.push_back({Declare{line, std::nullopt}, span});
    rewrite_expressions(step, [&](const Expr& part) -> std::optional<Expr> {
      if (!same(part, target)) return std::nullopt;
      return element(draft_.variable(line), {draft_.variable(lane)});
    });
    const Expr start = substituted(target, {{index, draft_.variable(strip)}});
    stores.push_back(
        {Evaluate{intrinsic(Builtin::Stream, {}, span, {start, draft_.variable(line)})}, span});
    draft_.remark(target.span(),
                  "stored " + draft_.quoted(view) + " past the caches, if it outgrows them");
  }
  if (mentions(step, index))
    step.insert(step.begin(),
                {Declare{index, plus(draft_.variable(strip), draft_.variable(lane))}, span});
  body.push_back(loop_over(lane, integer(0, span), integer(width_, span), std::move(step), span));
  body.back().as<For>()->advice =
      width_ > 16 ? For::Advice::Vectorize : For::Advice::VectorizeShort;
  append(body, std::move(stores));
  return {For{strip, first, last, integer(width_, span), std::move(body)}, span};
}

}  // namespace pk2cpp::ir::schedule
