// Where Kokkos and its compiler are.
#pragma once

#include <filesystem>
#include <string>

#include "runtime/cache.hpp"
#include "runtime/process.hpp"

namespace pk2cpp::runtime {

struct Installation {
  std::filesystem::path config_folder;  // Holds KokkosConfig.cmake.
  std::string config;                   // The text of the CMake files there.

  Words compiler;  // An absolute path, then any arguments that came with it in CXX.
  bool is_nvcc = false;
  std::string host_compiler;  // Set only under nvcc, and only if CXX names one.

  // Under nvcc, unless CXX insists on nvcc_wrapper, Clang compiles what it can.
  bool may_use_clang = false;
  std::string clang;         // Empty if it is not installed.
  std::string nvcc;          // With its links followed.
  std::string host_program;  // The host compiler, whether named or the default.

  /// Changes when the compiler does, be it behind a wrapper.
  std::string compiler_digest;
};

/// Follows Kokkos_ROOT and CXX. Without them, this is the default that pk2cpp was configured with,
/// or the Kokkos under `prefix`, the folder above pk2cpp's own. An Error says what to install or
/// set.
Installation find_installation(const std::filesystem::path& prefix, const Cache& cache);

}  // namespace pk2cpp::runtime
