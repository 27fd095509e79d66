"""Measures the Python package beside C++ and Numba: launches, first calls and memory.

Run it with a Python that has the package; set Kokkos_ROOT to choose the Kokkos.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timing import seconds_of
from tools import compiler, libraries, output_of, positive

import pk2cpp as pk

SPACES = {"serial": pk.Serial, "openmp": pk.OpenMP, "cuda": pk.Cuda}
METHODS = 6

# Each program prints the seconds of its start-up and of its first calls. The factor is in the
# kernel's text, so a new one is a kernel that the cache has not seen.
FIRST_CALL = """\
import time
start = time.perf_counter()
import pk2cpp as pk
pk.set_default_space(pk.{space})
pk.initialize()
x, y = pk.View([1], float), pk.View([1], float)
ready = time.perf_counter()
{launches}
pk.fence()
print(ready - start, time.perf_counter() - ready)
"""
ONE_KERNEL = """
@pk.workunit
def axpy(i: int, x: pk.View1D[float], y: pk.View1D[float]):
    y[i] += {factor} * x[i]
pk.parallel_for(1, axpy, x=x, y=y)
"""
CLASS = """
@pk.functor
class Kernels:
    def __init__(self):
        self.x: pk.View1D[float] = x
        self.y: pk.View1D[float] = y
{methods}
kernels = Kernels()
for k in range({count}):
    pk.parallel_for(1, getattr(kernels, f"axpy_{{k}}"))
"""
METHOD = """
    @pk.workunit
    def axpy_{k}(self, i: int):
        self.y[i] += {factor} * self.x[i] + {k}
"""
NUMBA_FIRST_CALL = """\
import time
start = time.perf_counter()
import numba, numpy as np
x, y = np.zeros(1), np.zeros(1)
ready = time.perf_counter()
@numba.njit(parallel=True, cache=True)
def axpy(x, y):
    for i in numba.prange(1):
        y[i] += {factor} * x[i]
axpy(x, y)
print(ready - start, time.perf_counter() - ready)
"""
PLAIN_KERNEL = """\
#include <Kokkos_Core.hpp>
void axpy(const Kokkos::View<double*>& x, const Kokkos::View<double*>& y) {{
  Kokkos::parallel_for("axpy", 1, KOKKOS_LAMBDA(int i) {{ y(i) += {factor} * x(i); }});
}}
"""


@pk.workunit
def axpy(i: int, a: float, x: pk.View1D[float], y: pk.View1D[float]) -> None:
    y[i] += a * x[i]


@pk.workunit
def dot(i: int, total: pk.Acc[float], x: pk.View1D[float], y: pk.View1D[float]) -> None:
    total += x[i] * y[i]


@pk.functor
class Axpy:
    def __init__(self) -> None:
        self.a: float = 0.5
        self.x: pk.View1D[float] = pk.View([1], float)
        self.y: pk.View1D[float] = pk.View([1], float)

    @pk.workunit
    def run(self, i: int) -> None:
        self.y[i] += self.a * self.x[i]


Loop = Callable[[int], None]


def axpy_loop(policy: Any, x: Any, y: Any) -> Loop:
    def loop(count: int) -> None:
        for _ in range(count):
            pk.parallel_for(policy, axpy, a=0.5, x=x, y=y)

    return loop


def our_loops(space: str) -> dict[tuple[str, str], Loop]:
    """By the pattern and the form of the launch."""
    library, arrays = np, "NumPy arrays"
    if space == "cuda":
        import cupy

        library, arrays = cupy, "CuPy arrays"
    x, y, functor = pk.View([1], float), pk.View([1], float), Axpy()

    def method(count: int) -> None:
        for _ in range(count):
            pk.parallel_for(1, functor.run)

    def reduction(count: int) -> None:
        for _ in range(count):
            pk.parallel_reduce(1, dot, x=x, y=y)

    return {
        ("for", "views"): axpy_loop(1, x, y),
        ("for", arrays): axpy_loop(1, library.zeros(1), library.zeros(1)),
        ("for", "views, a RangePolicy"): axpy_loop(pk.RangePolicy(0, 1), x, y),
        ("for", "a functor's method"): method,
        ("reduce", "views"): reduction,
    }


def numba_loops() -> dict[tuple[str, str], Loop]:
    import numba

    @numba.njit(parallel=True)
    def numba_axpy(a: float, x: np.ndarray, y: np.ndarray) -> None:
        for i in numba.prange(1):
            y[i] += a * x[i]

    @numba.njit(parallel=True)
    def numba_dot(x: np.ndarray, y: np.ndarray) -> float:
        total = 0.0
        for i in numba.prange(1):
            total += x[i] * y[i]
        return total

    x, y = np.zeros(1), np.zeros(1)

    def loop(count: int) -> None:
        for _ in range(count):
            numba_axpy(0.5, x, y)

    def reduction(count: int) -> None:
        for _ in range(count):
            numba_dot(x, y)

    return {("for", "Numba"): loop, ("reduce", "Numba"): reduction}


def measure_launches(options: argparse.Namespace, folder: Path) -> None:
    program = folder / "launches"
    output_of(*compiler(), Path(__file__).with_suffix(".cpp"), *libraries(), "-o", program)
    loops = our_loops(options.space) | ({} if options.space == "cuda" else numba_loops())
    count = options.launches
    timings: dict[tuple[str, str], list[float]] = {}
    command, pipe = [str(program), "--kokkos-disable-warnings"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as cpp:
        assert cpp.stdin is not None and cpp.stdout is not None
        for _ in range(1 + options.repeats):
            for pattern in ("for", "reduce"):
                time.sleep(0.05)  # Until the other process's idle threads stop spinning.
                print(pattern, count, file=cpp.stdin, flush=True)
                timings.setdefault((pattern, "C++"), []).append(float(cpp.stdout.readline()))
            for key, loop in loops.items():
                time.sleep(0.05)
                timings.setdefault(key, []).append(seconds_of(loop, count) / count)
    # The first round compiled.
    medians = {key: 1e6 * statistics.median(values[1:]) for key, values in timings.items()}
    print(f"A repeated launch of one iteration: median of {options.repeats} runs of {count}")
    for pattern, form in sorted(medians, key=lambda key: key[0]):
        cost = medians[pattern, form]
        extra = cost - medians[pattern, "C++"]
        print(f"  {pattern:<7}{form:<22}{cost:8.2f} us{extra:+8.2f} us on C++")


def measure_first_calls(options: argparse.Namespace, folder: Path) -> None:
    def run(name: str, text: str) -> tuple[float, ...]:
        program = folder / f"{name}.py"
        if not program.exists():  # Numba's cache goes by the file's time.
            program.write_text(text)
        printed = output_of(sys.executable, program, PK2CPP_CACHE_DIR=str(folder / "cache"))
        return tuple(map(float, printed.split()))

    def ours(name: str, launches: str) -> tuple[float, ...]:
        return run(name, FIRST_CALL.format(space=SPACES[options.space].name, launches=launches))

    set_up = sum(ours("set_up", ONE_KERNEL.format(factor=0.5)))
    rows: dict[str, list[float]] = {}
    for factor in range(2, 2 + options.compiles):
        source = folder / "plain.cpp"
        source.write_text(PLAIN_KERNEL.format(factor=factor))
        plain = [*compiler(), source, "-fPIC", "-shared", "-o", folder / "plain.so"]
        kernel = ONE_KERNEL.format(factor=factor)
        methods = "".join(METHOD.format(k=k, factor=factor) for k in range(METHODS))
        row = {
            "a plain compile of the kernel": seconds_of(output_of, *plain),
            "first call": ours(f"one_{factor}", kernel)[1],
            f"first calls of {METHODS} methods": ours(
                f"class_{factor}", CLASS.format(methods=methods, count=METHODS)
            )[1],
        }
        row["import and initialize()"], row["first call, warm cache"] = ours(f"one_{factor}", "")
        if options.space != "cuda":
            for name in ("Numba, first call", "Numba, warm cache"):
                row[name] = run(f"numba_{factor}", NUMBA_FIRST_CALL.format(factor=factor))[1]
        for name, seconds in row.items():
            rows.setdefault(name, []).append(seconds)

    medians = {name: statistics.median(values) for name, values in rows.items()}
    unit = medians["a plain compile of the kernel"]
    print(f"In a new process: median of {options.compiles}")
    for name, seconds in medians.items():
        print(f"  {name:<30}{1000 * seconds:10.1f} ms{seconds / unit:8.3f} x plain")
    once = set_up - medians["first call"] - medians["import and initialize()"]
    print(f"  {'set-up, once for a toolchain':<30}{1000 * once:10.1f} ms")


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure_memory(options: argparse.Namespace, _folder: Path) -> None:
    x = pk.View([1], float)

    def views(count: int) -> None:
        for _ in range(count):
            pk.parallel_for(1, axpy, a=0.5, x=x, y=pk.View([16], float)[1:])

    print("Growth of resident memory")
    count = options.million
    for name, loop in (("launches", axpy_loop(1, x, x)), ("views, each launched once", views)):
        seconds_of(loop, max(count // 100, 1))
        before = resident_bytes()
        seconds = seconds_of(loop, count)
        growth = (resident_bytes() - before) / 1e3
        print(f"  {count} {name}: {growth:+.0f} kB, in {seconds:.1f} s")


PARTS = {"launches": measure_launches, "first": measure_first_calls, "memory": measure_memory}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--space", choices=SPACES, default="openmp", help="must be the Kokkos's default space")
    add("--only", choices=PARTS, action="append", help="measure this part; may be repeated")
    add("--launches", type=positive, default=20_000, help="in each timing of the launch")
    add("--repeats", type=positive, default=11, help="timings of the launch in each median")
    add("--compiles", type=positive, default=3, help="first calls in each median")
    add("--million", type=positive, default=1_000_000, help="launches and views, for memory")


def main(options: argparse.Namespace) -> None:
    pk.set_default_space(SPACES[options.space])
    with tempfile.TemporaryDirectory() as folder:
        for part in options.only or PARTS:
            PARTS[part](options, Path(folder))
