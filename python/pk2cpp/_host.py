"""Timers, formatted output and random pools."""

import functools
import operator
import re
import sys
import time
from typing import Any

import numpy as np

from . import _core
from ._dispatch import fence

_LENGTH_MODIFIER = re.compile(r"(%%)|(%[-+ #\d.*]*)[hlLz]+")


def printf(text: str, *values: Any) -> None:
    """Prints `text % values` with no newline. C's `%lld` and `%lf` mean `%d` and `%f`."""
    sys.stdout.write(_LENGTH_MODIFIER.sub(r"\1\2", text) % values)


class Timer:
    """Wall-clock time. Starting and reading it wait for kernels that are still running."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        fence()
        self._start = time.perf_counter()

    def seconds(self) -> float:
        fence()
        return time.perf_counter() - self._start


class RandomPool(_core.Pool):
    """The generators that pk.rand draws from: a kernel has one pool, as a field or an argument."""

    def __init__(self, bits: int, seed: int, num_states: int | None) -> None:
        self.seed = operator.index(seed)
        self.num_states = num_states  # Kokkos sizes a pool by the concurrency of its space.
        super().__init__(bits, self.seed)

    @functools.cached_property
    def generator(self) -> "np.random.Generator":
        """What pk.rand draws from in the Debug space."""
        return np.random.default_rng(self.seed % 2**64)


class Random_XorShift64_Pool(RandomPool):
    def __init__(self, seed: int, num_states: int | None = None) -> None:
        super().__init__(64, seed, num_states)


class Random_XorShift1024_Pool(RandomPool):
    def __init__(self, seed: int, num_states: int | None = None) -> None:
        super().__init__(1024, seed, num_states)
