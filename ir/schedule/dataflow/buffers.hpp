// Loops that bind names to new arrays, as `u = step(u)` does, with no allocation in them.
#pragma once

#include "ir/schedule/loops.hpp"

namespace pk2cpp::ir::schedule {

/// Whether it gives a variable the whole of an array that another variable holds.
bool rebinds(const Stmt& stmt, const Module& module);

struct Buffered {
  Block before;  // Allocates the buffers.
  Stmt loop;
  Block after;  // Gives each name from outside the loop its last array.
};

/// Each new array that a name may keep takes a buffer that no name then holds. What the loop does
/// to its names may be lost, so a kernel can run it. Nothing if a shape changes.
std::optional<Buffered> with_buffers(Stmt loop, const Draft& draft);

}  // namespace pk2cpp::ir::schedule
