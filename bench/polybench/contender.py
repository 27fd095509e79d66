"""One contender on one PolyBench file.

Prints the median seconds of a call, and whether its arrays agree with those that pk2cpp gave.
"""

import argparse
import importlib
import inspect
import os
import runpy
import statistics
import sys
import threading
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

SIZES = ["mini", "small", "medium", "large", "extralarge"]
INPUTS = Path("inputs.npz")
OUTPUTS = Path("outputs.npz")
MOST_CALLS = 21
ENOUGH_SECONDS = 2.0

Call = Callable[[list[Any]], object]


def load(path: Path) -> tuple[Any, Any, Any, Any]:
    """The sizes, arguments, init_array and program that the file gives its harness."""
    given: list[Any] = []
    harness = types.ModuleType("polybench")
    vars(harness)["main"] = lambda *arguments: given.extend(arguments)
    sys.modules["polybench"] = harness
    sys.argv = [str(path)]
    runpy.run_path(str(path), run_name="__main__")
    sizes, arguments, _, initialise, program = given
    return sizes, arguments, initialise, program


def make_inputs(arguments: list[Any], initialise: Any, sizes: dict[Any, int]) -> None:
    dace = importlib.import_module("dace")
    for symbol, value in sizes.items():
        symbol.set(value)
    values = [dace.ndarray(*entry) if isinstance(entry, tuple) else entry for entry in arguments]
    wanted = list(inspect.signature(initialise).parameters)[len(values) :]
    named = {str(symbol).lower(): value for symbol, value in sizes.items()}
    initialise(*values, **{name: named[name] for name in wanted if name in named})
    np.savez(INPUTS, *values)


def under_pk2cpp(program: Any, symbols: dict[str, int], on_gpu: bool) -> Call:
    pk = importlib.import_module("pk2cpp")
    if on_gpu:
        pk.set_default_space(pk.Cuda)

    def call(values: list[Any]) -> None:
        program(**symbols | dict(zip(program.argnames, values, strict=False)))
        pk.fence()

    return call


def under_dace(program: Any, symbols: dict[str, int], optimise: bool) -> Call:
    """As its own harness does, this makes the sizes constants."""
    dace = importlib.import_module("dace")
    sdfg = program.to_sdfg()
    sdfg.specialize({k: v for k, v in symbols.items() if k not in program.argnames})
    if optimise:
        auto = importlib.import_module("dace.transformation.auto.auto_optimize")
        sdfg = auto.auto_optimize(sdfg, dace.DeviceType.CPU)
    compiled = sdfg.compile()
    return lambda values: compiled(**symbols | dict(zip(program.argnames, values, strict=False)))


def give_up(limit: float) -> None:
    print(limit, True, flush=True)
    os._exit(0)


def agree(values: list[Any]) -> bool:
    """Loosely, as this is to catch another computation and not another rounding."""
    with np.load(OUTPUTS) as saved:
        pairs = [(value, saved[name]) for value, name in zip(values, saved.files, strict=True)]
    return all(
        np.allclose(found, ours, 0, 1e-3 * np.abs(np.nan_to_num(ours)).max(), equal_nan=True)
        for found, ours in pairs
    )


def median_seconds(call: Call, move: Any, limit: float, compiles: bool) -> tuple[float, list[Any]]:
    """Also gives the arguments, as the last call left them."""
    with np.load(INPUTS) as saved:
        inputs = [saved[name] for name in saved.files]
    originals = [move(array) if array.ndim else array.item() for array in inputs]
    values = [value.copy() if np.ndim(value) else value for value in originals]
    if compiles:
        call(values)
    seconds: list[float] = []
    while len(seconds) < MOST_CALLS and sum(seconds) < ENOUGH_SECONDS:
        for value, original in zip(values, originals, strict=True):
            if np.ndim(value):
                value[...] = original
                value.ravel()[0].item()  # Waits for a GPU.
        watchdog = threading.Timer(limit, give_up, [limit])
        watchdog.start()
        start = time.perf_counter()
        call(values)
        seconds.append(time.perf_counter() - start)
        watchdog.cancel()
    return statistics.median(seconds), values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["pk2cpp", "plain", "auto_optimize"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--size", required=True, choices=SIZES)
    parser.add_argument("--limit", type=float, required=True)
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    all_sizes, arguments, initialise, program = load(options.path)
    sizes = all_sizes[SIZES.index(options.size)]
    symbols = {str(symbol): value for symbol, value in sizes.items()}
    move = importlib.import_module("cupy" if options.gpu else "numpy").asarray
    is_dace = options.mode != "pk2cpp"
    if is_dace:
        call = under_dace(program, symbols, options.mode == "auto_optimize")
    else:
        OUTPUTS.unlink(missing_ok=True)
        make_inputs(arguments, initialise, sizes)
        call = under_pk2cpp(program, symbols, options.gpu)
    seconds, values = median_seconds(call, move, options.limit, not is_dace)
    if options.mode == "pk2cpp" and not options.gpu:
        np.savez(OUTPUTS, *values)
    print(seconds, not (is_dace and OUTPUTS.exists()) or agree(values))


if __name__ == "__main__":
    main()
