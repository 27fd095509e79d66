// What compiles generated code: a Kokkos, its compiler and flags, and the support headers.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/cache.hpp"
#include "runtime/installation.hpp"
#include "runtime/process.hpp"

namespace pk2cpp::runtime {

struct BuildOptions {
  bool debug = false;
  bool optimize_device = false;  // With `debug`: GPU code keeps its lines, but not its variables.
  bool strict_fp = false;        // No multiplication is fused with an addition.
  Words extra_flags = {};        // Placed last, so that they win.
};

struct Toolchain {
  Installation kokkos;
  std::filesystem::path support_folder;

  std::string compiler_id;  // As CMake names it: GNU, Clang. Under nvcc, the host compiler's.
  std::string compiler_version;
  Words kokkos_compile_flags;
  Words link_flags;
  std::string libraries_digest;  // Changes when one that the link flags name is replaced.
  std::string kokkos_macros;     // The text of KokkosCore_config.h.

  /// `name` is spelled as Kokkos's class is: "OpenMP".
  bool has_space(std::string_view name) const;
  long kokkos_release() const;  // As KOKKOS_VERSION, or 0.
  std::string kokkos_version() const;
  bool can_precompile() const;

  /// All but the include path of the support headers.
  Words compile_flags(const BuildOptions& options) const;

  /// Goes between the sources and the libraries of a command. Where the flags name a language, as
  /// those of HIP and of Clang's CUDA do, the libraries would be read in it too.
  Words end_of_sources(const BuildOptions& options) const;

  /// Covers all that shapes a binary, other than its sources.
  Key key(const BuildOptions& options) const;
};

/// The folder above the one that holds the running executable.
std::filesystem::path own_prefix();

/// The folder under `prefix` that holds pk2cpp.hpp.
std::filesystem::path find_support_folder(const std::filesystem::path& prefix);

/// The first call for a Kokkos and a compiler asks CMake for the flags; later ones read the cache.
Toolchain find_toolchain(const std::filesystem::path& prefix, const Cache& cache);

}  // namespace pk2cpp::runtime
