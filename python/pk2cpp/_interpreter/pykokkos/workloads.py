"""A workload's main method in CPython, with what the dialect gives main code."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from ..._language.decorators import role_of
from ..._language.libraries import library_name
from ..._language.sources import inner_code
from ..._runtime import spaces
from ..._views.view import View
from .. import definitions
from ..annotations import resolve
from ..rewriting import Converter
from .fields import annotated_fields
from .outside import unimported

_BIN_GETTERS = ("get_permute_vector", "get_bin_count", "get_bin_offsets")
_MODULE_NAMES = ("__name__", "__builtins__", "__loader__", "__spec__", "__package__")


def _as_float(result: Any) -> Any:
    return result if isinstance(result, tuple | complex | np.complexfloating) else float(result)


def _refilled(owner: Any, name: str, values: Any) -> Any:
    """The view in a field takes the values, so that all who hold that view see them."""
    view = getattr(owner, name, None)
    if not (isinstance(view, View) and isinstance(values, View) and view.ndim == 1):
        return values
    view.data = values
    return view


class _MainRewriter(Converter):
    """Lambdas and nested functions are left alone: they are kernels, read from their source."""

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        field, value = node.targets[-1], node.value
        if isinstance(field, ast.Attribute) and isinstance(value, ast.Call):
            callee = library_name(resolve(value.func, self.function))[0]
            if callee in ("pk.parallel_reduce", "pk.parallel_scan"):
                node.value = self.call(_as_float, value)
            elif getattr(value.func, "attr", "") in _BIN_GETTERS and type(field.value) is ast.Name:
                name = ast.Constant(definitions.mangled(self.owner, field.attr))
                node.value = self.call(_refilled, field.value, name, value)
        return super().visit_Assign(node)


def _rewritten(main: FunctionType) -> FunctionType:
    definition = definitions.find(main)
    if definition is None:
        return main
    result = _MainRewriter(main, *definition).rewritten()
    # The compiler knows the source of the original code of each lambda.
    code, originals = result.__code__, inner_code(main.__code__)
    if len(originals) == len(inner_code(code)):
        swaps = {
            id(new): old
            for new, old in zip(inner_code(code), originals, strict=True)
            if new.co_freevars == old.co_freevars
        }
        result.__code__ = code.replace(co_consts=tuple(swaps.get(id(c), c) for c in code.co_consts))
    return result


class _Names(dict[str, Any]):
    """The globals of main and its lambdas: fields, the module's names, then unimported ones."""

    def __init__(self, workload: Any, fields: frozenset[str], module: dict[str, Any]) -> None:
        # Python reads these without asking __missing__.
        super().__init__((name, module[name]) for name in _MODULE_NAMES if name in module)
        self.workload, self.fields, self.module = workload, fields, module

    def __missing__(self, name: str) -> Any:
        if name in self.fields:
            return getattr(self.workload, name)
        found = self.module.get(name, self)
        if found is self or role_of(found) == "workunit":
            return unimported(name) or self.module[name]
        return found


@dataclass
class _Plan:
    written: FunctionType
    main: FunctionType
    callbacks: list[str]
    fields: frozenset[str] | None  # Those that main names bare; None if its globals will do.

    def run_main(self, workload: Any) -> None:
        main = self.main
        if self.fields is None:
            main(workload)
            return
        names = _Names(workload, self.fields, main.__globals__)
        try:
            definitions.rebound(main, names)(workload)
        finally:
            main.__globals__.update(names)  # What a `global` statement stored.


def _methods(cls: type, role: str) -> list[str]:
    """In source order, those of a base class first."""
    names: list[str] = []
    for base in reversed(cls.__mro__):
        own = [name for name, member in vars(base).items() if role_of(member) == role]
        names = [name for name in names if name not in own] + own
    return names


def _plan_for(cls: type) -> _Plan:
    mains = _methods(cls, "main")
    if len(mains) != 1:
        raise TypeError(
            f"pk.execute needs an object with one @pk.main method; {cls.__name__} has {len(mains)}"
        )
    main = getattr(cls, mains[0])
    used = definitions.global_names(main.__code__)
    fields = frozenset(used & annotated_fields(cls).keys())
    is_plain = not fields and all(name in main.__globals__ or not unimported(name) for name in used)
    return _Plan(main, _rewritten(main), _methods(cls, "callback"), None if is_plain else fields)


def execute(
    space: spaces.Space, workload: Any, ran_compiled: Callable[[FunctionType, Any], bool]
) -> None:
    """Main runs here unless `ran_compiled` says that it has run it."""
    if not isinstance(space, spaces.Space):
        raise TypeError(f"expected an execution space, found {type(space).__name__}")
    cls = type(workload)
    plan = vars(cls).get("_pk2cpp_plan")
    if plan is None:
        plan = cls._pk2cpp_plan = _plan_for(cls)
    with spaces.using(space):
        if plan.fields or not ran_compiled(plan.written, workload):
            plan.run_main(workload)
    for callback in plan.callbacks:
        getattr(workload, callback)()
