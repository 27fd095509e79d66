"""The warning for a kernel that is compiled again and again."""

import collections
import warnings
import weakref
from types import CodeType
from typing import Any

from .._runtime.errors import KernelWarning

_MOST_CHANGES = 4

_changes: weakref.WeakKeyDictionary[CodeType, collections.Counter[str]] = (
    weakref.WeakKeyDictionary()
)


def _name_at(path: list[Any], workunit: Any, arguments: dict[str, Any]) -> str:
    """As the kernel's own text would spell it."""
    position, *steps = path
    name, value = [("self", workunit), *arguments.items()][position]
    function = workunit
    for is_item, key in steps:
        if key == "__closure__":
            function = value
        if value is getattr(function, "__closure__", None):
            name = function.__code__.co_freevars[key]
        elif key in ("__globals__", "__builtins__"):
            name = ""
        elif isinstance(key, int):
            name += f"[{key}]"
        elif not key.startswith("__") and key != "cell_contents":
            name = f"{name}.{key}".lstrip(".")
        try:
            value = value[key] if is_item else getattr(value, key)
        except (LookupError, AttributeError, ValueError):
            break
    return name


def note(path: list[Any], workunit: Any, arguments: dict[str, Any]) -> None:
    """`path` leads to the value that no compiled version fits, if there is such a value."""
    if not path:
        return
    code, name = workunit.__code__, _name_at(path, workunit, arguments)
    counts = _changes.setdefault(code, collections.Counter())
    counts[name] += 1
    has_warned = any(counts[other] >= _MOST_CHANGES for other in counts if other != name)
    if counts[name] == _MOST_CHANGES and not has_warned:
        message = (
            f"'{code.co_name}' keeps being recompiled, since '{name}' changes and the compiled "
            f"code depends on its value [recompiled]"
        )
        warnings.warn_explicit(message, KernelWarning, code.co_filename, code.co_firstlineno)
