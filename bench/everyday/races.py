"""What a workload gives: its launch, and what its peers need."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pk2cpp as pk

Array = Any  # NumPy's or CuPy's.
Call = Callable[[], Any]


@dataclass
class Machine:
    xp: Any
    on_gpu: bool
    smoke: bool

    def __post_init__(self) -> None:
        self.random = self.xp.random.default_rng(13)

    def size(self, cpu: int, gpu: int, smoke: int = 40) -> int:
        return smoke if self.smoke else gpu if self.on_gpu else cpu

    def floats(self, *shape: int, low: float = 0, dtype: str = "float64") -> Array:
        """From `low` to one more."""
        return (self.random.random(shape) + low).astype(dtype)

    def integers(self, stop: int, *shape: int, dtype: str = "int32") -> Array:
        return self.random.integers(0, stop, shape).astype(dtype)

    def zeros(self, *shape: int, dtype: str = "float64") -> Array:
        return self.xp.zeros(shape, dtype)

    def near(self, count: int, each: int, reach: int) -> Array:
        """For each of `count` items, some others whose numbers are within `reach` of its own."""
        offsets = self.integers(2 * reach, count, each) - reach
        return ((self.xp.arange(count)[:, None] + offsets) % count).astype("int32")


@dataclass
class Race:
    kernel: Callable[..., Any]
    ranges: list[tuple[int, int]]
    arguments: dict[str, Any]
    outputs: list[str]

    # The body of a CUDA kernel, with a thread `t` for each point, whose indices are the workunit's.
    # An array is a macro of its indices, and each number is a constant.
    cuda: str
    lanes: int = 1  # If more, so many threads take each point, and each has its `lane`.

    # Takes the arguments, and has its own prange. Otherwise Numba gets the workunit's own body.
    numba: Callable[..., Any] | None = None
    # The kernel again without small arrays, which is then a peer, and the body that Numba gets.
    spelled_out: Callable[..., Any] | None = None
    reduces: bool = False
    tolerance: float = 1e-9
    constants: dict[str, Any] = field(default_factory=dict)

    def index_names(self) -> list[str]:
        return list(inspect.signature(self.kernel).parameters)[: len(self.ranges)]

    def with_new_outputs(self) -> dict[str, Any]:
        return self.arguments | {name: self.arguments[name].copy() for name in self.outputs}

    def launch(self, arguments: dict[str, Any]) -> Call:
        starts, stops = zip(*self.ranges, strict=True)
        policy = (
            pk.RangePolicy(starts[0], stops[0])
            if len(starts) == 1
            else pk.MDRangePolicy(list(starts), list(stops))
        )
        run = pk.parallel_reduce if self.reduces else pk.parallel_for
        return lambda: run(policy, self.kernel, **arguments)


WORKLOADS: dict[str, Callable[[Machine], Race]] = {}


def workload(make: Callable[[Machine], Race]) -> Callable[[Machine], Race]:
    WORKLOADS[make.__name__] = make
    return make
