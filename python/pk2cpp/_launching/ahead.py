"""Compiles a kernel's neighbours on idle cores, where their annotations give all their types."""

import itertools
import os
import re
import types
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from .._language import sources
from .._language.policies import MDRangePolicy, Policy, RangePolicy, TeamPolicy
from .._runtime import settings, spaces
from .._views.view import View

_MOST_WORKERS = 8  # Each compiler takes up to a gigabyte.

_Form = tuple[tuple[int, ...], str]  # An array's shape, with long axes cut short, and its order.

# Parameters of one name tend to be given one array, whichever kernel they belong to.
_forms: dict[str, _Form] = {}
_tried: weakref.WeakKeyDictionary[types.FunctionType, object] = weakref.WeakKeyDictionary()
_LAUNCHED = object()


def _remember(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        array = value._storage.array if isinstance(value, View) else value
        if hasattr(array, "flags") and getattr(array, "ndim", 0) > 1:
            shape = tuple(min(length, 16) for length in array.shape)
            _forms[name] = shape, "C" if array.flags.c_contiguous else "F"


def _guess_for(function: Any) -> list[_Form | None]:
    code = function.__code__
    return [_forms.get(name) for name in code.co_varnames[: code.co_argcount]]


def _candidates(workunit: Any, workers: int) -> Iterator[Any]:
    """The other workunits of its class or module; with cores to spare, those of any module too."""
    owner = getattr(workunit, "__self__", None)
    code = workunit.__code__
    if owner is None:
        near = [f for f in sources.decorated if f.__globals__ is workunit.__globals__]
    else:
        near = [f for f in vars(type(owner)).values() if isinstance(f, types.FunctionType)]
    near.sort(key=lambda function: function.__code__.co_firstlineno < code.co_firstlineno)
    _tried[getattr(workunit, "__func__", workunit)] = _LAUNCHED
    for function in [*near, *(sources.decorated if workers > 1 else ())]:
        if getattr(function, "_pk2cpp_role", None) != "workunit":
            continue
        if _tried.get(function) not in (_LAUNCHED, guess := _guess_for(function)):
            _tried[function] = guess
            is_method = owner is not None and function in near
            yield types.MethodType(function, owner) if is_method else function


def _name_of(annotation: Any) -> tuple[Any, ...]:
    return getattr(annotation, "__pk2cpp__", ("",))


def _example(annotation: Any, order: Any, form: _Form | None = None) -> Any:
    """A value that is translated as a typical argument would be. TypeError if there is none."""
    if annotation in (int, float, bool, complex):
        return annotation()
    path, *subscripts = _name_of(annotation)
    if path.startswith("pk.View") and subscripts:
        element, *lengths = subscripts
        is_int = element is int or _name_of(element) == ("pk.int",)
        dtype = np.int32 if is_int else type(_example(element, order))
        shape = (2,) * (int(path[len("pk.View")]) - len(lengths)) + tuple(lengths)
        if form is not None and len(form[0]) == len(shape):
            shape, order = form
        return np.empty(shape, dtype, order)
    name = settings.current.precision if path == "pk.real" else path.removeprefix("pk.")
    return np.dtype(name).type()


def _likely_rank(annotations: list[Any], paths: list[str]) -> int:
    """The leading integers are indices, as far as some view has axes for them."""
    integers = len(list(itertools.takewhile(lambda each: each is int, annotations)))
    ranks = [int(path[len("pk.View")]) for path in paths if re.fullmatch(r"pk\.View\dD", path)]
    return max(1, min(integers, max(ranks, default=1)))


def _request(workunit: Any, target: _core.Target, space: spaces.Space) -> _core.Request:
    code = workunit.__code__
    is_method = isinstance(workunit, types.MethodType)
    names = code.co_varnames[is_method : code.co_argcount]
    annotations = [workunit.__annotations__[name] for name in names]
    paths = [_name_of(annotation)[0] for annotation in annotations]

    accumulators = paths.count("pk.Acc")
    if accumulators:
        rank = paths.index("pk.Acc")
    else:
        rank = len(names) if is_method else _likely_rank(annotations, paths)
    supplied = rank + accumulators
    scans = accumulators == 1 and annotations[supplied : supplied + 1] == [bool]
    policy: Policy = RangePolicy(space, 0, 0)
    if paths[0] == "pk.TeamMember":
        policy = TeamPolicy(space, 0, 1)
    elif rank > 1:
        policy = MDRangePolicy(space, [0] * rank, [0] * rank)

    memory = spaces.get_default_memory_space(space)
    order = "C" if memory is spaces.MemorySpace.HostSpace else "F"
    arguments = {
        name: _example(annotation, order, _forms.get(name))
        for name, annotation in list(zip(names, annotations, strict=True))[supplied + scans :]
    }
    pattern = "scan" if scans else ("reduce" if accumulators else "for")
    return _core.Request(pattern, None, policy, target, workunit, arguments)


def build_siblings(
    workunit: Any, arguments: dict[str, Any], target: _core.Target, space: spaces.Space
) -> None:
    """Starts the builds, whose results the launches later find in the cache."""
    _remember(arguments)
    workers = min(len(os.sched_getaffinity(0)) - 1, _MOST_WORKERS)
    for sibling in _candidates(workunit, workers) if workers > 0 else ():
        try:
            _request(sibling, target, space).translate(settings.current).build_later(workers)
        except Exception:
            continue  # A kernel that is never launched may hold anything.
