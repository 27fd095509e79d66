#include "ir/schedule/dataflow/barriers.hpp"

#include <algorithm>

namespace pk2cpp::ir::schedule {
namespace {

/// Each thread has its own variables.
void keep_elements(Effects& effects) {
  std::erase_if(effects.accesses, [](const Access& access) { return access.subscripts.empty(); });
}

}  // namespace

void Pending::add(Effects effects, Runner runner) {
  keep_elements(effects);
  if (!effects.accesses.empty()) work_.push_back({std::move(effects), runner});
}

void Pending::add(const Pending& other) {
  work_.insert(work_.end(), other.work_.begin(), other.work_.end());
}

bool Pending::holds_up(Effects later, Runner runner, const SymbolSet& changing,
                       const Assumptions& assumed, const Module& module) const {
  constexpr std::size_t most_searched = 32;  // Branches multiply them.
  keep_elements(later);
  if (work_.size() > most_searched) return true;
  later.assigned.insert(changing.begin(), changing.end());
  for (Access& access : later.accesses) {
    // Such a name may have been bound to other elements of the same memory since.
    if (module[access.container].memory) access.subscripts.clear();
  }
  return std::ranges::any_of(work_, [&](const Work& earlier) {
    return (runner == Runner::All || earlier.runner == Runner::All) &&
           !assumed.conflicts(earlier.effects, later).empty();
  });
}

}  // namespace pk2cpp::ir::schedule
