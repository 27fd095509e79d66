"""Times Clang beside nvcc on a GPU: first calls from an empty cache, and the suite's kernels.

Each compiler has a process, which launches the workloads from Python. They take turns.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any

import numpy as np
from timing import seconds_of
from tools import ROOT, compiler, positive

import pk2cpp as pk
import pk2cpp.dace

from .contenders import InPlace
from .main import check
from .workloads import FACTOR, STEPS, WORKLOADS, Array, Maker

NUMBERS: dict[str, list[float]] = {"scale": [FACTOR], "triad": [FACTOR], "bytes_and_flops": [STEPS]}
FIRST_CALLS = ["An empty cache, and a loop", "A loop", "A reduction", "A team kernel"]


def launch_of(name: str, arrays: dict[str, Array]) -> Callable[[], Any]:
    # Imported late, or pk2cpp would compile their kernels ahead while the first calls are timed.
    solvers, workunits, dataflow, yax, view_layouts = map(
        importlib.import_module,
        ["overheads.solvers", "suite.workunits", "suite.dataflow", "yax", "view_layouts"],
    )
    given = list(arrays.values())
    if name in ("gram_schmidt", "gemver"):
        function = pk.jit(solvers.gram_schmidt) if name == "gram_schmidt" else dataflow.gemver
        return lambda: function(*given)
    rows = len(given[name in ("gups", "histogram")])
    policy: Any = rows
    if name == "batched_yax":
        policy = pk.TeamPolicy(rows, pk.AUTO, 32)
    elif name in ("stencil", "transpose"):
        margin = int(name == "stencil")
        policy = pk.MDRangePolicy([margin] * 2, [rows - margin] * 2)
    kernel = getattr(workunits, name, yax.yAx if name == "batched_yax" else view_layouts.contract)
    given += NUMBERS.get(name, [])
    pattern: Any = pk.parallel_scan if name == "scan" else pk.parallel_for
    if name.endswith(("yax", "dot")):
        pattern = pk.parallel_reduce
    return lambda: pattern(policy, kernel, *given)


def checked_launch(name: str, scale: str) -> Callable[[], Any]:
    cupy = importlib.import_module("cupy")
    workload = WORKLOADS[name](Maker(cupy, scale, on_gpu=True))
    expected = workload.expected(cupy, **workload.arrays)
    contender = InPlace(workload, launch_of(name, workload.arrays))
    contender.run()
    check(cupy, contender.results(), expected)
    return contender.run


# ---- In each compiler's process ----

current: list[Callable[[], Any]] = []


def start(wrapper: str, cache: str) -> None:
    os.environ.update(CXX=wrapper, PK2CPP_CACHE_DIR=cache)
    sys.path += [str(ROOT / "examples"), str(ROOT / "examples" / "view_layouts")]
    sys.modules.update(pykokkos=pk, dace=pk2cpp.dace)
    pk.set_default_space(pk.Cuda)


def first_call(kind: int) -> float:
    def halve(i: int, y: Array, x: Array) -> None:
        y[i] = x[i] / 2

    def add(i: int, y: Array, x: Array) -> None:
        y[i] += 2 * x[i]

    def dot(i: int, total: pk.Acc[float], y: Array, x: Array) -> None:
        total += x[i] * y[i]

    def add_all(team: pk.TeamMember, y: Array, x: Array) -> None:
        def term(j: int, total: pk.Acc[float]) -> None:
            total += x[j]

        total = pk.parallel_reduce(pk.TeamThreadRange(team, len(x)), term)
        if team.team_rank() == 0:
            y[team.league_rank()] = total

    x, y = np.random.default_rng(0).random((2, 1000))
    launches = [
        lambda: pk.parallel_for(len(y), halve, y, x),
        lambda: pk.parallel_for(len(y), add, y, x),
        lambda: pk.parallel_reduce(len(y), dot, y, x),
        lambda: pk.parallel_for(pk.TeamPolicy(len(y), pk.AUTO), add_all, y, x),
    ]
    return seconds_of(launches[kind])


def compile_all(names: list[str]) -> None:
    launch_of("gemver", {})  # Imports suit one thread best.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(checked_launch, names, ["smoke"] * len(names)))


def load(name: str) -> None:
    current.clear()
    current.append(checked_launch(name, "gpu"))


def timings(count: int) -> list[float]:
    return [seconds_of(current[0]) for _ in range(count + 1)][1:]


# ---- In the first process ----


def compare_first_calls(sides: list[ProcessPoolExecutor]) -> None:
    print("| First call | Clang, s | nvcc, s | Ratio |\n| --- | --- | --- | --- |")
    for kind, title in enumerate(FIRST_CALLS):
        clang, nvcc = (side.submit(first_call, kind).result() for side in sides)
        print(f"| {title} | {clang:.2f} | {nvcc:.2f} | {clang / nvcc:.2f} |", flush=True)


def compare_kernels(sides: list[ProcessPoolExecutor], names: list[str], repeats: int) -> None:
    for job in [side.submit(compile_all, names) for side in sides]:
        job.result()

    print("\n| Workload | Clang, ms | nvcc, ms | Ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for name in names:
        for job in [side.submit(load, name) for side in sides]:
            job.result()
        seconds: list[list[float]] = [[], []]
        for _ in range(3):
            for side, own in zip(sides, seconds, strict=True):
                own += side.submit(timings, repeats).result()
        clang, nvcc = map(statistics.median, seconds)
        ratios.append(clang / nvcc)
        print(f"| {name} | {1e3 * clang:.3f} | {1e3 * nvcc:.3f} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.2f}.")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS))
    add("--repeats", type=positive, default=7, help="timings in each of 3 turns")


def main(options: argparse.Namespace) -> None:
    wrapper = compiler()[0]
    if not wrapper.endswith("nvcc_wrapper"):
        sys.exit("set Kokkos_ROOT to a Kokkos that nvcc built")
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as cache,
        ProcessPoolExecutor(1, context, start, ("", f"{cache}/clang")) as clang,
        ProcessPoolExecutor(1, context, start, (wrapper, f"{cache}/nvcc")) as nvcc,
    ):
        if options.only is None:
            compare_first_calls([clang, nvcc])
        compare_kernels([clang, nvcc], options.only or list(WORKLOADS), options.repeats)
