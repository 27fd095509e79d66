"""What an annotation does to the values that are stored under it."""

import ast
import contextlib
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numpy as np

from .._language.casts import stored
from .._language.libraries import library_name
from .._views import dtypes
from .definitions import visible_names
from .state import state
from .values import NUMBERS, loaded

_PYTHON_NUMBERS = {"int": "int64", "pk.int": "int64", "float": "float64", "complex": "complex128"}
_DTYPES = {
    **{name: name for name in "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()},
    **{name: name for name in "float32 float64 complex64 complex128 bool".split()},
    **{"double": "float64", "float": "float32", "bool_": "bool"},
}


@dataclass(frozen=True)
class Number:
    """A type of number. Calling it is a cast."""

    declared: np.dtype[Any] | None  # None for pk.real.
    weak: bool = False  # One of Python's own, which does not widen a float32.
    accumulates: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.declared is not None:
            return self.declared
        if state.launch is not None and state.launch.real is not None:
            return state.launch.real
        return dtypes.get_default_precision().dtype

    @property
    def element(self) -> np.dtype[Any]:
        return np.dtype(np.int32) if self.is_int else self.dtype

    @property
    def is_int(self) -> bool:
        return self.weak and self.dtype.kind == "i"

    def of_variable(self) -> "Number":
        """A variable that is declared `float` is meant to accumulate in 64 bits."""
        return replace(self, weak=self.is_int)

    def __call__(self, *parts: Any) -> Any:
        dtype = self.dtype
        value = stored(dtype, complex(*parts) if dtype.kind == "c" else parts[0])
        return value.item() if self.weak else loaded(value)

    def convert(self, value: Any) -> Any:
        if isinstance(value, Extremes):
            value.convert(self)
        return self(value) if isinstance(value, NUMBERS) else value


class Extremes:
    """The accumulator of MinLoc, MaxLoc, MinMax and MinMaxLoc."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def convert(self, kind: Number) -> None:
        for name, value in vars(self).items():
            setattr(self, name, kind(value) if name.endswith("val") else int(value))

    def __repr__(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in vars(self).items())


@dataclass
class Untyped:
    """A scratch view that takes its element type from the annotation of its variable."""

    allocate: Callable[[np.dtype[Any]], Any]

    def __getitem__(self, _index: Any, *_value: Any) -> Any:
        raise TypeError("give the element type, as in pk.ScratchView1D[float](...)")

    __setitem__ = __getitem__


@dataclass(frozen=True)
class ViewOf:
    item: Number
    shape: tuple[int, ...] = ()  # Of its last axes.
    accumulates: bool = False

    def convert(self, value: Any) -> Any:
        return value.allocate(self.item.element) if isinstance(value, Untyped) else value


@dataclass(frozen=True)
class SequenceOf:
    items: tuple["Kind | None", ...]  # Of a list, the one that all have.

    def convert(self, value: Any) -> Any:
        if isinstance(value, list):
            value[:] = [convert(self.items[0], item) for item in value]
        elif isinstance(value, tuple) and len(value) == len(self.items):
            return tuple(map(convert, self.items, value))
        return value


Kind = Number | ViewOf | SequenceOf


def convert(kind: Kind | None, value: Any) -> Any:
    return value if kind is None else kind.convert(value)


def number_named(path: str) -> Number | None:
    if path in _PYTHON_NUMBERS:
        return Number(np.dtype(_PYTHON_NUMBERS[path]), weak=True)
    if path == "pk.real":
        return Number(None)
    library, _, name = path.rpartition(".")
    if path == "bool" or (library in ("pk", "np", "dace") and name in _DTYPES):
        return Number(np.dtype(_DTYPES[name]))
    return None


def number_type(value: Any) -> Number | None:
    if isinstance(value, np.dtype):
        return None if value.names else Number(value)
    return value if isinstance(value, Number) else number_named(library_name(value)[0])


def _applied(path: str, items: list[Kind | None], subscripts: list[Any]) -> Kind | None:
    first = items[0] if items else None
    if path == "pk.Acc":
        return replace(first, accumulates=True) if isinstance(first, Number | ViewOf) else None
    if re.fullmatch(r"pk\.(Scratch)?View\d[Dd]", path):
        return ViewOf(first, tuple(subscripts[1:])) if isinstance(first, Number) else None
    return SequenceOf(tuple(items)) if path in ("list", "tuple") and items else None


def kind_of(annotation: Any) -> Kind | None:
    """The meaning of an evaluated annotation. One that converts nothing has none."""
    path, *arguments = library_name(annotation)
    arguments = [] if ... in arguments else arguments
    return number_type(annotation) or _applied(path, list(map(kind_of, arguments)), arguments)


def resolve(node: ast.expr, function: FunctionType) -> Any:
    """The object that a dotted name means inside `function`, or None."""
    if isinstance(node, ast.Attribute):
        return getattr(resolve(node.value, function), node.attr, None)
    if not isinstance(node, ast.Name):
        return None
    with contextlib.suppress(KeyError):
        return visible_names(function)[node.id]
    # Python never evaluates a local's annotation, so programs get by without importing its names.
    for module in ("typing", "pk2cpp"):
        if hasattr(sys.modules[module], node.id):
            return getattr(sys.modules[module], node.id)
    return None


def read_annotation(node: ast.expr | None, function: FunctionType) -> Kind | None:
    """The meaning of an annotation that is written in `function`, which may name anything."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with contextlib.suppress(SyntaxError):
            node = ast.parse(node.value, mode="eval").body
    if not isinstance(node, ast.Subscript):
        return None if node is None else kind_of(resolve(node, function))
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if any(isinstance(item, ast.Constant) and item.value is ... for item in items):
        return None
    generic = resolve(node.value, function)
    path = library_name(generic)[0]
    values = [
        item.value if isinstance(item, ast.Constant) else resolve(item, function) for item in items
    ]
    return _applied(path, [read_annotation(item, function) for item in items], values)
