#include "ir/schedule/independence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/uniformity.hpp"

namespace pk2cpp::ir::schedule {
namespace {

constexpr std::size_t most_accesses = 200;  // Each pair of them is compared.

}  // namespace

Independence independence_of(const Nest& nest, bool on_trust, const Draft& draft) {
  using enum Independence::Kind;
  Effects effects = draft.effects(nest.as_loops());
  if (effects.opaque) {
    const auto applies_there = [&](const Expr& part) {
      return part.as<Atomic>() != nullptr && part.as<Atomic>()->op == AtomicOp::Apply &&
             draft.sources.line(part.span()) == draft.sources.line(*effects.opaque);
    };
    return {Unknown, *effects.opaque,
            contains(nest.body, applies_there)
                ? "this update may depend on the order of the others; one by +=, pk.atomic_min or "
                  "pk.atomic_max does not"
                : "this has an effect other than a store, or takes a view that cannot be followed"};
  }
  const SymbolSet stored = stored_views(nest.body);
  const SymbolSet own = own_views(nest, draft);
  std::erase_if(effects.accesses, [&](const Access& access) {
    return !stored.contains(access.container) || own.contains(access.container);
  });
  if (effects.accesses.size() > most_accesses)
    return {Doubted, nest.span, fmt::format("it has over {} accesses to compare", most_accesses)};

  Independence found{Proved};
  const Assumptions assumed(draft.module, Aliasing::Excluded);
  for (const Range& range : nest.ranges) {
    const Strides strides = draft.strides(range.index, nest.body);
    for (const Conflict& conflict :
         assumed.conflicts(effects, effects, {Distance::later(range.index, range.index)})) {
      if (conflict.commutes()) continue;
      const bool reads =
          conflict.first.kind == Access::Kind::Read || conflict.second.kind == Access::Kind::Read;
      const bool follows_data = strides.of(conflict.first) == Stride::Gathered ||
                                strides.of(conflict.second) == Stride::Gathered;
      if (on_trust && (follows_data || !conflict.affine)) continue;
      if (conflict.affine || (reads && follows_data)) {
        return {Doubted, conflict.second.span,
                fmt::format("they may share this element of {}",
                            draft.quoted(conflict.first.container))};
      }
      found = {Believed, conflict.second.span,
               fmt::format("they cannot be proved not to share this element of {}",
                           draft.quoted(conflict.first.container))};
    }
  }
  return found;
}

}  // namespace pk2cpp::ir::schedule
