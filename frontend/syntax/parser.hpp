// From source text to a syntax tree.
#pragma once

#include <optional>

#include "frontend/syntax/tree.hpp"
#include "ir/diagnostics.hpp"

namespace pk2cpp::syntax {

/// Gives nothing after reporting the file's syntax errors.
std::optional<Block> parse(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace pk2cpp::syntax
