"""Launches. The extension module repeats a launch that it has seen; every other one comes here."""

import copy
import enum
import operator
import re
import sys
import time
import types
import warnings
from typing import Any

import numpy as np

from .. import _core
from .._core import parallel_for, parallel_reduce, parallel_scan
from .._language.annotations import ScratchView1D
from .._language.policies import MDRangePolicy, PerTeam, Policy, RangePolicy, TeamPolicy
from .._language.reducers import JOINS
from .._runtime import blas, errors, profiling, settings, spaces
from . import ahead, describe, recompiling

__all__ = ["parallel_for", "parallel_reduce", "parallel_scan"]

# The name under which the compiler takes the view in parallel_for(n, lambda i: ..., view).
_OUTPUT = "<output>"


class Goal(enum.Enum):
    TRANSLATE = enum.auto()
    COMPILE = enum.auto()
    RUN = enum.auto()


def _as_policy(policy: Any) -> Policy:
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, range):
        if policy.step != 1:
            raise ValueError("a range that is a policy must have a step of 1")
        return RangePolicy(policy.start, policy.stop)
    if isinstance(policy, tuple) and policy:
        return MDRangePolicy([0] * len(policy), policy) if policy[1:] else _as_policy(policy[0])
    try:
        return RangePolicy(0, operator.index(policy))
    except TypeError:
        raise TypeError(
            f"expected a policy, a number of iterations, a range or a shape, "
            f"found {type(policy).__name__}"
        ) from None


def _function_of(workunit: Any) -> types.FunctionType:
    function = workunit.__func__ if isinstance(workunit, types.MethodType) else workunit
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"expected a workunit, found {type(workunit).__name__}")
    return function


def _take_option(name: str, workunit: Any, arguments: dict[str, Any]) -> Any:
    """A keyword of the launch itself, unless the workunit has a parameter of that name."""
    code = _function_of(workunit).__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return None if name in parameters else arguments.pop(name, None)


def _own_parameters(
    pattern: str, policy: Policy, workunit: Any, arguments: dict[str, Any]
) -> tuple[tuple[str, ...], int]:
    """Those that follow what the launch itself supplies, and how many of them have no default."""
    function = _function_of(workunit)
    code = function.__code__
    first = (function is not workunit) + (
        len(policy.end) if isinstance(policy, MDRangePolicy) else 1
    )
    reducers = arguments.get("reducer")
    first += {"for": 0, "scan": 2}.get(
        pattern, len(reducers) if isinstance(reducers, tuple | list) else 1
    )
    names = code.co_varnames[first : code.co_argcount]
    while (
        pattern == "reduce"
        and names
        and re.match(r"(\w+\.)?Acc\b", str(function.__annotations__.get(names[0])))
    ):
        names = names[1:]
    return names, max(len(names) - len(function.__defaults__ or ()), 0)


class _ScratchInputs:
    """What the function that counts scratch elements reads: the arguments, else the policy."""

    def __init__(self, policy: TeamPolicy, arguments: dict[str, Any]) -> None:
        vars(self).update(arguments, _pk2cpp_policy=policy)

    def __getattr__(self, name: str) -> int:
        if name not in ("league_size", "team_size", "vector_length"):
            raise AttributeError(f"this launch has no argument '{name}'")
        size: int | None = getattr(vars(self)["_pk2cpp_policy"], name)
        if size is None:
            raise ValueError(f"a scratch size reads '{name}', which this policy leaves to pk.AUTO")
        return size


def _with_declared_scratch(policy: Policy, workunit: Any, arguments: dict[str, Any]) -> Policy:
    declared = getattr(workunit, "_pk2cpp_options", {}).get("scratch")
    if not isinstance(declared, (list, tuple)) or not declared:
        return policy
    if not isinstance(policy, TeamPolicy):
        raise TypeError(f"'{workunit.__name__}' has scratch memory, so it needs a TeamPolicy")
    inputs = (_ScratchInputs(policy, arguments), getattr(workunit, "__self__", None))
    totals: dict[int, int] = {}
    for dtype, size, *rest in declared:
        count = size(*inputs[: size.__code__.co_argcount]) if callable(size) else size
        level = rest[0] if rest else 0
        view: Any = ScratchView1D
        totals[level] = totals.get(level, 0) + view[dtype].shmem_size(count)
    reserved = dict(enumerate(policy.scratch[::2]))
    policy = copy.copy(policy)
    for level, total in totals.items():
        policy.set_scratch_size(level, PerTeam(max(total, reserved.get(level, 0))))
    return policy


def _with_initial_value(result: Any, initial: Any, reducers: tuple[Any, ...]) -> Any:
    names = [reducer.name for reducer in reducers] or ["Sum"]
    if isinstance(initial, np.ndarray):
        join = {"Sum": np.add, "Prod": np.multiply, "Min": np.minimum, "Max": np.maximum}[names[0]]
        return join(initial, result)
    several = isinstance(result, tuple)
    results, starts = (result, initial) if several else ((result,), (initial,))
    fits = isinstance(starts, (tuple, list)) and len(starts) == len(results)
    if not fits or not set(names) <= set(JOINS):
        raise TypeError("this initial value does not fit the reduction's result")
    combined = tuple(
        JOINS[name](type(value)(start), value)
        for name, start, value in zip(names * len(results), starts, results, strict=False)
    )
    return combined if several else combined[0]


def _runs_in_order(policy: Policy) -> bool:
    if isinstance(policy, RangePolicy) and policy.end - policy.begin <= 1:
        return True
    return policy.space is spaces.ExecutionSpace.Serial and settings.current.space is None


def _report(kernel: _core.Kernel, in_order: bool) -> None:
    for text in re.split(r"(?m)^(?=\S.*:\d+:\d+: warning: )", kernel.warnings):
        found = re.match(r"(.*):(\d+):\d+: warning: (.*)", text)
        if found and not (in_order and found[3].endswith(("[race]", "[partial-result]"))):
            warnings.warn_explicit(found[3], errors.KernelWarning, found[1], int(found[2]))
    if settings.current.explain:
        sys.stderr.write(kernel.remarks)


def _run(
    pattern: str,
    label: str | None,
    policy: Policy,
    target: _core.Target,
    workunit: Any,
    arguments: dict[str, Any],
    *,
    direct: bool,
    goal: Goal,
    options: settings.Settings = settings.current,
    by_position: int = 0,
) -> Any:
    """`direct` says that the extension module can repeat this launch by itself."""
    request = _core.Request(pattern, label, policy, target, workunit, arguments)
    if goal is Goal.TRANSLATE:
        return request.translate(options)
    kernel = request.find()
    if kernel is None:
        recompiling.note(request.path_to_change(), workunit, arguments)
        start = time.monotonic()
        kernel = request.translate(options)
        _report(kernel, pattern != "program" and _runs_in_order(policy))
        if goal is Goal.RUN and not kernel.is_built():
            ahead.build_siblings(workunit, arguments, target, policy.space)
        request.install(kernel, direct)
        profiling.note_compilation(kernel.name, start)
    kernel.by_position = by_position or kernel.by_position
    return request.run(kernel) if goal is Goal.RUN else None


def _interpret(
    pattern: str, policy: Policy, workunit: Any, arguments: dict[str, Any], reducers: Any, like: Any
) -> Any:
    from .._interpreter.pykokkos.launches import launch  # Most processes never need it.

    if _OUTPUT in arguments:
        output, body = arguments.pop(_OUTPUT), workunit

        def workunit(i: int) -> None:
            output[i] = body(i)

    return launch(pattern, policy, workunit, arguments, reducers, like)


def _launch(
    pattern: str, given: tuple[Any, ...], arguments: dict[str, Any], goal: Goal = Goal.RUN
) -> Any:
    label = None
    if given and (given[0] is None or isinstance(given[0], str)):
        label, given = given[0], given[1:]
    if len(given) < 2:
        raise TypeError("expected a policy and a workunit, then its arguments")
    asked, workunit, *trailing = given
    policy = _as_policy(asked)
    if isinstance(workunit, (list, tuple)) and pattern == "for":
        # Iterations are independent, so one kernel after the other gives the same result.
        each = [dict(arguments.pop(f"args_{k}", None) or {}) for k in range(len(workunit))]
        if arguments:
            raise TypeError(f"a list of kernels takes no argument '{next(iter(arguments))}'")
        for kernel, keywords in zip(workunit, each, strict=True):
            _launch(pattern, (label, policy, kernel), keywords, goal)
        return None

    initial, by_position = _take_option("initial_value", workunit, arguments), 0
    if len(trailing) == 1 and pattern == "for" and workunit.__name__ == "<lambda>":
        arguments[_OUTPUT] = trailing[0]
    elif trailing:
        names, required = _own_parameters(pattern, policy, workunit, arguments)
        # As in PyKokkos, one value is the initial one, unless the workunit lacks an argument.
        if len(trailing) == 1 and pattern == "reduce" and arguments.keys() >= set(names[:required]):
            initial = trailing[0]
        elif len(trailing) > len(names) or not arguments.keys().isdisjoint(names[: len(trailing)]):
            raise TypeError(
                f"'{workunit.__name__}' has no parameter left for some of these arguments"
            )
        else:
            arguments.update(zip(names, trailing, strict=False))
            by_position = len(trailing)
    if initial is not None and pattern != "reduce":
        raise TypeError("only pk.parallel_reduce takes an initial value")
    if pattern == "scan" and not isinstance(policy, RangePolicy):
        raise TypeError("a scan needs a RangePolicy")

    plain = dict(arguments)
    reducer = _take_option("reducer", workunit, plain)
    reducers = tuple(reducer) if isinstance(reducer, (tuple, list)) else (reducer,) * bool(reducer)
    sized = _with_declared_scratch(policy, workunit, plain)
    is_array = isinstance(initial, np.ndarray)  # It gives the accumulator its type.
    if spaces.is_interpreted(policy.space):
        result = (
            _interpret(pattern, sized, workunit, plain, reducers, initial if is_array else None)
            if goal is Goal.RUN
            else None
        )
    else:
        target, direct = spaces.target_of(policy.space), sized is policy and not is_array
        if is_array:
            arguments["initial_value"] = initial
        _core.remember_target(policy.space if policy is asked else None, target)
        result = _run(
            pattern,
            label,
            sized,
            target,
            workunit,
            arguments,
            direct=direct,
            goal=goal,
            by_position=by_position if direct else 0,
        )
    return (
        result
        if initial is None or goal is not Goal.RUN
        else _with_initial_value(result, initial, reducers)
    )


def prepare(target: Any, given: tuple[Any, ...], arguments: dict[str, Any], goal: Goal) -> Any:
    """Takes the call `target(*given, **arguments)` only as far as the goal."""
    if target in (parallel_for, parallel_reduce, parallel_scan):
        return _launch(target.__name__.removeprefix("parallel_"), given, arguments, goal)
    if not hasattr(target, "_pk2cpp_bind"):
        raise TypeError(
            "expected a function under pk.jit, or a launch and its arguments, "
            "as in (pk.parallel_for, n, workunit, x=x)"
        )
    function, bound = target._pk2cpp_bind(given, arguments)
    return None if spaces.is_interpreted(None) else call_program(function, bound, goal)


def precompile(launch: Any, /, *given: Any, **arguments: Any) -> None:
    """Compiles what `launch(*given, **arguments)` would run, and runs nothing.

    `launch` is parallel_for, parallel_reduce, parallel_scan, or an array function. Tiny arrays of
    the right types and layouts will do: they give the kernel that serves every size.
    """
    prepare(launch, given, arguments, Goal.COMPILE)


def call_program(
    function: Any,
    arguments: dict[str, Any],
    goal: Goal = Goal.RUN,
    options: settings.Settings = settings.current,
) -> Any:
    """Runs an array function in the default space."""
    blas.locate()
    policy = RangePolicy(0, 0)
    target = spaces.target_of(policy.space)
    _core.remember_target(None, target)
    return _run(
        "program",
        None,
        policy,
        target,
        function,
        arguments,
        direct=False,
        goal=goal,
        options=options,
    )


_core.connect(
    launch=_launch,
    policies=(RangePolicy, MDRangePolicy, TeamPolicy),
    describer=describe,
    errors=errors,
)
