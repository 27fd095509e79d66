// Where the threads of a crew must wait for each other.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

enum class Runner { All, Leader };

/// The accesses to arrays since the last barrier.
class Pending {
 public:
  bool is_empty() const { return work_.empty(); }
  void add(Effects effects, Runner runner);
  void add(const Pending& other);

  /// Whether later work may meet any of them in another thread. The `changing` variables may have
  /// other values by then.
  bool holds_up(Effects later, Runner runner, const SymbolSet& changing, const Assumptions& assumed,
                const Module& module) const;

 private:
  struct Work {
    Effects effects;
    Runner runner;
  };
  std::vector<Work> work_;
};

}  // namespace pk2cpp::ir::schedule
