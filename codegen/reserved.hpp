// The names that generated code cannot give to the user's things.
#pragma once

#include <string_view>

namespace pk2cpp::codegen {

/// A keyword, a macro that the support header may bring in, or a name that generated code needs.
bool is_reserved(std::string_view name);

/// Whether a whole family of macros starts as `name` does, so that no suffix makes it safe.
bool has_reserved_prefix(std::string_view name);

/// Whether the C library or CUDA declares `name` outside any namespace.
bool is_global(std::string_view name);

}  // namespace pk2cpp::codegen
