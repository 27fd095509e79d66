"""The header of an array function, as a C++ caller sees it."""

from test_dace_header import EXAMPLES, output_of_caller

CALLER = r"""
#include <cstdio>

#include "smoothing.hpp"

int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::DefaultExecutionSpace space;
  for (const int length : {5, 1}) {
    const Kokkos::View<double*> signal("signal", length);
    Kokkos::deep_copy(Kokkos::subview(signal, length / 2), 8.0);
    const auto result = smoothing::smoothed(space, signal, 1);
    const auto& u = pk2cpp::get<0>(result);
    double total = 0;
    Kokkos::parallel_reduce(
        u.extent(0), KOKKOS_LAMBDA(int i, double& sum) { sum += u(i) * u(i); }, total);
    std::printf("%.0f %.0f\n", total, pk2cpp::get<1>(result));
  }
}
"""


def test_it_returns_arrays_and_numbers_whatever_the_length(tmp_path):
    assert output_of_caller(EXAMPLES / "smoothing.py", CALLER, tmp_path) == ["24 4", "64 0"]
