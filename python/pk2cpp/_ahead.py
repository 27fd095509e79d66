"""Compiles a kernel's neighbours on idle cores, where their annotations give all their types."""

import os
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _core, _settings, _spaces
from ._policies import MDRangePolicy, Policy, RangePolicy, TeamPolicy

_MOST_WORKERS = 8  # Each compiler takes up to a gigabyte.

_visited: set[tuple[str, str]] = set()


def _siblings(workunit: Any) -> Iterator[Any]:
    """The other workunits of its class or module, starting with those that follow it."""
    owner = getattr(workunit, "__self__", None)
    members = vars(type(owner)) if owner is not None else workunit.__globals__
    code = workunit.__code__
    found = [
        member
        for member in members.values()
        if isinstance(member, types.FunctionType)
        and getattr(member, "_pk2cpp_role", None) == "workunit"
        and member.__code__.co_filename == code.co_filename
        and member.__code__ is not code
    ]
    found.sort(key=lambda member: member.__code__.co_firstlineno < code.co_firstlineno)
    return (member if owner is None else types.MethodType(member, owner) for member in found)


def _name_of(annotation: Any) -> tuple[Any, ...]:
    return getattr(annotation, "__pk2cpp__", ("",))


def _example(annotation: Any, order: Any) -> Any:
    """A value that is translated as a typical argument would be. TypeError if there is none."""
    if annotation in (int, float, bool, complex):
        return annotation()
    path, *subscripts = _name_of(annotation)
    if path.startswith("pk.View") and subscripts:
        element = np.int32 if subscripts[0] is int else _example(subscripts[0], order)
        dtype = element if element is np.int32 else type(element)
        return np.empty((2,) * int(path[len("pk.View")]), dtype, order)
    name = {"pk.float": "float32", "pk.real": _settings.current.precision}.get(path, path[3:])
    return np.dtype(name or None).type() if name else _unknown()


def _unknown() -> Any:
    raise TypeError("the annotation does not give a type")


def _request(workunit: Any, target: _core.Target, space: _spaces.Space) -> _core.Request:
    code = workunit.__code__
    is_method = isinstance(workunit, types.MethodType)
    names = code.co_varnames[is_method : code.co_argcount]
    annotations = [workunit.__annotations__[name] for name in names]
    paths = [_name_of(annotation)[0] for annotation in annotations]

    accumulators = paths.count("pk.Acc")
    rank = paths.index("pk.Acc") if accumulators else (len(names) if is_method else 1)
    supplied = rank + accumulators
    scans = accumulators == 1 and annotations[supplied : supplied + 1] == [bool]
    policy: Policy = RangePolicy(space, 0, 0)
    if paths[0] == "pk.TeamMember":
        policy = TeamPolicy(space, 0, 1)
    elif rank > 1:
        policy = MDRangePolicy(space, [0] * rank, [0] * rank)

    memory = _spaces.get_default_memory_space(space)
    order = "C" if memory is _spaces.MemorySpace.HostSpace else "F"
    arguments = {
        name: _example(annotation, order)
        for name, annotation in list(zip(names, annotations, strict=True))[supplied + scans :]
    }
    pattern = "scan" if scans else ("reduce" if accumulators else "for")
    return _core.Request(pattern, None, policy, target, workunit, arguments)


def build_siblings(workunit: Any, target: _core.Target, space: _spaces.Space) -> None:
    """Starts the builds, whose results the launches later find in the cache."""
    workers = min(len(os.sched_getaffinity(0)) - 1, _MOST_WORKERS)
    group = (workunit.__code__.co_filename, workunit.__qualname__.rpartition(".")[0])
    if workers < 1 or group in _visited:
        return
    _visited.add(group)
    for sibling in _siblings(workunit):
        try:
            _request(sibling, target, space).translate(_settings.current).build_later(workers)
        except Exception:
            continue  # A kernel that is never launched may hold anything.
