// From generated C++ to a binary in the cache.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/cache.hpp"
#include "runtime/toolchain.hpp"

namespace pk2cpp::runtime {

enum class Artifact { Executable, Object };

struct Compilation {
  std::string name;  // Of the Python file. It appears in messages, and is no part of the key.
  std::string source;
  BuildOptions options = {};
  Artifact artifact = Artifact::Executable;
};

/// The path of the binary, which is compiled unless the cache has it. An Error tells a fault in the
/// generated code apart from a fault in the machine or the toolchain.
std::filesystem::path compile(const Compilation& compilation, const Toolchain& toolchain,
                              const Cache& cache);

}  // namespace pk2cpp::runtime
