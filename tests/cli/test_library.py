"""A generated header, called from C++."""

import shlex
import subprocess
from pathlib import Path

KERNELS = """\
import pykokkos as pk


@pk.workunit
def weigh(i, total: pk.Acc[float], scale: float, grid: pk.View2D[float]):
    total += scale * grid[i, 0] - grid[i, 1]


@pk.functor
class Ramp:
    def __init__(self, n):
        self.step: float = 1.0
        self.grid: pk.View2D[float] = pk.View([n, 2])

    @pk.workunit
    def fill(self, i: int, j: int):
        self.grid[i][j] = self.step * (10 * i + j)
"""

CALLER = """\
#include <pk2cpp.hpp>

#include <cstdio>

#include "blas.hpp"

int main() {
  Kokkos::ScopeGuard guard;
  const Kokkos::View<double**, Kokkos::LayoutLeft> grid("grid", 3, 2);
  blas::Ramp_fill(Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {3, 2}), 0.5, grid);
  const Kokkos::View<const double**, Kokkos::LayoutLeft> readable = grid;
  std::printf("%g\\n", blas::weigh(Kokkos::RangePolicy<>(0, 3), 3.0, readable));
}
"""


def test_launchers_take_the_callers_policies_and_views(pk2cpp):
    Path("blas.py").write_text(KERNELS)
    Path("caller.cpp").write_text(CALLER)
    pk2cpp.ok("blas.py", "-o", "blas.hpp")
    compiler = shlex.split(pk2cpp.ok("config", "--cxx", "--cxxflags", "-g"))
    libraries = shlex.split(pk2cpp.ok("config", "--ldflags"))
    subprocess.run([*compiler, "caller.cpp", *libraries, "-o", "caller"], check=True)
    assert subprocess.check_output(["./caller"], text=True) == "28.5\n"
