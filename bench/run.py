#!/usr/bin/env python3
"""Runs one part of the benchmarks, on the default space of the Kokkos that Kokkos_ROOT names."""

import argparse
import importlib
import subprocess
import sys

PARTS = {
    "everyday": "everyday.main",
    "spellings": "everyday.spellings",
    "suite": "suite.main",
    "compilers": "suite.compilers",
    "polybench": "polybench.main",
    "launches": "overheads.launches",
    "solvers": "overheads.solvers",
    "headers": "overheads.headers",
}


def main() -> None:
    chooser = argparse.ArgumentParser(description=__doc__)
    chooser.add_argument("part", choices=PARTS, help="each has its own --help")
    name = chooser.parse_args(sys.argv[1:2]).part
    part = importlib.import_module(PARTS[name])
    parser = argparse.ArgumentParser(f"{chooser.prog} {name}", description=part.__doc__)
    part.add_options(parser)
    try:
        part.main(parser.parse_args(sys.argv[2:]))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
