"""Runs a call of a program: checks its arguments, and gives its symbols their values."""

import functools
import math
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np

from ..._language.casts import stored
from ..._language.dace.signatures import TypedFunction
from ..._language.dace.symbols import Symbolic, evaluate, symbols_in
from ..._language.dace.types import ArrayType, typeclass
from ..._language.libraries import library_name
from ..._runtime.errors import TranslationError
from .. import definitions, mathematics, running
from ..values import NUMBERS, loaded
from .containers import with_rank
from .rewriting import NESTED_CALL, ProgramRewriter

SymbolValues = Mapping[str, Any]


def _fitted(program: TypedFunction, name: str, value: Any) -> Any:
    """An argument as its parameter's type says."""
    declared = program.types.get(name)
    if not isinstance(value, NUMBERS):
        value = np.asarray(value)
        rank = len(declared.shape) if isinstance(declared, ArrayType) else 0
        value = with_rank(value, rank) if declared is not None else value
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


def _solve(
    program: TypedFunction, arguments: Mapping[str, Any], inherited: SymbolValues
) -> SymbolValues:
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


def _value(program: TypedFunction, value: Any, known: SymbolValues) -> Any:
    """What a name from outside the program stands for within it."""
    if isinstance(value, tuple | list):
        return type(value)(_value(program, item, known) for item in value)
    if unbound := symbols_in(value).keys() - known.keys():
        raise TranslationError(
            f"no shape gives the symbol '{min(unbound)}' a value; pass it to '{program.name}'"
        )
    if isinstance(value, Symbolic):
        return evaluate(value, known)
    if value is math:
        return mathematics.MATH
    return mathematics.OF_PYTHON.get(library_name(value)[0], value)


@functools.lru_cache(maxsize=256)
def _rewritten(program: TypedFunction, arrays: tuple[str, ...]) -> tuple[FunctionType, set[str]]:
    """The function to run, and the names that it takes from outside."""
    definition = definitions.find(program.f) or definitions.refuse_without_source(program.f)
    function = ProgramRewriter(program, definition, arrays).rewritten()
    code = function.__code__
    return function, definitions.global_names(code) | set(code.co_freevars)


def _nested_call(
    inherited: SymbolValues, program: TypedFunction, /, *given: Any, **keywords: Any
) -> Any:
    return _run(program, program.bind(given, keywords), inherited)


def _run(program: TypedFunction, given: Mapping[str, Any], inherited: SymbolValues) -> Any:
    arguments = {name: _fitted(program, name, value) for name, value in given.items()}
    known = _solve(program, arguments, inherited)
    arrays = tuple(name for name, value in arguments.items() if isinstance(value, np.ndarray))
    function, used = _rewritten(program, arrays)
    # Found now, so that a symbol without a value is reported before any array changes.
    visible = definitions.visible_names(function)
    names = {name: _value(program, visible[name], known) for name in used if name in visible}
    names[NESTED_CALL] = functools.partial(_nested_call, known)
    return definitions.rebound(function, names)(*(arguments[name] for name in program.argnames))


def call(program: TypedFunction, arguments: Mapping[str, Any]) -> Any:
    """Runs the program, with every map in ascending order."""
    return running.run(_run, program, arguments, {})
