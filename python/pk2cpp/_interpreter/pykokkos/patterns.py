"""Loops, reductions and scans over one thread's share of the indices."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import Any

import numpy as np

from ..._language.libraries import library_name
from ..._language.reducers import JOINS
from ..._runtime.errors import TranslationError
from ..annotations import Extremes, Kind, Number, ViewOf
from ..state import state
from ..values import NUMBERS, plain
from .teams import Member

Point = tuple[Any, ...]  # The leading arguments of one call of a body.

# The fields are in the order of the tuple that the reduction returns.
_FIELDS = {
    "MinLoc": ("val", "loc"),
    "MaxLoc": ("val", "loc"),
    "MinMax": ("min_val", "max_val"),
    "MinMaxLoc": ("min_val", "min_loc", "max_val", "max_loc"),
}
_NOWHERE = 2**63 - 1  # The place of the extreme of no values.


@dataclass
class Accumulator:
    name: str
    kind: Number
    reducer: str

    def _is_minimum(self, field: str) -> bool:
        return field.startswith("min") or self.reducer in ("Min", "MinLoc")

    def _limit(self, field: str) -> Any:
        dtype = self.kind.dtype
        low, high = (False, True) if dtype.kind == "b" else (-math.inf, math.inf)
        if dtype.kind in "iu":
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return self.kind(high if self._is_minimum(field) else low)

    def convert(self, value: Any) -> Any:
        return self.kind.convert(value)

    def identity(self) -> Any:
        if fields := _FIELDS.get(self.reducer):
            return Extremes(**{f: _NOWHERE if "loc" in f else self._limit(f) for f in fields})
        if self.reducer in ("Min", "Max"):
            return self._limit("")
        return self.kind({"Prod": 1, "LAnd": 1, "BAnd": -1}.get(self.reducer, 0))

    def join(self, first: Any, second: Any) -> Any:
        if self.reducer in JOINS:
            return self.kind(JOINS[self.reducer](first, second))
        joined = dict(vars(first))
        for value in (field for field in joined if field.endswith("val")):
            place = value.replace("val", "loc")
            ours, theirs = joined[value], vars(second)[value]
            better = theirs < ours if self._is_minimum(value) else theirs > ours
            if better or (theirs == ours and vars(second).get(place, 0) < joined.get(place, 0)):
                joined.update({f: vars(second)[f] for f in (value, place) if f in joined})
        return Extremes(**joined)


class ArrayAccumulator(Accumulator):
    """Each element of a small array is reduced by itself."""

    def __init__(self, name: str, like: Any, reducer: str) -> None:
        super().__init__(name, Number(like.dtype), reducer)
        self.shape = like.shape

    def convert(self, value: Any) -> Any:
        return np.asarray(value, self.kind.dtype)

    def identity(self) -> Any:
        return np.full(self.shape, super().identity(), self.kind.dtype)

    def join(self, first: Any, second: Any) -> Any:
        return self.convert(np.vectorize(super().join)(first, second))


def _accumulator(name: str, kind: Kind | None, reducer: Any) -> Accumulator:
    which = "Sum" if reducer is None else library_name(reducer)[0].removeprefix("pk.")
    if which not in JOINS and which not in _FIELDS:
        raise TypeError(f"{reducer!r} is not a reducer, such as pk.Sum or pk.Max")
    if isinstance(kind, ViewOf):
        return ArrayAccumulator(name, np.zeros(kind.shape, kind.item.element), which)
    if not isinstance(kind, Number):
        kind = Number(np.dtype({"B": "int64", "L": "bool"}.get(which[0], "float64")), weak=True)
    return Accumulator(name, kind.of_variable(), which)


class Pattern:
    """A body, with the arguments and accumulators that a launch or a nested range gives it."""

    def __init__(
        self,
        name: str,
        function: Any,
        rank: int,
        reducers: Sequence[Any] = (),
        arguments: dict[str, Any] | None = None,
        like: Any = None,
    ) -> None:
        self.name, self.function, self.arguments = name, function, dict(arguments or {})
        self.body = function._pk2cpp_body
        self.first = rank + isinstance(function, MethodType)
        later = list(self.body.parameters.items())[self.first :]
        count = 0 if name == "for" else max(1, len(reducers))
        while name == "reduce" and later[count:] and getattr(later[count][1], "accumulates", False):
            count += 1
        if len(later) < count:
            raise TypeError(f"'{function.__name__}' has no parameter for an accumulator")
        self.accumulators = [
            _accumulator(parameter, kind, reducers[k % len(reducers)] if reducers else None)
            for k, (parameter, kind) in enumerate(later[:count])
        ]
        if like is not None:
            self.accumulators = [
                ArrayAccumulator(a.name, like, a.reducer) for a in self.accumulators
            ]
        for parameter, _ in later[:count]:
            given = self.arguments.pop(parameter, 0)
            if not isinstance(given, NUMBERS) or given != 0:
                raise TranslationError(
                    f"'{parameter}' is the accumulator of '{function.__name__}', so a launch can "
                    "give it only zero; start from another value with 'initial_value'"
                )

    def identities(self) -> list[Any]:
        return [accumulator.identity() for accumulator in self.accumulators]

    def run(self, points: Iterable[Point], totals: list[Any], final: bool = True) -> list[Any]:
        """Calls the body for each point, and gives what becomes of the accumulators."""
        flag = (final,) if self.name == "scan" else ()
        outer = state.accumulators
        state.accumulators += tuple(accumulator.name for accumulator in self.accumulators)
        try:
            for point in points:
                result = self.function(*point, *totals, *flag, **self.arguments)
                left = (result,) if self.body.is_lambda else state.last_parameters[self.first :]
                totals = [a.convert(x) for a, x in zip(self.accumulators, left, strict=False)]
        finally:
            state.accumulators = outer
        return totals

    def join(self, shares: Iterable[list[Any]]) -> list[Any]:
        shares = list(shares) or [self.identities()]
        return [
            functools.reduce(accumulator.join, (share[k] for share in shares))
            for k, accumulator in enumerate(self.accumulators)
        ]

    def result(self, totals: list[Any], number: Callable[[Any], Any] = plain) -> Any:
        results = tuple(
            tuple(map(number, vars(x).values())) if isinstance(x, Extremes) else number(x)
            for x in totals
        )
        return results if len(results) > 1 else next(iter(results), None)


@dataclass
class NestedRange:
    """Indices that the threads of a team share out, or that one thread's lanes run."""

    points: list[Point]
    rank: int
    member: Member | None  # None if the thread runs them all.

    def share(self) -> list[Point]:
        if self.member is None:
            return self.points
        length = -(-len(self.points) // self.member.team_size())
        start = length * self.member.team_rank()
        return self.points[start : start + length]


def in_kernel(value: Any) -> Any:
    """A result as a kernel gets it: a double is Python's own, and other types stay as they are."""
    return value.item() if isinstance(value, np.float64) else value


def nested(
    name: str,
    indices: NestedRange,
    function: Any,
    initial_value: Any = None,
    *,
    reducer: Any = None,
) -> Any:
    """`pk.parallel_for`, `pk.parallel_reduce` and `pk.parallel_scan` inside a kernel."""
    if not isinstance(indices, NestedRange):
        raise TypeError("a kernel's parallel loop needs a range such as pk.TeamThreadRange")
    reducers = reducer if isinstance(reducer, tuple) else () if reducer is None else (reducer,)
    like = (
        None
        if isinstance(initial_value, tuple) or np.ndim(initial_value) == 0
        else np.asarray(initial_value)
    )
    pattern = Pattern(name, function, indices.rank, reducers, like=like)
    member, points = indices.member, indices.share()
    if name == "for" or member is None or member.team_size() == 1:
        totals = pattern.run(points, pattern.identities())
    else:
        own = pattern.run(points, pattern.identities(), final=False)
        shares = member.gather(f"a team's pk.parallel_{name}", own)
        if name == "scan":
            pattern.run(points, pattern.join(shares[: member.team_rank()]))
        totals = pattern.join(shares)
    if initial_value is not None:
        starts = list(initial_value) if isinstance(initial_value, tuple) else [initial_value]
        starts = [a.convert(x) for a, x in zip(pattern.accumulators, starts, strict=True)]
        totals = pattern.join([starts, totals])
    return pattern.result(totals, in_kernel)
