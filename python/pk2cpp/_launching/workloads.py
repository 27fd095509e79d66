"""`pk.execute`: a main method with a loop is compiled as an array function, if it can be."""

import ast
import cmath
import dataclasses
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .._interpreter import definitions
from .._interpreter.pykokkos import workloads
from .._runtime import errors, settings, spaces
from . import dispatch

_NUMBERS = (bool, int, float, complex, np.float64)
_HOOKS = ("__getattr__", "__getattribute__", "__setattr__")


@dataclasses.dataclass
class _Main:
    fields: list[str]  # Those that it assigns to.
    modes: list[str]  # The ways to compile it that have not been refused.


def _study(main: FunctionType) -> _Main:
    found = definitions.find(main)
    nodes = list(ast.walk(found[0])) if found else []
    if not found or not any(isinstance(node, ast.For | ast.While) for node in nodes):
        return _Main([], [])
    stored = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
    fields = sorted({definitions.mangled(found[1], node.attr) for node in stored})
    # An exception would lose what it has assigned.
    must_restart = fields and any(isinstance(node, ast.Raise) for node in nodes)
    return _Main(fields, ["restartable"] if must_restart else ["restartable", "storing"])


def _computes_attributes(value: Any) -> bool:
    """Compiled code would read a property once, before it starts."""
    if not hasattr(value, "__dict__") or hasattr(value, "__dlpack__"):
        return False
    classes = (kind for kind in type(value).__mro__ if kind.__module__ not in ("builtins", "enum"))
    members = (member for kind in classes for member in vars(kind).items())
    return any(name in _HOOKS or isinstance(member, property) for name, member in members)


def _run_in_mode(main: FunctionType, workload: Any, mode: str, fields: list[str]) -> bool:
    """False if CPython must run it from the start, for its exceptions or its large integers."""
    restarts = mode == "restartable"
    options = dataclasses.replace(settings.current, checked=settings.current.checked or restarts)
    plan = {"_pk2cpp_plan": " ".join([mode, *fields])}
    try:
        results = dispatch.call_program(MethodType(main, workload), plan, options=options) or ()
    except (errors.TranslationError, errors.ToolchainError):
        raise
    except Exception:
        if restarts:
            return False
        raise
    if restarts and not all(cmath.isfinite(value) for value, _ in results):
        return False
    for name, (value, is_assigned) in zip(fields, results, strict=True):
        if is_assigned:
            setattr(workload, name, value)
    return True


def _ran_compiled(main: FunctionType, workload: Any) -> bool:
    if "_pk2cpp_main" not in vars(main):
        vars(main)["_pk2cpp_main"] = _study(main)
    facts, values = vars(main)["_pk2cpp_main"], getattr(workload, "__dict__", {})
    if not facts.modes or spaces.is_interpreted(None):
        return False
    if any(map(_computes_attributes, [workload, *values.values()])):
        return False
    numbers = [name for name in facts.fields if type(values.get(name)) in _NUMBERS]
    while facts.modes:
        try:
            return _run_in_mode(main, workload, facts.modes[0], numbers)
        except (errors.TranslationError, errors.ToolchainError):
            del facts.modes[0]
    return False


def execute(space: spaces.Space, workload: Any) -> None:
    """Runs the workload's @pk.main method, whose launches go to `space`, and then its callbacks."""
    workloads.execute(space, workload, _ran_compiled)
