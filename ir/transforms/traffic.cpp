#include "ir/transforms/traffic.hpp"

#include <algorithm>

#include "ir/analysis/effects.hpp"
#include "ir/analysis/strides.hpp"
#include "ir/transforms/flat_launch.hpp"

namespace pk2cpp::ir {

int bytes_per_iteration(const Function& launcher, Module module) {
  const bool is_flat =
      !launcher.dataflow && !module[launcher.parameters[0]].type.is(TypeKind::TeamPolicy);
  const std::optional<FlatLaunch> flat = is_flat ? flatten_launch(launcher, module) : std::nullopt;
  if (!flat) return 0;
  const Effects effects = effects_of(flat->loops, module);
  std::set<std::pair<SymbolId, bool>> streams;  // With whether it is written.
  for (const Access& access : effects.accesses) {
    const auto is_fixed = [&](const Expr& subscript) { return effects.leaves_alone(subscript); };
    const auto moves_it = [&](SymbolId index) {
      return std::ranges::any_of(
          access.subscripts, [&](const Expr& subscript) { return steps_with(subscript, index); });
    };
    if (std::ranges::all_of(access.subscripts, is_fixed)) continue;
    if (access.subscripts.size() != flat->indices.size() ||
        access.preconditions.size() != flat->indices.size() ||
        !std::ranges::all_of(flat->indices, moves_it) ||
        !module[access.container].type.element().is(TypeKind::Number))
      return 0;
    if (access.kind != Access::Kind::Write) streams.emplace(access.container, false);
    if (access.kind != Access::Kind::Read) streams.emplace(access.container, true);
  }
  int bytes = 0;
  for (const auto& stream : streams)
    bytes += std::max(bit_width(module[stream.first].type.scalar()) / 8, 1);
  return effects.opaque ? 0 : bytes;
}

}  // namespace pk2cpp::ir
