// From generated C++ to a binary in the cache.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/cache.hpp"
#include "runtime/toolchain.hpp"

namespace pk2cpp::runtime {

enum class Artifact {
  Executable,
  Object,
  Runtime,  // The shared library that holds Kokkos for an interpreter.
  Kernel,   // A shared library that links to that one. Its source has `kernel_include`.
};

/// As codegen writes it. A source that starts otherwise misses the precompiled header.
constexpr std::string_view kernel_include = "#include <pk2cpp/hosted/kernel.hpp>\n";

struct Compilation {
  std::string name;  // Of the Python file. It appears in messages, and is no part of the key.
                     // With none, no progress is shown.
  std::string source;
  BuildOptions options = {};
  Artifact artifact = Artifact::Executable;

  // For the user's own C++. They play no part in the precompiled header, which is large.
  Words include_flags = {};
  Words headers = {};

  bool types_overlap = false;     // Arrays whose elements differ in type may be the same memory.
  bool needs_cpu_threads = true;  // The kernels whose speed matters run on several cores.
};

/// The path of the binary, which is compiled unless the cache has it. An Error tells a fault in the
/// generated code apart from a fault in the machine or the toolchain.
std::filesystem::path compile(const Compilation& compilation, const Toolchain& toolchain,
                              const Cache& cache);

bool is_compiled(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache);

std::filesystem::path compile_runtime(const Toolchain& toolchain, const Cache& cache);

}  // namespace pk2cpp::runtime
