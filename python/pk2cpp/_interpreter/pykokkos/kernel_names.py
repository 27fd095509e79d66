"""The names of `pk` that only kernels call.

The compiler knows them by name. These definitions are what the Debug space runs.
"""

import bisect
import copy
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from ..._core import Pool
from ..._language.annotations import TeamMember
from ..._language.casts import stored
from ..annotations import number_type
from ..state import running_launch, state
from ..values import KernelView, Operator, operate, plain
from .patterns import NestedRange
from .teams import Member

__all__ = [
    "TeamThreadMDRange", "TeamThreadRange", "TeamVectorRange", "ThreadVectorRange",
    "atomic_add", "atomic_and", "atomic_compare_exchange", "atomic_decrement", "atomic_div",
    "atomic_exchange", "atomic_fetch_add", "atomic_fetch_and", "atomic_fetch_div",
    "atomic_fetch_lshift", "atomic_fetch_max", "atomic_fetch_min", "atomic_fetch_mod",
    "atomic_fetch_mul", "atomic_fetch_or", "atomic_fetch_rshift", "atomic_fetch_sub",
    "atomic_fetch_xor", "atomic_increment", "atomic_lshift", "atomic_max", "atomic_min",
    "atomic_mod", "atomic_mul", "atomic_or", "atomic_rshift", "atomic_sub", "atomic_xor",
    "inclusive_scan", "lower_bound", "rand", "single", "upper_bound",
]  # fmt: skip


def _range(name: str, team: TeamMember | None, *axes: range) -> NestedRange:
    running_launch(name)
    return NestedRange(list(itertools.product(*axes)), len(axes), cast(Member | None, team))


def TeamThreadRange(team: TeamMember, *bounds: int) -> NestedRange:
    """The indices `[begin,] end`, shared out among the threads of a team."""
    return _range("TeamThreadRange", team, range(*bounds))


def TeamVectorRange(team: TeamMember, *bounds: int) -> NestedRange:
    """The indices `[begin,] end`, shared out among the threads of a team and their lanes."""
    return _range("TeamVectorRange", team, range(*bounds))


def ThreadVectorRange(team: TeamMember, *bounds: int) -> NestedRange:
    """The indices `[begin,] end`, shared out among the vector lanes of one thread."""
    return _range("ThreadVectorRange", None, range(*bounds))


def TeamThreadMDRange(team: TeamMember, *extents: int) -> NestedRange:
    """The indices of a box, shared out among the threads of a team."""
    return _range("TeamThreadMDRange", team, *map(range, extents))


@dataclass
class Once:
    """`pk.PerTeam(team)` or `pk.PerThread(team)`, inside a kernel."""

    whole_team: bool
    member: Member


def single(scope: Any, function: Callable[[], object]) -> None:
    """Calls `function` once for `pk.PerTeam(team)` or for `pk.PerThread(team)`."""
    running_launch("single")
    member = scope.member
    if not scope.whole_team or member.team_rank() == 0:
        function()
    if scope.whole_team and member.team_size() > 1:
        _broadcast(member, function)


def _broadcast(member: Member, function: Any) -> None:
    """Gives all threads the variables that `function` changed on thread 0."""
    own = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name in function._pk2cpp_body.changed and name not in state.accumulators:
            try:
                if not _is_shared(cell.cell_contents):
                    own[name] = cell, copy.deepcopy(cell.cell_contents)
            except ValueError:  # Not yet assigned.
                own[name] = cell, None
    if own:
        first = member.gather("pk.single", own)[0]
        for name, (cell, _) in own.items():
            cell.cell_contents = copy.deepcopy(first[name][1])


def _is_shared(value: Any) -> bool:
    launch = running_launch("single")
    return isinstance(value, KernelView) or any(value is holder for holder in launch.holders)


def _update(name: str, view: Any, indices: Sequence[int], change: Callable[[Any], Any]) -> Any:
    running_launch(name)
    old = view[tuple(indices)]
    view[tuple(indices)] = change(old)
    return old


def _atomics(name: str, operation: Operator) -> tuple[Callable[..., Any], Callable[..., None]]:
    def fetch(view: Any, indices: Sequence[int], value: Any) -> Any:
        return _update(fetch.__name__, view, indices, lambda old: operate(operation, old, value))

    def update(view: Any, indices: Sequence[int], value: Any) -> None:
        _update(update.__name__, view, indices, lambda old: operate(operation, old, value))

    fetch.__name__ = fetch.__qualname__ = f"atomic_fetch_{name}"
    update.__name__ = update.__qualname__ = f"atomic_{name}"
    update.__doc__ = f"Applies `{name}` to the element at `indices`, in one indivisible step."
    fetch.__doc__ = f"{update.__doc__} Gives the old value."
    return fetch, update


def _divide(dividend: Any, divisor: Any) -> Any:
    return dividend // divisor if isinstance(dividend, np.integer) else dividend / divisor


atomic_fetch_add, atomic_add = _atomics("add", operator.add)
atomic_fetch_sub, atomic_sub = _atomics("sub", operator.sub)
atomic_fetch_mul, atomic_mul = _atomics("mul", operator.mul)
atomic_fetch_div, atomic_div = _atomics("div", _divide)
atomic_fetch_mod, atomic_mod = _atomics("mod", operator.mod)
atomic_fetch_min, atomic_min = _atomics("min", min)
atomic_fetch_max, atomic_max = _atomics("max", max)
atomic_fetch_and, atomic_and = _atomics("and", operator.and_)
atomic_fetch_or, atomic_or = _atomics("or", operator.or_)
atomic_fetch_xor, atomic_xor = _atomics("xor", operator.xor)
atomic_fetch_lshift, atomic_lshift = _atomics("lshift", operator.lshift)
atomic_fetch_rshift, atomic_rshift = _atomics("rshift", operator.rshift)


def atomic_increment(view: Any, indices: Sequence[int]) -> None:
    """Adds 1 to the element at `indices`, in one indivisible step."""
    _update("atomic_increment", view, indices, lambda old: plain(old) + 1)


def atomic_decrement(view: Any, indices: Sequence[int]) -> None:
    """Subtracts 1 from the element at `indices`, in one indivisible step."""
    _update("atomic_decrement", view, indices, lambda old: plain(old) - 1)


def atomic_exchange(view: Any, indices: Sequence[int], value: Any) -> Any:
    """Stores `value` at `indices`, and gives the old value."""
    return _update("atomic_exchange", view, indices, lambda _: value)


def atomic_compare_exchange(view: Any, indices: Sequence[int], expected: Any, new: Any) -> Any:
    """Stores `new` at `indices` if `expected` is there, and gives the old value."""
    return _update(
        "atomic_compare_exchange",
        view,
        indices,
        lambda old: new if old == stored(view.dtype, expected) else old,
    )


def rand(dtype: Any) -> Any:
    """A float in [0, 1), or an integer from 0 up, from the pool among the fields or arguments."""
    holders = running_launch("rand").holders
    pools: dict[int, Any] = {id(holder): holder for holder in holders if isinstance(holder, Pool)}
    kind = number_type(dtype)
    if len(pools) != 1 or kind is None:
        raise TypeError("pk.rand needs a dtype, and one random pool among the fields or arguments")
    (pool,) = pools.values()
    generator, element = pool.generator, kind.dtype
    if element.kind == "f":
        return kind(generator.random(dtype=element))
    if element.kind == "c":
        return kind(generator.random(), generator.random())
    return kind(generator.integers(2 if element.kind == "b" else np.iinfo(element).max, dtype="u8"))


def inclusive_scan(team: TeamMember, view: Any, size: int | None = None) -> None:
    """Replaces the first `size` elements with their running sums. The whole team calls it."""
    running_launch("inclusive_scan")
    cast(Member, team).gather("pk.inclusive_scan")
    if team.team_rank() == 0:  # It goes on first, so the others find this done.
        view.data[:size] = np.cumsum(view.data[:size], dtype=view.dtype)


def lower_bound(view: Any, size: int, value: Any) -> int:
    """The place of the first of `size` sorted elements that is not less than `value`."""
    return bisect.bisect_left(view, value, 0, size)


def upper_bound(view: Any, size: int, value: Any) -> int:
    """The place of the first of `size` sorted elements that is greater than `value`."""
    return bisect.bisect_right(view, value, 0, size)
