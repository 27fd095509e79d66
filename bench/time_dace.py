#!/usr/bin/env python3
"""Times DaCe programs under pk2cpp, beside hand-written Kokkos, DaCe itself and JAX.

Everything runs on the default space of the Kokkos that pk2cpp finds; set Kokkos_ROOT to choose.
Each contender has a process of its own, and gets the same arrays. No time includes compiling.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
RUNNER = BENCH / "run_polybench.py"
DACE_MODES = ["plain", "auto_optimize"]


class Timing(NamedTuple):
    seconds: float
    agrees: bool  # With the arrays that pk2cpp gave.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def timing_of(options: argparse.Namespace, mode: str, path: Path, size: str) -> Timing | None:
    """None if it fails. pk2cpp must run first, since it saves the arrays for the others."""
    command = {"pk2cpp": [sys.executable, "-m", "pk2cpp"], "jax": [sys.executable]}.get(
        mode, [options.dace_python]
    )
    command += [RUNNER, mode, path.resolve(), "--size", size, "--limit", str(options.limit)]
    command += ["--gpu"] * options.gpu
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths))}
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=options.folder, env=environment
    )
    if done.returncode != 0:
        print(f"{path.stem} fails under {mode}: {done.stderr.strip()[-300:]}", file=sys.stderr)
        return None
    seconds, agrees = done.stdout.split()[-2:]
    return Timing(float(seconds), agrees == "True")


def milliseconds(timing: Timing | None) -> str:
    if timing is None:
        return f"{'-':>13} "
    return f"{1000 * timing.seconds:13.3f}{' ' if timing.agrees else '*'}"


def time_against_baseline(options: argparse.Namespace) -> None:
    source = shutil.copy(options.gemver, options.folder / "generated.py")
    output_of(options.pk2cpp, "--library", source, "-o", options.folder / "generated.hpp")
    compiler = shlex.split(output_of(options.pk2cpp, "config", "--cxx", "--cxxflags"))
    libraries = shlex.split(output_of(options.pk2cpp, "config", "--ldflags"))
    shutil.copy(options.baseline, options.folder / "baseline.hpp")
    driver = options.folder / "driver"
    output_of(
        *compiler, f"-I{options.folder}", BENCH / "gemver_timing.cpp", *libraries, "-o", driver
    )
    for n in options.n:
        generated, tuned = map(float, output_of(driver, str(n)).split()[-2:])
        print(
            f"gemver from C++, N = {n}: {1000 * generated:.3f} ms, "
            f"{generated / tuned:.3f} x gemver_tuned ({1000 * tuned:.3f} ms)",
            flush=True,
        )


def time_gemver(options: argparse.Namespace) -> None:
    modes = ["pk2cpp", *(DACE_MODES if options.dace_python else []), *["jax"] * options.jax]
    for n in options.n:
        print(f"gemver from Python, N = {n}")
        times = [timing_of(options, mode, options.gemver, f"N={n}") for mode in modes]
        for mode, timing in zip(modes, times, strict=True):
            ratio = f"{timing[0] / times[0][0]:9.2f} x pk2cpp" if timing and times[0] else ""
            print(f"  {mode:<14}{milliseconds(timing)} ms{ratio}", flush=True)


def summarise(what: str, speedups: dict[str, float]) -> None:
    if speedups:
        worst = min(speedups, key=speedups.__getitem__)
        print(
            f"Over {what}, in {len(speedups)} programs: a geometric mean of "
            f"{statistics.geometric_mean(speedups.values()):.2f}; "
            f"the least is {speedups[worst]:.2f}, for {worst}"
        )


def time_programs(options: argparse.Namespace) -> None:
    modes = DACE_MODES if options.dace_python else []
    names = options.only or sorted(
        {path.stem for path in options.programs.glob("*.py")} - {"__init__", "polybench"}
    )
    headings = "".join(f"{mode:>14}" for mode in ["pk2cpp", *modes])
    print(f"{f'ms, {options.size}':<16}{headings}{'speed-up':>10}")
    over_any, over_agreeing = {}, {}
    for name in names:
        path = options.programs / f"{name}.py"
        ours, *theirs = (timing_of(options, m, path, options.size) for m in ["pk2cpp", *modes])
        line = f"{name:<16}" + "".join(map(milliseconds, [ours, *theirs]))
        finished = sorted(filter(None, theirs))
        if ours and ours.seconds < options.limit and finished:
            over_any[name] = finished[0].seconds / ours.seconds
            line += f"{over_any[name]:10.2f}"
            if agreeing := [timing for timing in finished if timing.agrees]:
                over_agreeing[name] = agreeing[0].seconds / ours.seconds
        print(line, flush=True)
    summarise("DaCe's better", over_any)
    summarise("its better that gives the same arrays (* does not)", over_agreeing)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--pk2cpp", default=BENCH.parent / "build" / "bin" / "pk2cpp", help="the tool")
    add("--gemver", type=Path, help="DaCe's gemver.py")
    add("--n", type=int, nargs="+", default=[4000], help="the sizes for gemver")
    add("--baseline", type=Path, help="C++ with a struct Gemver of views, and gemver_tuned(Gemver)")
    add("--jax", action="store_true", help="time gemver in JAX too")
    add("--programs", type=Path, help="tests/polybench in a checkout of DaCe")
    add("--only", nargs="+", metavar="NAME", help="the programs to time, if not all")
    add("--size", default="large", help="for the programs")
    add("--dace-python", type=os.path.abspath, help="a Python that has DaCe")
    add("--gpu", action="store_true", help="give pk2cpp CuPy arrays")
    add(
        "--limit",
        type=float,
        default=30,
        help="seconds; a longer call is stopped, and counts as this",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as name:
            options.folder = Path(name)
            if options.gemver and options.baseline:
                time_against_baseline(options)
            if options.gemver:
                time_gemver(options)
            if options.programs:
                time_programs(options)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"time_dace.py: {error}")


if __name__ == "__main__":
    main()
