// The header stands alone, and links with another unit that includes it.
#include "kernels.hpp"
#include "programs.hpp"

std::int64_t halve_elsewhere(int number) {
  return static_cast<std::int64_t>(kernels::halve(1, number));
}

void run_program(const Kokkos::View<const double*>& x, const Kokkos::View<double*>& y) {
  programs::twice(Kokkos::DefaultExecutionSpace(), x, y);
}
