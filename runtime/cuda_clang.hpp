// Clang in the place of nvcc. It can precompile Kokkos's headers, on which nvcc spends most of its
// time, and its objects link with a Kokkos that nvcc built.
#pragma once

#include <filesystem>
#include <optional>

#include "runtime/compile.hpp"

namespace pk2cpp::runtime {

class CudaClang {
 public:
  /// Nothing if the compilation is not for a GPU, or has flags that only nvcc knows.
  static std::optional<CudaClang> suited_to(const Compilation& compilation,
                                            const Toolchain& toolchain);

  /// Reads the support headers from `support`, and precompiles `first_include` if the source has
  /// it.
  Outcome compile(const std::filesystem::path& source, const std::filesystem::path& object,
                  const std::filesystem::path& support, std::string_view first_include,
                  const Cache& cache) const;

  /// `arguments` are the objects, the output and the libraries, as nvcc_wrapper would take them.
  Outcome link(const Words& arguments) const;

 private:
  CudaClang(const Compilation& compilation, const Toolchain& toolchain)
      : compilation_(compilation), toolchain_(toolchain) {}

  Words driver() const;
  Outcome compile_side(const Words& flags, const Words& job, std::string_view first_include,
                       const Cache& cache) const;

  const Compilation& compilation_;
  const Toolchain& toolchain_;
  Words flags_;
  std::string architecture_;  // As sm_90.
};

}  // namespace pk2cpp::runtime
