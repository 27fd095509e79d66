// The files through which a build system and pk2cpp inform each other.
#pragma once

#include <string>

#include "runtime/process.hpp"

namespace pk2cpp {

/// A rule, in Make's syntax and with absolute paths, by which `output` depends on `inputs`.
std::string depfile_text(const std::string& output, const runtime::Words& inputs);

/// One flag on each line. A line that starts with `SHELL:` holds several, as it does in CMake.
runtime::Words read_compile_flags(const std::string& path);

}  // namespace pk2cpp
