"""Times everyday kernels, launched from Python, beside Numba or, on a GPU, plain CUDA.

Each is first checked against its peer on random data. A ratio below 1 means that pk2cpp is faster.
"""

import argparse
import dataclasses
import importlib
import statistics
import time
from collections.abc import Iterator
from typing import Any

import pk2cpp as pk
from pk2cpp._launching import ahead

from . import peers
from .races import WORKLOADS, Call, Machine, Race

TOPICS = ["chance", "columns", "graphs", "images", "meshes", "particles", "tables", "vectors"]
TURNS = 4


def seconds(call: Call, machine: Machine) -> float:
    start = time.perf_counter()
    call()
    if machine.on_gpu:
        machine.xp.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start


def require_agreement(race: Race, machine: Machine, other: Call, theirs: dict[str, Any]) -> None:
    """`other` must compute in `theirs` what the kernel does in its own arguments."""
    for name in race.outputs:
        theirs[name][...] = race.arguments[name]
    pairs = {"the result": (race.launch(race.arguments)() or 0, other() or 0)}
    pairs |= {name: (race.arguments[name], theirs[name]) for name in race.outputs}
    for name, (found, expected) in pairs.items():
        close = machine.xp.isclose(found, expected, rtol=race.tolerance, atol=race.tolerance)
        # A comparison may go either way where the two round differently.
        if machine.xp.mean(~close) > 1e-4:
            raise ArithmeticError(f"{name} differs from the peer's")


def contenders(race: Race, machine: Machine) -> list[Call]:
    """Ours, then its peers, and last any spelled-out version."""
    theirs = race.with_new_outputs()
    others = (peers.cuda_peers if machine.on_gpu else peers.numba_peers)(race, theirs)
    if race.spelled_out:
        others.append(dataclasses.replace(race, kernel=race.spelled_out).launch(theirs))
    for other in others:
        require_agreement(race, machine, other, theirs)
    return [race.launch(race.arguments), *others]


def milliseconds(calls: list[Call], machine: Machine, repeats: int) -> list[float]:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(TURNS):
        for call, own in zip(calls, times, strict=True):
            time.sleep(0 if machine.on_gpu else 0.05)  # Until another pool's threads stop spinning.
            own += [seconds(call, machine) for _ in range(1 + repeats)][1:]
    return [statistics.median(own) * 1e3 for own in times]


def report(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {ours:.3g} | {theirs:.3g} | {ours / theirs:.2f} |", flush=True)


def add_options(parser: argparse.ArgumentParser) -> None:
    for topic in TOPICS:
        importlib.import_module(f"everyday.{topic}")
    parser.add_argument(
        "--only", nargs="+", choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS)
    )
    parser.add_argument("--gpu", action="store_true", help="use CUDA, with CuPy's arrays")
    parser.add_argument("--repeats", type=int, default=3, help=f"timings in each of {TURNS} turns")
    parser.add_argument("--smoke", action="store_true", help="use tiny sizes")


def races(options: argparse.Namespace) -> Iterator[tuple[str, Race, Machine]]:
    ahead._MOST_WORKERS = 0  # Compiling the next kernels would disturb the timing of this one.
    if options.gpu:
        pk.set_default_space(pk.Cuda)
    xp = importlib.import_module("cupy" if options.gpu else "numpy")
    for name in options.only or WORKLOADS:
        machine = Machine(xp, options.gpu, options.smoke)
        yield name, WORKLOADS[name](machine), machine


def main(options: argparse.Namespace) -> None:
    print("| Workload | pk2cpp, ms | Peer, ms | Ratio |\n| --- | --- | --- | --- |")
    ratios = []
    for name, race, machine in races(options):
        calls = contenders(race, machine)
        ours, *others = milliseconds(calls, machine, options.repeats)
        if race.spelled_out:
            report(f"{name}, against its spelled-out self", ours, others.pop())
        ratios.append(ours / min(others))
        report(name, ours, min(others))
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
