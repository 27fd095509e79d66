"""The options that kernels are translated and compiled with."""

import contextlib
from dataclasses import dataclass
from typing import Any

from .. import _core


@dataclass
class Settings:
    space: str | None = None  # In lower case. It overrides every space that the program names.
    optimize: bool = True
    checked: bool = False
    debug: bool = False
    explain: bool = False
    float_mode: str = "default"
    precision: str = "float64"


current = Settings()


def configure(
    space: str | None = None,
    optimize: bool = True,
    checked: bool = False,
    debug: bool = False,
    explain: bool = False,
    float_mode: str = "default",
) -> None:
    """Applies the options of `python -m pk2cpp`. A space that Kokkos lacks is a ToolchainError."""
    if space is not None:
        space = space.lower()
        if space != "debug":
            _core.require_space(space)
    vars(current).update(
        space=space,
        optimize=optimize,
        checked=checked,
        debug=debug,
        explain=explain,
        float_mode=float_mode,
    )
    _core.forget_targets()
    _core.forget_kernels()


def _configured() -> dict[str, Any]:
    return {name: value for name, value in vars(current).items() if name != "precision"}


class _Change(contextlib.AbstractContextManager[None]):
    """It applies at once, and again at each later `with`."""

    def __init__(self, given: dict[str, Any]) -> None:
        self._given = given
        self._earlier = [self._apply()]
        self._is_fresh = True

    def _apply(self) -> dict[str, Any]:
        before = _configured()
        configure(**before | self._given)
        return before

    def __enter__(self) -> None:
        if not self._is_fresh:
            self._earlier.append(self._apply())
        self._is_fresh = False

    def __exit__(self, *exception: object) -> None:
        configure(**self._earlier.pop())

    def __repr__(self) -> str:
        return f"pk.options({', '.join(f'{k}={v!r}' for k, v in _configured().items())})"


def options(
    *,
    space: str | None = None,
    optimize: bool | None = None,
    checked: bool | None = None,
    debug: bool | None = None,
    explain: bool | None = None,
    float_mode: str | None = None,
) -> contextlib.AbstractContextManager[None]:
    """Sets the command line's options for later launches. In a `with`, only for that block.

    `float_mode` is "default", "fast" or "strict". An option that is left out stays as it is.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    if float_mode not in (None, "default", "fast", "strict"):
        raise ValueError(f"float_mode is 'default', 'fast' or 'strict', not {float_mode!r}")
    if not isinstance(space, str | None):
        raise TypeError(f"space is a name such as 'serial', not {space!r}")
    for name in given.keys() - {"space", "float_mode"}:
        if given[name] not in (False, True):
            raise TypeError(f"{name} is True or False, not {given[name]!r}")
        given[name] = bool(given[name])
    return _Change(given)


def set_precision(name: str) -> None:
    """Says what pk.real means where no view decides it."""
    if name != current.precision:
        current.precision = name
        _core.forget_kernels()
