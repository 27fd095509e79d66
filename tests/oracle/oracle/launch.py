"""Policies, reducers and launches, all run in index order."""

import inspect
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from oracle.values import View, convert, kernel_code, plain, state

Body = Callable[..., Any]
REDUCERS = "Sum Prod Min Max BAnd BOr LAnd LOr MinLoc MaxLoc MinMax MinMaxLoc".split()


@dataclass
class Policy:
    points: list[tuple[Any, ...]]  # The leading arguments of each call of the body.
    rank: int = 1

    def set_scratch_size(self, *_: Any) -> "Policy":
        return self

    def league_size(self) -> int:
        return len(self.points)


@dataclass
class TeamMember:
    index: int
    count: int

    def league_rank(self) -> int:
        return self.index

    def league_size(self) -> int:
        return self.count

    def team_rank(self) -> int:
        return 0

    def team_size(self) -> int:
        return 1

    def team_barrier(self) -> None:
        """One thread has nobody to wait for."""

    def team_scratch(self, level: int) -> None:
        """A scratch view brings its own memory."""

    thread_scratch = team_scratch


class RandomPool:
    def __init__(self, seed: int, _states: int = 0) -> None:
        self.generator = np.random.default_rng(seed)


def integers(arguments: tuple[Any, ...]) -> list[int]:
    return [int(argument) for argument in arguments if isinstance(argument, int | np.integer)]


def range_policy(*arguments: Any) -> Policy:
    return Policy([(index,) for index in range(*integers(arguments))])


def md_range_policy(begin: list[int], end: list[int], *_: Any, **__: Any) -> Policy:
    return Policy(list(itertools.product(*map(range, begin, end))), len(begin))


def team_md_range(_team: TeamMember, *extents: int) -> Policy:
    return md_range_policy([0] * len(extents), list(extents))


def team_policy(*arguments: Any) -> Policy:
    count = integers(arguments)[0]
    return Policy([(TeamMember(index, count),) for index in range(count)])


def identity(reducer: str, kind: Any) -> Any:
    dtype = np.dtype(kind)
    low, high = (
        (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-math.inf, math.inf)
    )
    # The fields are in the order of the tuple that the launch returns.
    return {
        "Prod": 1, "Min": high, "Max": low, "BAnd": -1, "LAnd": 1,
        "MinLoc": SimpleNamespace(val=high, loc=-1),
        "MaxLoc": SimpleNamespace(val=low, loc=-1),
        "MinMax": SimpleNamespace(min_val=high, max_val=low),
        "MinMaxLoc": SimpleNamespace(min_val=high, min_loc=-1, max_val=low, max_loc=-1),
    }.get(reducer, 0)  # fmt: skip


def result_of(accumulator: Any) -> Any:
    if isinstance(accumulator, SimpleNamespace):
        return tuple(map(plain, vars(accumulator).values()))
    return plain(accumulator)


def split(arguments: tuple[Any, ...]) -> tuple[Policy, Any, tuple[Any, ...]]:
    """The policy, the body and what follows them. The label is dropped."""
    labelled = arguments[0] is None or isinstance(arguments[0], str)
    policy, body, *rest = arguments[labelled:]
    for member in vars(getattr(body, "__self__", SimpleNamespace())).values():
        if isinstance(member, RandomPool):
            state.pool = member
    return policy if isinstance(policy, Policy) else range_policy(policy), body, tuple(rest)


def as_views(keywords: dict[str, Any]) -> dict[str, Any]:
    return {
        name: View.of(value) if isinstance(value, np.ndarray | list) else value
        for name, value in keywords.items()
    }


def parallel_for(*arguments: Any, **keywords: Any) -> None:
    policy, body, rest = split(arguments)
    if isinstance(body, list):
        calls = [(part, as_views(keywords[f"args_{k}"])) for k, part in enumerate(body)]
    else:
        calls = [(body, as_views(keywords))]
    with kernel_code():
        for point, (part, named) in itertools.product(policy.points, calls):
            value = part(*point, **named)
            if rest and value is not None:
                rest[0][point] = value


def fold(
    policy: Policy,
    body: Body,
    reducer: Any,
    start: Any,
    flags: list[bool],
    keywords: dict[str, Any],
) -> Any:
    reducers = reducer if isinstance(reducer, tuple) else itertools.repeat(reducer)
    parameters = list(inspect.signature(body).parameters.values())[policy.rank :]
    unbound = [p for p in parameters if p.name not in keywords and p.default is p.empty]
    kinds = {
        p.name: float if p.annotation is p.empty else p.annotation
        for p in unbound[: len(unbound) - len(flags)]
    }
    named = as_views(keywords)
    with kernel_code():
        totals = [identity(*pair) for pair in zip(reducers, kinds.values(), strict=False)]
        if start is not None:
            totals = list(start) if isinstance(start, tuple) else [start]
        for point in policy.points:
            value = body(*point, *map(convert, kinds.values(), totals), *flags, **named)
            totals = (
                [value]
                if body.__name__ == "<lambda>"
                else [state.last_locals[name] for name in kinds]
            )
        results = tuple(map(result_of, map(convert, kinds.values(), totals)))
    return results if len(results) > 1 else results[0]


def parallel_reduce(
    *arguments: Any, reducer: Any = "Sum", initial_value: Any = None, **keywords: Any
) -> Any:
    policy, body, rest = split(arguments)
    return fold(policy, body, reducer, rest[0] if rest else initial_value, [], keywords)


def parallel_scan(*arguments: Any, **keywords: Any) -> Any:
    policy, body, _ = split(arguments)
    return fold(policy, body, "Sum", None, [True], keywords)


def execute(_space: Any, workload: Any) -> None:
    methods = list(vars(type(workload)).values())
    with kernel_code():
        next(m for m in methods if getattr(m, "role", "") == "main")(workload)
    for method in methods:
        if getattr(method, "role", "") == "callback":
            method(workload)
