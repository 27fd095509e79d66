"""The decorators. Each notes what its argument is for and hands it back, still plain Python."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from .._runtime.spaces import Layout, MemorySpace, Trait
from . import headers, sources

_Target = TypeVar("_Target", bound=Callable[..., Any])

_SWITCHES = ("fastmath", "strict_fp", "independent")


@dataclass(frozen=True, kw_only=True)
class ViewTypeInfo:
    """What a decorator says of one view. A launch sees the space and layout for itself."""

    space: MemorySpace | None = None
    layout: Layout | None = None
    trait: Trait | None = None


class _Decorator:
    """Used bare, or called with a ViewTypeInfo for each of some views.

    A workunit also takes `scratch`, `indices`, `fastmath`, `strict_fp` and `independent`.
    """

    def __init__(self, role: str, documentation: str) -> None:
        self.__pk2cpp__ = (f"pk.{role}",)
        self.__name__ = role
        self.__doc__ = documentation

    @overload
    def __call__(self, target: _Target, /, **options: Any) -> _Target: ...
    @overload
    def __call__(self, /, **options: Any) -> Callable[[_Target], _Target]: ...
    def __call__(self, target: Any = None, /, **options: Any) -> Any:
        for name, option in options.items():
            if isinstance(option, ViewTypeInfo):
                continue
            if self.__name__ == "workunit" and name == "indices" and type(option) is int:
                continue
            is_switch = self.__name__ == "workunit" and name in _SWITCHES
            if is_switch and not isinstance(option, bool):
                raise TypeError(f"the option {name!r} of {self!r} must be True or False")
            if not is_switch and name != "scratch":
                raise TypeError(f"the option {name!r} of {self!r} must be a pk.ViewTypeInfo")
        if target is None:
            return lambda later: self(later, **options)
        marked: Any = target.__func__ if isinstance(target, staticmethod) else target
        if not callable(marked):
            raise TypeError(f"{self!r} goes on a function or a class, not on {target!r}")
        mark(marked, self.__name__, options)
        return target

    def __repr__(self) -> str:
        return f"pk.{self.__name__}"


def mark(target: Any, role: str, options: dict[str, Any]) -> None:
    """Does a decorator's work on a function or class."""
    target._pk2cpp_role = role
    target._pk2cpp_options = options
    # All that a kernel takes from those, in a form that a launch can compare by identity.
    summary = role, switches(target), atomic_names(target), bool(options.get("scratch"))
    target._pk2cpp_decoration = sys.intern(repr(summary))
    sources.remember(target)
    for member in vars(target).values() if isinstance(target, type) else [target]:
        function = member.__func__ if isinstance(member, staticmethod) else member
        if isinstance(function, types.FunctionType):
            headers.settle_annotations(function)


def switches(target: object) -> tuple[str, ...]:
    """The options of its decorator that are on."""
    options = getattr(target, "_pk2cpp_options", {})
    scratch = options.get("scratch")
    declares_scratch = (
        ("declares_scratch",) if isinstance(scratch, list | tuple) and scratch else ()
    )
    return tuple(name for name in _SWITCHES if options.get(name) is True) + declares_scratch


def atomic_names(target: object) -> tuple[str, ...]:
    """The views that its decorator gives the atomic trait."""
    options = getattr(target, "_pk2cpp_options", {})
    return tuple(
        name for name, info in options.items() if getattr(info, "trait", None) is Trait.Atomic
    )


def role_of(target: object) -> str | None:
    """The name of the decorator on a function, method or class."""
    return getattr(target, "_pk2cpp_role", None)


workunit = _Decorator("workunit", "Marks the body of a kernel.")
function = _Decorator("function", "Marks a function that kernels call.")
functor = _Decorator("functor", "Marks a class whose methods are kernels.")
workload = _Decorator("workload", "Marks a class for pk.execute.")
main = _Decorator("main", "Marks the method of a workload that pk.execute runs.")
callback = _Decorator("callback", "Marks a method that pk.execute runs after the main one.")
classtype = _Decorator("classtype", "Marks a class whose objects are values in kernels.")
