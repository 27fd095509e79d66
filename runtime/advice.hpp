// What would keep a Kokkos from serving pk2cpp, and what to change.
#pragma once

#include "runtime/toolchain.hpp"

namespace pk2cpp::runtime {

/// A sentence for each fault. It links one small library, and asks nvidia-smi for the cards.
Words check_kokkos(const Toolchain& toolchain);

}  // namespace pk2cpp::runtime
