"""The header of a DaCe program, as a C++ caller sees it."""

import os
import shlex
from pathlib import Path

from test_library import output_of

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CALLER = r"""
#include <cstdio>

#include "pagerank.hpp"

int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::DefaultExecutionSpace space;
  const Kokkos::View<double**> links("links", 2, 2);
  const Kokkos::View<double*> rank("rank", 2), too_long("too_long", 3);
  const auto first = [](const Kokkos::View<double*>& view) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view)(0);
  };
  // Both pages link only to the first.
  Kokkos::deep_copy(Kokkos::subview(links, Kokkos::ALL, 0), 1.0);
  pagerank::pagerank(space, links, rank, 3);
  std::printf("%.6f\n", first(rank));
  try {
    pagerank::pagerank(space, links, too_long, 3);
  } catch (const pk2cpp::Error& error) {
    std::printf("%s\n%.1f\n", error.what(), first(too_long));
  }
}
"""


def output_of_caller(example, caller, folder):
    pk2cpp = os.environ["PK2CPP"]
    output_of(pk2cpp, example, "-o", folder / f"{example.stem}.hpp")
    (folder / "caller.cpp").write_text(caller)
    compiler = shlex.split(output_of(pk2cpp, "config", "--cxx", "--cxxflags"))
    libraries = shlex.split(output_of(pk2cpp, "config", "--ldflags"))
    output_of(*compiler, "-O0", folder / "caller.cpp", *libraries, "-o", folder / "caller")
    return output_of(folder / "caller").splitlines()


def test_a_program_computes_and_checks_its_shapes(tmp_path):
    assert output_of_caller(EXAMPLES / "pagerank.py", CALLER, tmp_path) == [
        "0.925000",
        "ValueError: axis 0 of 'rank' has length 3, but the symbol PAGES, from 'links', makes it 2",
        "0.0",
    ]
