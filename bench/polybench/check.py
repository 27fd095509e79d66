"""Runs DaCe's PolyBench programs unchanged, and compares every array with an in-order evaluation.

    python -m pk2cpp [--space SPACE] [-O0] bench/polybench/check.py FOLDER [--size SIZE] [NAME...]

FOLDER is tests/polybench in a checkout of DaCe. The reference is the Debug space, which runs each
program in CPython.
"""

import argparse
import contextlib
import io
import runpy
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from pk2cpp import dace
from pk2cpp._runtime import settings

# Of the largest magnitude in the array. Sums may be taken in any order.
TOLERANCES = {np.dtype(np.float64): 1e-10, np.dtype(np.float32): 1e-5}


def run(path: Path, flags: list[str], disturb: bool = False) -> list[np.ndarray]:
    """The program's arrays after it has run. `disturb` first changes the last bits of its input."""
    arrays: list[np.ndarray] = []
    call = dace.SDFG.__call__

    def observed_call(sdfg: dace.SDFG, *given: Any) -> None:
        arrays.extend(array for array in given if isinstance(array, np.ndarray))
        noise = np.random.default_rng(0)
        for array in arrays:
            if disturb and array.dtype.kind == "f":
                array *= 1 + noise.integers(-2, 3, array.shape) * np.finfo(array.dtype).eps
        call(sdfg, *given)

    with (
        mock.patch.object(dace.SDFG, "__call__", observed_call),
        mock.patch.object(sys, "argv", [str(path), *flags]),
        mock.patch.dict(vars(settings.current)),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        runpy.run_path(str(path), run_name="__main__")
    assert arrays, f"{path} did not run a program"
    return arrays


def errors(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Of each element, as a fraction of what is tolerated."""
    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    if found.dtype not in TOLERANCES:
        return np.where(same, 0.0, np.inf)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=np.finfo(found.dtype).tiny)
    error = np.abs(found - expected) / (scale * TOLERANCES[found.dtype])
    return np.where(same, 0.0, np.nan_to_num(error, nan=np.inf))


def check(path: Path, size: str) -> tuple[bool, str]:
    flags = [f"--size={size}"]
    found = run(path, flags)
    expected = run(path, [*flags, "--simulate"])
    error = np.concatenate([errors(*pair).ravel() for pair in zip(found, expected, strict=True)])
    remark = ""
    if error.max() > 1:
        # gramschmidt has more columns than rows, so rounding alone decides its later columns.
        disturbed = run(path, [*flags, "--simulate"], disturb=True)
        pairs = zip(disturbed, expected, strict=True)
        stable = np.concatenate([errors(*pair).ravel() for pair in pairs]) < 0.01
        remark = f", leaving out {(~stable).sum()} of {stable.size} elements that rounding decides"
        error = error[stable] if stable.mean() > 0.25 else error
    return error.max() <= 1, f"error {error.max():.2g} of the tolerance{remark}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the programs to run, if not all")
    parser.add_argument("--size", default="mini")
    options = parser.parse_intermixed_args()
    names = options.names or sorted(
        {path.stem for path in options.folder.glob("*.py")} - {"__init__", "polybench"}
    )
    passed = 0
    for name in names:
        try:
            with np.errstate(all="ignore"):
                agrees, remark = check(options.folder / f"{name}.py", options.size)
        except Exception as error:
            agrees, remark = False, f"{type(error).__name__}: {error}"
        print(f"{name:16}{'agrees' if agrees else 'FAILS':8}{remark}", flush=True)
        passed += agrees
    print(f"{passed} of {len(names)} agree at size {options.size}")
    return 0 if names and passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
