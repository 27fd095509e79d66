// What would keep a Kokkos from serving pk2cpp, and what to change.
#pragma once

#include "runtime/toolchain.hpp"

namespace pk2cpp::runtime {

constexpr const char* clang_advice =
    "GPU kernels compile several times sooner with Clang 22; install it and its OpenMP library "
    "(apt: clang-22 libomp-22-dev), so that clang-22 is in PATH";

/// A sentence for each fault. It links one small library, and asks nvidia-smi for the cards.
Words check_kokkos(const Toolchain& toolchain);

}  // namespace pk2cpp::runtime
