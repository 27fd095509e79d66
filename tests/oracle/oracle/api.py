"""The names that `import pykokkos` gives."""

import bisect
import enum
import functools
import math
import operator
import re
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from oracle import launch, sorting
from oracle.values import Acc, Dtype, View, ViewType, state

Function = Callable[..., Any]

ENUMS = {
    "ExecutionSpace": "Default Serial OpenMP Threads Cuda HIP Debug DebugOpenMP DebugCuda DebugHIP",
    "MemorySpace": "MemorySpaceDefault HostSpace CudaSpace CudaUVMSpace HIPSpace",
    "Layout": "LayoutDefault LayoutLeft LayoutRight",
    "Trait": "TraitDefault Atomic RandomAccess Restrict Unmanaged",
    "Iterate": "Left Right",
}
DTYPES = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
ATOMICS: dict[str, Function] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "mod": operator.mod,
    "div": lambda a, b: a / b if isinstance(a, np.floating) else a // b, "min": min, "max": max,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "lshift": operator.lshift, "rshift": operator.rshift,
}  # fmt: skip
# These choose where and how a kernel runs, not what it computes.
WITHOUT_EFFECT = """fence flush initialize finalize enable_uvm disable_uvm set_default_space
    get_default_space PerTeam PerThread Rank ViewTypeInfo"""


def never_raising(name: str, function: Function) -> Function:
    """In a kernel, a domain error gives NaN or infinity."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, OverflowError):
            if not state.in_kernel:
                raise
            return getattr(np, name)(*map(float, arguments))

    return call


MATH: dict[str, Function] = {
    **{
        name: never_raising(name, f)
        for name, f in vars(math).items()
        if name[0] != "_" and callable(f)
    },
    "fmin": np.fmin,
    "fmax": np.fmax,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}


def bessel(order: int, x: float) -> float:
    """The power series, which is accurate for small arguments."""
    return sum(
        (-1) ** k * (x / 2) ** (2 * k + order) / (math.factorial(k) * math.factorial(k + order))
        for k in range(40)
    )


def printf(text: str, *arguments: Any) -> None:
    print(re.sub(r"(%%)|(%[-+ #\d.]*)[lh]+", r"\1\2", text) % arguments, end="")


def decorator(role: str) -> Function:
    def mark(target: Any = None, **_options: Any) -> Any:
        if target is None:
            return mark
        target.role = role
        return target

    return mark


def atomic_fetch(update: Function, view: View, indices: list[int], *operands: Any) -> Any:
    old = view[tuple(indices)]
    view[tuple(indices)] = update(old, *operands)
    return old


def inclusive_scan(_team: launch.TeamMember, view: View, size: int | None = None) -> None:
    view.data[:size] = np.cumsum(view.data[:size])


def rand(kind: Any) -> Any:
    generator = state.pool.generator
    dtype = np.dtype(kind)
    return kind(
        generator.random() if dtype.kind == "f" else generator.integers(np.iinfo(dtype).max)
    )


class Timer:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.start = time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self.start


def module() -> ModuleType:
    names: dict[str, Any] = {
        **MATH,
        **{name: Dtype(name) for name in DTYPES.split()},
        **{name: name for name in launch.REDUCERS},
        **{name: lambda *_, **__: None for name in WITHOUT_EFFECT.split()},
        **{
            name: decorator(name)
            for name in "workunit functor workload main callback function classtype".split()
        },
        **{f"{kind}View{rank}D": ViewType() for kind in ("", "Scratch") for rank in range(9)},
        **{
            f"atomic_fetch_{name}": functools.partial(atomic_fetch, f)
            for name, f in ATOMICS.items()
        },
        **{
            name: getattr(launch, name)
            for name in "parallel_for parallel_reduce parallel_scan execute TeamMember".split()
        },
        **dict.fromkeys(
            "RangePolicy TeamThreadRange ThreadVectorRange TeamVectorRange".split(),
            launch.range_policy,
        ),
        **dict.fromkeys(["Random_XorShift64_Pool", "Random_XorShift1024_Pool"], launch.RandomPool),
        **dict.fromkeys(["BinOp1D", "BinOp3D"], sorting.BinOp),
        **dict.fromkeys(["array", "asarray", "from_numpy", "from_cupy"], View.of),
        **dict.fromkeys(["double", "real"], Dtype("float64")),
        "float": Dtype("float32"),
        "bool": Dtype("bool"),
        "int": int,
        "cpp_auto": None,
        "AUTO": "auto",
        "Acc": Acc,
        "View": View,
        "Timer": Timer,
        "BinSort": sorting.BinSort,
        "MDRangePolicy": launch.md_range_policy,
        "TeamThreadMDRange": launch.team_md_range,
        "TeamPolicy": launch.team_policy,
        "single": lambda _scope, body: body(),
        "printf": printf,
        "rand": rand,
        "inclusive_scan": inclusive_scan,
        "lower_bound": lambda view, size, value: bisect.bisect_left(view, value, 0, size),
        "upper_bound": lambda view, size, value: bisect.bisect_right(view, value, 0, size),
        "cyl_bessel_j0": functools.partial(bessel, 0),
        "cyl_bessel_j1": functools.partial(bessel, 1),
        "atomic_add": functools.partial(atomic_fetch, operator.add),
        "atomic_increment": functools.partial(atomic_fetch, lambda old: old + 1),
        "atomic_compare_exchange": functools.partial(
            atomic_fetch, lambda old, expected, new: new if old == expected else old
        ),
    }
    for name, members in ENUMS.items():
        names[name] = enum.Enum(name, {member: member for member in members.split()})  # type: ignore[misc]
        names.update(names[name].__members__)
    result = ModuleType("pykokkos")
    vars(result).update(names)
    return result
