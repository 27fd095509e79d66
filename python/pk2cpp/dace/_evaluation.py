"""Runs a program in CPython, with every map in ascending order, as the Debug space does.

It shares no code with the compiler, so it also says what compiled programs should compute.
"""

from __future__ import annotations

import ast
import builtins
import dis
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np

from .. import _sources
from .._debug.mathematics import OF_FLOATS
from .._debug.values import NUMBERS, Array, FromEnd, KernelView, constant_index, loaded, stored
from .._errors import TranslationError
from ._programs import Program
from ._rewrite import TOOLS, Rewriter
from ._symbols import Symbolic, evaluate, symbols_in
from ._types import ArrayType, typeclass

Combine = Callable[[Any, Any], Any]

_MATH = SimpleNamespace(**vars(math) | OF_FLOATS)


def _with_rank(data: Array, rank: int) -> Array:
    """The same memory, with axes of length 1 added or removed to come nearest to `rank`."""
    while data.ndim > rank and 1 in data.shape:
        data = data.squeeze(data.shape.index(1))
    return data[None] if rank == 1 and data.ndim == 0 else data


def _element(data: Array) -> Array:
    if data.ndim > 0 and (data := _with_rank(data, 0)).ndim > 0:
        raise TypeError(f"one element is needed, but this is an array of shape {data.shape}")
    return data


def _put(element: Array, value: Any, combine: Combine | None) -> None:
    value = stored(element.dtype, value)
    if combine is not None:
        value = stored(element.dtype, combine(loaded(element[()]), loaded(value)))
    element[()] = value


class _ConflictWindow(KernelView):
    __slots__ = ("combine",)

    def __init__(self, data: Array, combine: Combine) -> None:
        super().__init__(data)
        self.combine = combine

    def __setitem__(self, index: Any, value: Any) -> None:
        _put(
            _Tools.part(self.data, index if isinstance(index, tuple) else (index,)),
            value,
            self.combine,
        )


class _Tools:
    """What rewritten programs call. A container is a NumPy array; a scalar has no axes."""

    range = range
    slice = slice
    constant_index = staticmethod(constant_index)

    def __init__(self, symbols: Mapping[str, Any]) -> None:
        self.symbols = symbols

    class Output:
        __slots__ = ("combine", "dynamic", "element", "pending")

        def __init__(self, data: Array, volume: int = 1, combine: Combine | None = None) -> None:
            self.element, self.dynamic, self.combine = _element(data), volume == -1, combine
            self.pending: Any = None

        def assign(self, value: Any) -> Any:
            value = self.pending = loaded(stored(self.element.dtype, value))
            if self.dynamic:
                self.finish()
            return value

        def finish(self) -> None:
            if self.pending is not None:
                _put(self.element, self.pending, self.combine)
            self.pending = None

    @staticmethod
    def part(data: Array, index: tuple[Any, ...]) -> Array:
        for position in index:
            if type(position) is not builtins.slice and position < 0:
                if not isinstance(position, FromEnd):
                    raise IndexError(f"index {position} is negative, and is not a constant")
        return (data if data.ndim else data[None])[(*index, ...)]

    @staticmethod
    def value(data: Array) -> Any:
        return KernelView(data) if data.ndim else loaded(data[()])

    @staticmethod
    def load(data: Any, rank: int) -> Any:
        if not isinstance(data, np.ndarray):
            return data
        return _Tools.value(data if data.ndim == rank else _with_rank(data, rank))

    @staticmethod
    def window(data: Array, rank: int, volume: int = 1, combine: Combine | None = None) -> Any:
        data = _with_rank(data, rank)
        return KernelView(data) if combine is None else _ConflictWindow(data, combine)

    @staticmethod
    def store(value: Any, data: Array) -> None:
        if isinstance(value, np.ndarray):  # The result of a reduction.
            data[...] = value
        elif isinstance(value, NUMBERS):
            data[...] = stored(data.dtype, value)
        else:
            raise TypeError("NumPy-style array expressions are not supported; write a map")

    @staticmethod
    def run_map(body: Callable[..., None], points: Iterable[tuple[int, ...]]) -> None:
        for point in points:
            body(*point)

    @staticmethod
    def local(shape: Any, dtype: Any, storage: Any = None) -> Array:
        return np.zeros(shape, dtype)

    @staticmethod
    def local_scalar(dtype: Any, storage: Any = None) -> Array:
        return np.zeros((), dtype)

    @staticmethod
    def reduce(
        redfunction: Combine,
        in_array: Array,
        out_array: Array | None = None,
        axis: Any = None,
        identity: Any = None,
    ) -> Array:
        rank = in_array.ndim
        reduced = np.arange(rank) if axis is None else np.atleast_1d(axis) % rank
        kept = [number for number in range(rank) if number not in reduced]
        shape = tuple(in_array.shape[number] for number in kept)
        output = np.zeros(shape, in_array.dtype) if out_array is None else out_array
        output = _with_rank(output, len(shape))
        if output.shape != shape:
            raise ValueError(
                f"the reduction gives shape {shape}, but its output has {output.shape}"
            )
        if identity is not None:
            output[...] = stored(output.dtype, identity)
        for index in np.ndindex(in_array.shape):
            _put(output[(*(index[number] for number in kept), ...)], in_array[index], redfunction)
        return output

    def call(self, program: Program, /, *given: Any, **keywords: Any) -> None:
        _run(program, program.bind(given, keywords), self.symbols)


def _fitted(program: Program, name: str, value: Any) -> Any:
    """An argument as its parameter's type says."""
    declared = program.types.get(name)
    if not isinstance(value, NUMBERS):
        value = np.asarray(value)
        rank = len(declared.shape) if isinstance(declared, ArrayType) else 0
        value = _with_rank(value, rank) if declared is not None else value
        value = value if value.ndim else loaded(value[()])
    if declared is None:
        return value
    if isinstance(declared, ArrayType):
        if isinstance(value, np.ndarray):
            if (value.ndim, value.dtype) == (len(declared.shape), declared.dtype.dtype):
                return value
    elif isinstance(value, NUMBERS):
        dtype = typeclass(declared).dtype
        if dtype.kind in "fc" or isinstance(value, int | np.integer | np.bool_):
            return loaded(stored(dtype, value))
    given = np.asarray(value)
    raise TranslationError(
        f"'{name}' of '{program.name}' must be {declared}, but is given {given.dtype} of rank "
        f"{given.ndim}"
    )


def _solve(program: Program, arguments: Mapping[str, Any], inherited: Mapping[str, Any]) -> Any:
    """The value of each symbol, checked against every shape."""
    values = {
        name: int(value) if isinstance(value, np.integer) else value
        for name, value in arguments.items()
        if isinstance(value, NUMBERS)
    }
    equations = [
        (name, axis, extent, arguments[name].shape[axis])
        for name, declared in program.types.items()
        if isinstance(declared, ArrayType)
        for axis, extent in enumerate(declared.shape)
    ]
    for _ in equations:
        for _, _, extent, actual in equations:
            if len(unknown := list(symbols_in(extent).keys() - values.keys())) == 1:
                at = [evaluate(extent, values | {unknown[0]: x}) for x in (1, 2, 3)]
                if at[1] - at[0] == at[2] - at[1] != 0:
                    values[unknown[0]] = 1 + (actual - at[0]) // (at[1] - at[0])
    values = {**inherited, **values}
    for name, axis, extent, actual in equations:
        if (wanted := _value(program, extent, values)) != actual:
            raise ValueError(
                f"axis {axis} of '{name}' has length {actual}, but its type says {extent}, which "
                f"is {wanted}"
            )
    return values


def _value(program: Program, value: Any, symbols: Mapping[str, Any]) -> Any:
    """What a name from outside the program stands for within it."""
    if isinstance(value, tuple | list):
        return type(value)(_value(program, item, symbols) for item in value)
    if unbound := symbols_in(value).keys() - symbols.keys():
        raise TranslationError(
            f"no shape gives the symbol '{min(unbound)}' a value; pass it to '{program.name}'"
        )
    if isinstance(value, Symbolic):
        return evaluate(value, symbols)
    return _MATH if value is math else value


def _outside(program: Program) -> dict[str, Any]:
    function = program.f
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return function.__globals__ | {name: cell.cell_contents for name, cell in cells}


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


@functools.lru_cache(maxsize=256)
def _compiled(program: Program, arrays: tuple[str, ...]) -> tuple[CodeType, frozenset[str]]:
    """The rewritten function's code, and the names that it takes from outside."""
    original = program.f.__code__
    definition = next(
        node
        for node in ast.walk(ast.parse(_sources.text_of(program.f)))
        if isinstance(node, ast.FunctionDef)
        and min([node.lineno, *(part.lineno for part in node.decorator_list)])
        == original.co_firstlineno
    )
    rewriter = Rewriter(original.co_filename, _outside(program), arrays)
    module = compile(rewriter.program(definition, program.argnames), original.co_filename, "exec")
    code = next(constant for constant in module.co_consts if isinstance(constant, CodeType))
    return code.replace(co_name=program.name), frozenset(_global_names(code))


def _run(program: Program, given: Mapping[str, Any], inherited: Mapping[str, Any]) -> None:
    arguments = {name: _fitted(program, name, value) for name, value in given.items()}
    symbols = _solve(program, arguments, inherited)
    arrays = tuple(name for name, value in arguments.items() if isinstance(value, np.ndarray))
    code, names = _compiled(program, arrays)
    outside = _outside(program)
    scope = {name: _value(program, outside[name], symbols) for name in names & outside.keys()}
    scope.update({TOOLS: _Tools(symbols), "__builtins__": builtins})
    type(program.f)(code, scope)(*(arguments[name] for name in program.argnames))


def evaluate_program(program: Program, arguments: Mapping[str, Any]) -> None:
    with np.errstate(all="ignore"):
        _run(program, arguments, {})
