// The C function through which an interpreter calls a launcher.
#pragma once

#include <map>
#include <string>

#include "ir/analysis/strides.hpp"

namespace pk2cpp::codegen {

/// What is known of the views that a launcher is given.
struct Addressing {
  ir::Layouts unit_axes;                   // The axis whose stride is 1, or -1.
  bool is_narrow = false;                  // Offsets fit 32 bits.
  std::map<ir::SymbolId, int> packs = {};  // If so, a row may be aligned packs of so many elements.
};

/// It goes after the module's own C++.
std::string emit_entry(const ir::Module& module, ir::FunctionId launcher, ir::Space space,
                       const Addressing& addressing);

}  // namespace pk2cpp::codegen
