"""Times pk2cpp beside hand-written Kokkos, Python peers and the machine's limits.

Each version is checked on random data first. Then they take turns on the same arrays.
"""

import argparse
import importlib
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tools import ROOT

from . import native, report
from .contenders import InPlace
from .workloads import WORKLOADS, Maker, Results, Workload

PEERS = {False: ["Numba", "DaCe"], True: ["CuPy", "JAX"]}  # By whether there is a GPU.
TOLERANCE = 1e-9
SECONDS_PER_CONTENDER = 3


def load_peers(names: list[str]) -> dict[str, Any]:
    peers = {}
    for name in names:
        try:
            peers[name] = importlib.import_module(f"suite.{name.lower()}_peer")
        except ImportError as error:
            print(f"{name} is left out: {error}", file=sys.stderr)
    return peers


def check(xp: Any, found: Results, expected: Results) -> None:
    for name, right in expected.items():
        error = xp.abs(found[name] - right).max()
        if not error <= (TOLERANCE * xp.abs(right).max() if right.dtype.kind == "f" else 0):
            raise ArithmeticError(f"its {name} is off by {float(error):g}")


def median_seconds(calls: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Every other round runs backwards, so that no call always follows the same one."""
    names = list(calls)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(repeats):
        for name in names[::-1] if turn % 2 else names:
            if turn >= 3 and sum(seconds[name]) > SECONDS_PER_CONTENDER:
                continue
            # A short call would otherwise pay for what the one before it left in the caches.
            if min(seconds[name], default=0) < 0.01:
                calls[name]()
            start = time.perf_counter()
            calls[name]()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


class Bench:
    def __init__(self, library: native.Library, options: argparse.Namespace) -> None:
        self.library = library
        self.repeats = options.repeats
        self.xp = importlib.import_module("cupy" if library.on_gpu else "numpy")
        scale = "smoke" if options.smoke else "gpu" if library.on_gpu else "cpu"
        self.make = Maker(self.xp, scale, library.on_gpu)
        self.peers = load_peers(PEERS[library.on_gpu] if options.peers is None else options.peers)

        self.copied = self.make.vectors("to", "from")
        self.copy = library.bind("limit_copy", *self.copied.values())
        self.copy_rates: list[float] = []
        chains = self.make.floats(self.make.size(smoke=96, cpu=2**17, gpu=2**23))
        self.wait()
        multiply = library.bind("limit_flops", chains)
        self.flop_rate = multiply() / median_seconds({"flops": multiply}, self.repeats)["flops"]

    def wait(self) -> None:
        if self.library.on_gpu:
            self.xp.cuda.runtime.deviceSynchronize()

    def checked_runs(self, name: str, workload: Workload) -> dict[str, Callable[[], object]]:
        expected = workload.expected(self.xp, **workload.arrays)
        originals = {key: workload.arrays[key].copy() for key in expected if key != "result"}

        def checked(contender: Any) -> Callable[[], object]:
            contender.run()
            check(self.xp, contender.results(), expected)
            return contender.run

        runs = {}
        for author in [report.OURS, report.BY_HAND, *self.peers]:
            for key, original in originals.items():
                workload.arrays[key][...] = original
            self.wait()
            try:
                if author not in self.peers:
                    call = self.library.bind(f"{author}_{name}", *workload.arrays.values())
                    runs[author] = checked(InPlace(workload, call))
                elif contender := self.peers[author].contender(name, workload):
                    runs[author] = checked(contender)
            except Exception as error:  # A peer may fail in any way, and the rest still counts.
                print(f"{name} fails under {author}: {error}", file=sys.stderr)
                if author not in self.peers:
                    raise
        return runs

    def measure(self, name: str) -> report.Row:
        workload = WORKLOADS[name](self.make)
        runs = self.checked_runs(name, workload)
        seconds = median_seconds(runs | {"copy": self.copy}, self.repeats)
        self.copy_rates.append(2 * self.copied["to"].nbytes / seconds.pop("copy"))
        limit = max(workload.bytes / self.copy_rates[-1], workload.flops / self.flop_rate)
        return report.Row(name, seconds, limit, workload.is_streaming)

    def machine(self) -> str:
        if self.library.on_gpu:
            hardware = self.xp.cuda.runtime.getDeviceProperties(0)["name"].decode()
        else:
            model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
            threads = self.library.functions.suite_workers()
            hardware = f"{threads} threads of {model[1] if model else 'a CPU'}"
        return f"{hardware}, Kokkos {self.library.kokkos_version()}"

    def rates(self) -> str:
        return (
            f"- Limits: a copy moves {statistics.median(self.copy_rates) / 1e9:,.1f} GB/s, and "
            f"multiply-adds make {self.flop_rate / 1e9:,.1f} GFLOP/s."
        )


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=ROOT / "build" / "suite", help="for the build, table and chart")
    add("--only", nargs="+", choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS))
    add("--peers", nargs="*", choices=sum(PEERS.values(), []), help="if not those of the space")
    add("--repeats", type=int, default=21, help="timings in each median")
    add("--smoke", action="store_true", help="use tiny sizes, whose times mean nothing")


def main(options: argparse.Namespace) -> None:
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    # With one OpenMP runtime, no contender's idle threads spin on the cores of another.
    os.environ.setdefault("NUMBA_THREADING_LAYER", "omp")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_PROC_BIND", "spread")
    os.environ.setdefault("NUMBA_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    os.environ.setdefault("DACE_default_build_folder", str(out / "dace"))
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = native.Library(native.build(out))
    bench = Bench(library, options)
    lines = [bench.machine(), "", report.HEADING]
    print("\n".join(lines), flush=True)
    rows = []
    for name in options.only or WORKLOADS:
        rows.append(bench.measure(name))
        lines.append(report.line_of(rows[-1]))
        print(lines[-1], flush=True)
    ending = f"\n{report.summary_of(rows)}\n{bench.rates()}"
    print(ending)
    (out / "table.md").write_text("\n".join([*lines, ending, ""]))
    report.draw(rows, bench.machine(), out / "chart.svg")
    print(f"\nWrote table.md and chart.svg in {out}")
    library.functions.suite_stop()
