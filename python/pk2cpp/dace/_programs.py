"""`@dace.program`, and the objects through which DaCe's users build and call one."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .._language.dace.signatures import TypedFunction
from .._language.dace.symbols import declared_names
from .._launching import dispatch
from .._runtime import spaces
from .._runtime.errors import TranslationError


class Program(TypedFunction):
    """A call compiles it for the arguments' types, and runs it in the default space."""

    def __init__(self, function: FunctionType, types: tuple[Any, ...]) -> None:
        functools.update_wrapper(self, function)
        super().__init__(function, types)

    def __call__(self, /, *given: Any, **keywords: Any) -> Any:
        if spaces.is_interpreted(None):
            return self.interpret(*given, **keywords)
        return dispatch.call_program(self.f, self.bind(given, keywords))

    def _pk2cpp_bind(self, given: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Any]:
        return self.f, self.bind(given, keywords)

    def interpret(self, /, *given: Any, **keywords: Any) -> Any:
        """Runs the program in CPython, with every map in ascending order."""
        from .._interpreter.dace.calls import call  # Most processes never need it.

        return call(self, self.bind(given, keywords))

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
        if self._examples and not missing and not spaces.is_interpreted(None):
            arguments = program.bind(self._examples, self._keywords(self._examples, {}))
            try:
                dispatch.call_program(program.f, arguments, dispatch.Goal.COMPILE)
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

    def __call__(self, /, *given: Any, **keywords: Any) -> Any:
        # As in DaCe, whose harnesses pass every setting that they have.
        known = declared_names | set(self._program.argnames)
        wanted = {name: value for name, value in keywords.items() if name in known}
        return self._program(*given, **self._keywords(given, wanted))


def program(*types: Any, **options: Any) -> Any:
    """Marks a function as a program: bare, or called with the types of its parameters.

    DaCe's keywords, such as `auto_optimize`, choose its schedule and have no effect here.
    """
    if len(types) == 1 and isinstance(types[0], FunctionType):
        return Program(types[0], ())
    return lambda function: Program(function, types)
