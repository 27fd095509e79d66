// What the user chooses about lowering.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/space.hpp"

namespace pk2cpp::frontend {

struct Options {
  std::optional<ir::Space> space = std::nullopt;  // Replaces every space that the program names.
  std::vector<std::string> signatures = {};  // Of a library's kernels, as --signature has them.

  /// The compiler flags for reading a C++ header. They take a toolchain, so are found on demand.
  std::function<std::vector<std::string>()> header_flags = nullptr;
};

}  // namespace pk2cpp::frontend
