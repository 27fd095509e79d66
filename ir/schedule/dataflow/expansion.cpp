#include "ir/schedule/dataflow/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/access_path.hpp"
#include "ir/analysis/affine.hpp"
#include "ir/builder.hpp"
#include "ir/rewriter.hpp"
#include "ir/schedule/dataflow/locals.hpp"
#include "ir/schedule/dataflow/nests.hpp"
#include "ir/schedule/dataflow/products.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr Integer elements_in_cpu_chunk = 1 << 18;
constexpr Integer elements_in_gpu_chunk = 1 << 24;

/// Makes each loop whose end falls as `row` rises run to a fixed end instead.
void align_columns(Block& body, SymbolId row, const Draft& draft) {
  rewrite_statements(body, [&](Stmt& stmt) {
    auto* loop = stmt.as<For>();
    const Expr shift = draft.variable(row);
    if (loop == nullptr || affine_of(loop->stop).coefficient_of(shift) != -1 ||
        mentions(loop->start, row))
      return;
    loop->start = plus(loop->start, shift);
    loop->stop = to_expr(affine_of(loop->stop) + affine_of(shift), stmt.span);
    substitute(loop->body, loop->index, minus(draft.variable(loop->index), shift));
  });
  rewrite_expressions(body, [](const Expr& part) -> std::optional<Expr> {
    if (!is_view_element(part)) return std::nullopt;
    std::vector<Expr> subscripts;
    for (const Expr& subscript : subscripts_of(part))
      subscripts.push_back(to_expr(affine_of(subscript), subscript.span()));
    return element(part[0], std::move(subscripts), part.span());
  });
}

/// Puts in place of each variable that depends on no element its value, so that none ties two
/// statements together.
void forward_formulas(Block& body, const Draft& draft) {
  const SymbolSet assigned = effects_of(body, draft.module).assigned;
  for (auto stmt = body.begin(); stmt != body.end();) {
    const auto* declare = stmt->as<Declare>();
    if (declare == nullptr || !declare->value || declare->value->effect() != Effect::Pure ||
        assigned.contains(declare->symbol) || mentions(*declare->value, assigned)) {
      ++stmt;
      continue;
    }
    substitute({stmt + 1, body.end()}, declare->symbol, *declare->value);
    stmt = body.erase(stmt);
  }
}

/// Whether each statement is a nest with work only at its innermost level.
bool are_perfect(const Block& block, const Draft& draft) {
  return std::ranges::all_of(block, [&](const Stmt& stmt) {
    const std::vector<const Stmt*> band = band_of(stmt, draft);
    return !band.empty() && is_innermost(*band.back()->as<For>());
  });
}

std::optional<Block> expanded(const Stmt& given, Target target, const Assumptions& assumed,
                              const Draft& draft) {
  const std::vector<const Stmt*> band = band_of(given, draft);
  const auto is_array = [](const Stmt& stmt) {
    return declares_array(stmt) && !declares_scalar(stmt);
  };
  if (band.empty() || std::ranges::none_of(band.back()->as<For>()->body, is_array))
    return std::nullopt;
  const Span span = given.span;
  const Effects effects = draft.effects(given);
  std::vector<const For*> loops;
  std::vector<Range> ranges;
  Assumptions inside = assumed;
  for (const Stmt* stmt : band) {
    const For& loop = *loops.emplace_back(stmt->as<For>());
    if (!inside.carried(*stmt).is_parallel() || !effects.leaves_alone(minus(loop.stop, loop.start)))
      return std::nullopt;
    ranges.push_back({loop.index, loop.start, loop.stop, loop.step});
    inside = inside.inside(loop);
  }

  Block body = cloned(loops.back()->body, draft.module);
  forward_formulas(body, draft);
  Expr elements = integer(1, span);
  for (Stmt& stmt : body) {
    if (has_statement({&stmt, 1}, declares_array) != declares_array(stmt)) return std::nullopt;
    if (!declares_array(stmt)) continue;
    const SymbolId array = stmt.as<Declare>()->symbol;
    const auto measures_it = [&](const Expr& part) {
      return part.is(Builtin::Extent) && part[0].is(array);
    };
    if (contains(body, measures_it) || !enlarge_array(stmt, loops, effects)) return std::nullopt;
    Expr size = integer(1, span);
    for (const Expr& extent : std::span(stmt.as<Declare>()->value->operands()).subspan(2))
      size = times(size, extent);
    elements = plus(elements, size);
  }
  for (const Range& range : std::span(ranges).subspan(1))
    elements = times(elements, larger(minus(range.stop, range.start), integer(1, span)));

  // As in a nested block, so that hoisting leaves the code that clears an array.
  Block nested = {only_if(boolean(true, span), std::move(body), span)};
  Block result;
  const Expr budget =
      integer(target == Target::Host ? elements_in_cpu_chunk : elements_in_gpu_chunk, span);
  const Expr length =
      Builder(draft.module, &result).temporary("chunk", plus(quotient(budget, elements), 1));
  For chunks{draft.new_index("first", span), ranges[0].start, ranges[0].stop, length, {}};
  ranges[0].start = draft.variable(chunks.index);
  ranges[0].stop = smaller(plus(ranges[0].start, length), chunks.stop);
  chunks.body = hoist_arrays(nested, ranges, draft);
  Block nests = std::move(nested[0].as<If>()->branches[0].body);
  align_columns(nests, ranges[0].index, draft);
  // The iterations are independent, so any statement may run in all of them before the next.
  for (Stmt& nest : nests) {
    if (nest.as<Declare>() != nullptr) return std::nullopt;
    for (std::size_t level = ranges.size(); level-- > 0;) {
      const Range& range = ranges[level];
      nest = {For{range.index, range.start, range.stop, range.step, {nest}, true}, nest.span};
    }
    nest = cloned(std::move(nest), draft.module);
  }
  const Assumptions in_chunk = assumed.with_constant(length.as<Variable>()->symbol).inside(chunks);
  const auto multiplies = [&](const Stmt& stmt) { return is_product(stmt, in_chunk, draft); };
  // On a CPU, a worker's own arrays stay in its cache, and only a product gains more.
  if (!are_perfect(nests, draft) ||
      (target == Target::Host && std::ranges::none_of(nests, multiplies)))
    return std::nullopt;
  order_by_layout(nests, in_chunk, draft);
  append(chunks.body, std::move(nests));
  result.push_back({std::move(chunks), span});
  draft.remark(span, fmt::format("ran each statement for many values of {} at once",
                                 draft.quoted(ranges[0].index)));
  return result;
}

}  // namespace

void expand_arrays(Block& block, Target target, const Assumptions& assumed, const Draft& draft) {
  for (Stmt& stmt : std::exchange(block, {})) {
    if (std::optional<Block> chunks = expanded(stmt, target, assumed, draft)) {
      append(block, std::move(*chunks));
      continue;
    }
    if (stmt.as<For>() == nullptr || assumed.carried(stmt).is_sequential()) {
      for_each_block(stmt, assumed, [&](Block& nested, const Assumptions& inside) {
        expand_arrays(nested, target, inside, draft);
      });
    }
    block.push_back(std::move(stmt));
  }
}

}  // namespace pk2cpp::ir::schedule
