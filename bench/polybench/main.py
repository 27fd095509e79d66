"""Times DaCe's PolyBench programs under pk2cpp, beside DaCe itself.

Each contender has a process of its own, and gets the same arrays. No time includes compiling.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

RUNNER = Path(__file__).resolve().with_name("contender.py")
DACE_MODES = ["plain", "auto_optimize"]


class Timing(NamedTuple):
    seconds: float
    agrees: bool  # With the arrays that pk2cpp gave.


def timing_of(options: argparse.Namespace, mode: str, path: Path, size: str) -> Timing | None:
    """None if it fails. pk2cpp must run first, since it saves the arrays for the others."""
    command = [sys.executable, "-m", "pk2cpp"] if mode == "pk2cpp" else [options.dace_python]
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


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("programs", type=Path, help="tests/polybench in a checkout of DaCe")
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


def main(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        time_programs(options)
