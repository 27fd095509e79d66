"""`pk.execute`: a main method with a loop is compiled as an array function, if it can be."""

import ast
import dataclasses
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .._interpreter import definitions
from .._interpreter.annotations import resolve
from .._interpreter.pykokkos import workloads
from .._language.libraries import library_name
from .._runtime import errors, settings, spaces
from . import dispatch

_NUMBERS = (int, float, complex, np.number, np.bool_)


@dataclasses.dataclass
class _Main:
    fields: list[str]  # Those that it assigns to.
    launches: bool
    stores_only_fields: bool


def _study(main: FunctionType) -> _Main | None:
    """None unless compiling it would pay. What it printed would show only at its end."""
    found = definitions.find(main)
    if found is None:
        return None
    definition, owner = found
    nodes = list(ast.walk(definition))
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [library_name(resolve(callee, main))[0] for callee in callees]
    spellings = {getattr(callee, "id", getattr(callee, "attr", "")) for callee in callees}
    has_loop = any(isinstance(node, ast.For | ast.While) for node in nodes)
    if not has_loop or spellings & {"print", "printf"}:
        return None
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    fields = {definitions.mangled(owner, n.attr) for n in stored if isinstance(n, ast.Attribute)}
    return _Main(
        sorted(fields),
        launches=any(name.startswith("pk.parallel_") for name in names),
        stores_only_fields=all(
            name in ("range", "abs", "min", "max", "int", "float", "len")
            or name.startswith("math.")
            for name in names
        )
        and not any(isinstance(node, ast.Subscript) for node in stored),
    )


def _ran_compiled(main: FunctionType, workload: Any) -> bool:
    notes = vars(main)
    if "_pk2cpp_main" not in notes:
        notes["_pk2cpp_main"] = _study(main)
    facts = notes["_pk2cpp_main"]
    if facts is None or spaces.is_interpreted(None):
        return False
    numbers = [name for name in facts.fields if isinstance(vars(workload).get(name), _NUMBERS)]
    # Plain Python keeps its exceptions: for a zero divisor, say, or an integer past 64 bits.
    options = dataclasses.replace(
        settings.current, checked=settings.current.checked or not facts.launches
    )
    try:
        values = dispatch.call_program(
            MethodType(main, workload), {"_pk2cpp_fields": " ".join(numbers)}, options=options
        )
    except errors.TranslationError:
        notes["_pk2cpp_main"] = None
        return False
    except (errors.KernelError, ArithmeticError, IndexError):
        if facts.stores_only_fields and numbers == facts.fields:
            return False  # Nothing has changed yet, so CPython can start again.
        raise
    for name, value in zip(numbers, values or (), strict=True):
        setattr(workload, name, value)
    return True


def execute(space: spaces.Space, workload: Any) -> None:
    """Runs the workload's @pk.main method, whose launches go to `space`, and then its callbacks."""
    workloads.execute(space, workload, _ran_compiled)
