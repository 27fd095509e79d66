"""`pk.jit`."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from .._core import repeat_call
from .._language import sources
from .._runtime import spaces
from . import dispatch

_Function = TypeVar("_Function", bound=Callable[..., Any])


def jit(function: _Function, /) -> _Function:
    """Compiles a function of NumPy code and launches as a whole, for the default space.

    It is compiled at the first call with each set of types, ranks and layouts.
    """
    plain = getattr(function, "_pk2cpp_function", function)
    if not isinstance(plain, FunctionType):
        raise TypeError(f"pk.jit takes a function, not {function!r}")
    sources.remember(plain)
    names = plain.__code__.co_varnames[: plain.__code__.co_argcount]

    def bind(given: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        inspect.signature(plain, follow_wrapped=False).bind(*given, **keywords)
        return plain, dict(zip(names, given, strict=False)) | keywords

    @functools.wraps(plain)
    def compiled(*given: Any, **keywords: Any) -> Any:
        result = repeat_call(names, plain, *given, **keywords)
        if result is not NotImplemented:
            return result
        if spaces.is_interpreted(None):
            return plain(*given, **keywords)
        return dispatch.call_program(*bind(given, keywords))

    vars(compiled).update(_pk2cpp_function=plain, _pk2cpp_bind=bind)
    return cast(_Function, compiled)
