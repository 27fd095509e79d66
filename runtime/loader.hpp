// Loads the Kokkos runtime, and kernels that link to it, into this process. Neither is unloaded.
#pragma once

#include "runtime/compile.hpp"
#include "runtime/include/pk2cpp/hosted/interface.hpp"

namespace pk2cpp::runtime {

const pk2cpp_runtime& load_runtime(const Toolchain& toolchain, const Cache& cache);

/// The runtime must have been loaded.
pk2cpp_kernel load_kernel(const std::filesystem::path& library);

}  // namespace pk2cpp::runtime
