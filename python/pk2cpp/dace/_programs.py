"""`@dace.program`, and the objects through which DaCe's users build and call one."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .. import _dispatch, _sources, _spaces
from .._errors import TranslationError
from ._symbols import current_value, declared_names


class Program:
    """A call compiles it for the arguments' types, and runs it in the default space."""

    def __init__(
        self, function: FunctionType, types: tuple[Any, ...], scope: Mapping[str, Any]
    ) -> None:
        functools.update_wrapper(self, function)
        self.f = function
        self.name = function.__name__
        self._signature = inspect.signature(function)
        self.argnames = list(self._signature.parameters)
        if len(types) > len(self.argnames):
            raise TypeError(f"'{self.name}' is given more types than it has parameters")
        self.types = dict(zip(self.argnames, types, strict=False))
        for name, parameter in self._signature.parameters.items():
            written = parameter.annotation
            if written is not parameter.empty:
                postponed = isinstance(written, str)
                self.types[name] = (
                    eval(written, function.__globals__, scope) if postponed else written
                )
        vars(function).update(_pk2cpp_role="dace.program", _pk2cpp_options={})
        _sources.remember(function)

    def bind(self, given: tuple[Any, ...], keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments by name: the parameters, then the symbols that are given by keyword."""
        symbols = {name: value for name, value in keywords.items() if name not in self.argnames}
        if unknown := symbols.keys() - declared_names:
            raise TypeError(f"'{self.name}' has no parameter or symbol '{min(unknown)}'")
        named = {name: value for name, value in keywords.items() if name not in symbols}
        try:
            bound = self._signature.bind(*given, **named)
        except TypeError as error:
            raise TypeError(f"'{self.name}': {error}") from None
        bound.apply_defaults()
        return {name: current_value(value) for name, value in (bound.arguments | symbols).items()}

    def __call__(self, /, *given: Any, **keywords: Any) -> None:
        if _spaces.is_interpreted(None):
            return self.interpret(*given, **keywords)
        _dispatch.call_program(self.f, self.bind(given, keywords))

    def interpret(self, /, *given: Any, **keywords: Any) -> None:
        """Runs the program in CPython, with every map in ascending order."""
        from ._evaluation import evaluate_program

        evaluate_program(self, self.bind(given, keywords))

    def to_sdfg(self, /, *examples: Any, **options: Any) -> SDFG:
        return SDFG(self, examples)

    def compile(self, /, *examples: Any, **options: Any) -> SDFG:
        return self.to_sdfg(*examples).compile()

    def __repr__(self) -> str:
        return f"<dace.program {self.name}>"


class SDFG:
    """A program with values for some of its symbols. It holds no graph."""

    def __init__(self, program: Program, examples: tuple[Any, ...] = ()) -> None:
        self.name = program.name
        self._program = program
        self._examples = examples
        self._constants: dict[str, Any] = {}

    def specialize(self, symbols: Mapping[Any, Any]) -> None:
        """Gives symbols their values for all later calls."""
        self._constants.update({str(name): value for name, value in symbols.items()})

    def compile(self) -> SDFG:
        """Gives a callable. It is built now if `to_sdfg` had examples of all the arguments."""
        program = self._program
        compiled = SDFG(program, self._examples)
        compiled.specialize(self._constants)
        missing = set(program.argnames[len(self._examples) :]) - self._constants.keys()
        if self._examples and not missing and not _spaces.is_interpreted(None):
            arguments = program.bind(self._examples, self._keywords(self._examples, {}))
            try:
                _dispatch.call_program(program.f, arguments, run=False)
            except TranslationError as error:
                # The call may yet give the symbol by keyword.
                if "no shape gives the symbol" not in str(error):
                    raise
        return compiled

    def _keywords(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        for name, value in self._constants.items():
            if name in keywords and keywords[name] != value:
                raise ValueError(
                    f"'{name}' is given as {keywords[name]}, but specialized to {value}"
                )
        positional = self._program.argnames[: len(given)]
        return {n: value for n, value in self._constants.items() if n not in positional} | keywords

    def __call__(self, /, *given: Any, **keywords: Any) -> None:
        self._program(*given, **self._keywords(given, keywords))


def program(*types: Any, **options: Any) -> Any:
    """Marks a function as a program: bare, or called with the types of its parameters.

    DaCe's keywords, such as `auto_optimize`, choose its schedule and have no effect here.
    """
    scope = sys._getframe(1).f_locals
    if len(types) == 1 and isinstance(types[0], FunctionType):
        return Program(types[0], (), scope)
    return lambda function: Program(function, types, scope)
