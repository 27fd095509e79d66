// Writes what a library exports. Each kernel is a struct that Kokkos can launch, behind a launcher
// that checks its arguments.
#pragma once

#include "codegen/outline.hpp"
#include "codegen/writer.hpp"

namespace pk2cpp::codegen {

void write_export(const ir::Module& module, const Outline& outline, const Export& owner,
                  Writer& out);

/// A function for each variant, which calls its launchers with ordinary views.
void write_instances(const ir::Module& module, const Outline& outline, const Export& owner,
                     Writer& out);

}  // namespace pk2cpp::codegen
