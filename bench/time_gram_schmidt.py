#!/usr/bin/env python3
"""Times the Gram-Schmidt of examples/ against a hand-written one, in turns in one process.

It runs on the default space of the Kokkos that pk2cpp finds; set Kokkos_ROOT to choose.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from time_yax import BENCH, output_of, positive

EXAMPLE = BENCH.parent / "examples" / "gram_schmidt"

# A renamed main() no longer returns 0 by itself.
DRIVER = """\
#include "gram_schmidt_timing.hpp"

#pragma GCC diagnostic ignored "-Wreturn-type"
#ifdef __NVCC__
#pragma nv_diag_suppress implicit_return_from_non_void_function
#endif
#define main baseline_main
#define gram_schmidt baseline_gram_schmidt
#include "{baseline}"
#undef main

int main() {{
  const Kokkos::ScopeGuard guard;
  return timing::compare([](const auto& Q, const auto& R) {{ factorize(Q, R); }},
                         {{{lengths}}}, {repeats});
}}
"""


def measure(options: argparse.Namespace, folder: Path) -> None:
    output_of(options.pk2cpp, EXAMPLE / "gram_schmidt.py", "-o", folder / "gram_schmidt.hpp")
    driver = folder / "driver.cpp"
    driver.write_text(
        DRIVER.format(
            baseline=options.baseline.resolve(),
            lengths=", ".join(map(str, options.lengths)),
            repeats=options.repeats,
        )
    )
    compiler = shlex.split(output_of(options.pk2cpp, "config", "--cxx", "--cxxflags"))
    libraries = shlex.split(output_of(options.pk2cpp, "config", "--ldflags"))
    includes = [f"-I{each}" for each in (BENCH, EXAMPLE, folder)]
    output_of(*compiler, *includes, driver, *libraries, "-o", folder / "driver")
    subprocess.run([folder / "driver"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="C++ with factorize(Q, R), of LayoutLeft views")
    parser.add_argument(
        "--pk2cpp", default=BENCH.parent / "build" / "bin" / "pk2cpp", help="the tool"
    )
    parser.add_argument(
        "--lengths", type=positive, nargs="+", default=[1 << 10, 1 << 16], help="of the 32 columns"
    )
    parser.add_argument("--repeats", type=positive, default=21, help="timings in each median")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as name:
            measure(options, Path(name))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"time_gram_schmidt.py: {error}")


if __name__ == "__main__":
    main()
