#include "ir/schedule/gpu/auto_lanes.hpp"

#include <algorithm>
#include <bit>

namespace pk2cpp::ir::schedule {

int choose_lanes(const Block& body, const Draft& draft) {
  constexpr Integer warp = 32;
  int along = 0;
  Integer longest = 1;
  walk(body, [&](const Stmt& stmt) {
    const auto* lanes = stmt.as<Parallel>();
    if (lanes == nullptr || lanes->level != Level::ThreadVector) return;
    const SymbolId index = lanes->indices[0];
    const Stmt loop = loop_over(index, lanes->domain[1], lanes->domain[2], lanes->body, stmt.span);
    along += count_accesses(loop, index, Stride::Unit, draft) -
             count_accesses(loop, index, Stride::Far, draft);
    longest = std::max(longest, trip_count(*loop.as<For>()).value_or(warp));
  });
  return along > 0
             ? static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(longest, warp))))
             : 1;
}

}  // namespace pk2cpp::ir::schedule
