"""Runs a launch, in order of index."""

import itertools
import sys
from typing import Any

import numpy as np

from .. import _sources
from .._errors import TranslationError
from .._policies import MDRangePolicy, Policy, RangePolicy, TeamPolicy
from . import debugger, outside
from .annotations import Kind, SequenceOf, ViewOf
from .patterns import Pattern, in_kernel
from .state import Launch, state
from .teams import Member, Team
from .values import KernelView


def _argument(value: Any, kind: Kind | None) -> Any:
    if not isinstance(value, list):
        return outside.value(value)
    while isinstance(kind, SequenceOf):
        kind = kind.items[0]
    copy = np.array(value, getattr(kind, "dtype", None))
    copy.flags.writeable = False
    return KernelView(copy)


def _run_teams(pattern: Pattern, policy: TeamPolicy) -> list[Any]:
    team = Team(policy)

    def work(rank: int) -> list[Any]:
        totals = pattern.identities()
        for league_rank in range(policy.league_size):
            totals = pattern.run([(Member(team, league_rank, rank),)], totals)
            team.gather(rank, "the end of the kernel")
        return totals

    return pattern.join(team.run(work))


def _run(pattern: Pattern, policy: Policy) -> list[Any]:
    if isinstance(policy, TeamPolicy):
        return _run_teams(pattern, policy)
    if isinstance(policy, RangePolicy):
        return pattern.run(zip(range(policy.begin, policy.end)), pattern.identities())
    points = itertools.product(*map(range, policy.begin, policy.end))
    return pattern.run(points, pattern.identities())


def _with_final(pattern: Pattern, functor: Any, totals: list[Any]) -> Any:
    """The result of a reduction, once the functor's `final` has had its say."""
    final = getattr(type(functor), "final", None)
    if pattern.name == "reduce" and getattr(final, "_pk2cpp_role", None) == "function":
        replacement = outside.prepare(functor.final)(pattern.result(totals, in_kernel))
        if replacement is not None:
            totals = [pattern.accumulators[0].kind(replacement)]
    return pattern.result(totals)


def _launch(
    name: str, policy: Policy, workunit: Any, arguments: dict[str, Any], reducers: tuple[Any, ...]
) -> Any:
    body = outside.prepare(workunit)
    if not hasattr(body, "_pk2cpp_body"):
        try:
            _sources.text_of(workunit)
        except OSError as error:
            raise TranslationError(str(error)) from None
        raise TranslationError(f"the source of '{workunit.__name__}' is not where its code says")
    kinds = body._pk2cpp_body.parameters
    given = {key: _argument(value, kinds.get(key)) for key, value in arguments.items()}

    functor = getattr(workunit, "__self__", None)
    fields = getattr(functor, "__dict__", {})
    assert state.launch is not None
    state.launch.holders = [functor, *arguments.values(), *fields.values()]
    for values, declared in ((given, kinds), (fields, outside.field_kinds(functor))):
        for key, kind in declared.items():
            if isinstance(kind, ViewOf) and kind.item.declared is None and key in values:
                state.launch.real = outside.value(values[key]).dtype

    rank = len(policy.begin) if isinstance(policy, MDRangePolicy) else 1
    pattern = Pattern(name, body, rank, reducers, given)
    return _with_final(pattern, functor, _run(pattern, policy))


def launch(
    name: str, policy: Policy, workunit: Any, arguments: dict[str, Any], reducers: tuple[Any, ...]
) -> Any:
    """Runs the pattern called "for", "reduce" or "scan", and gives its result."""
    outer, state.launch = state.launch, Launch()
    try:
        debugger.step_over_our_code(getattr(sys.gettrace(), "__self__", None))
        with np.errstate(all="ignore"):
            return _launch(name, policy, workunit, arguments, reducers)
    finally:
        state.launch = outer
