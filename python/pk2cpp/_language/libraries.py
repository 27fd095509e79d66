"""Which library's object a live value is.

Any function can copy a `__name__` and a `__module__`, so these only say where to look. What counts
is that the library holds this very object there.
"""

import os
import sys
import typing
from importlib.machinery import BuiltinImporter, ExtensionFileLoader
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

# By package, how the compiler's names for its members start.
_PREFIXES = {
    "pk2cpp": "pk.",
    "numpy": "np.",
    "cupy": "np.",
    "math": "math.",
    "cmath": "cmath.",
    "typing": "typing.",
    "itertools": "itertools.",
    "dataclasses": "dataclasses.",
    "builtins": "",
}
_WRITTEN_IN_C = ("math", "cmath", "builtins")


def home_of(value: Any) -> str:
    """The name of the module that made `value`, or that made its class."""
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__"))
    if isinstance(value, (type, BuiltinFunctionType)):
        return str(value.__module__)
    return str(type(value).__module__)


def is_standard(module: str) -> bool:
    """Whether the module is of Python's own library, and not one of the user's with its name."""
    package = module.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return False
    spec = getattr(sys.modules.get(package), "__spec__", None)
    if spec is None or spec.loader is BuiltinImporter or spec.origin == "frozen":
        return spec is not None
    folder = os.path.dirname(os.__file__) + os.sep
    is_inside = str(spec.origin).startswith(folder) and "-packages" not in str(spec.origin)
    return is_inside or isinstance(spec.loader, ExtensionFileLoader)


def module_path(module: ModuleType) -> str | None:
    """The compiler's name for a module that it knows."""
    name = getattr(module, "__name__", "")
    package, dot, rest = name.partition(".")
    if sys.modules.get(name) is not module or package not in _PREFIXES:
        return None
    if package == "pk2cpp":
        return {"": "pk", "dace": "dace"}.get(rest)
    if package in ("numpy", "cupy"):
        return "np" + dot + rest
    return package if package != "builtins" and is_standard(package) else None


def _declared_name(value: Any) -> tuple[Any, ...] | None:
    """Our own objects carry their names, which a wrapper or a subclass merely takes over."""
    declared = getattr(value, "__pk2cpp__", None)
    if not isinstance(declared, tuple) or hasattr(value, "__wrapped__"):
        return None
    return None if isinstance(value, type) and "__pk2cpp__" not in vars(value) else declared


def _member_name(value: Any) -> str | None:
    name, package = getattr(value, "__name__", None), home_of(value).partition(".")[0]
    if not isinstance(name, str) or package not in _PREFIXES:
        return None
    if package in _WRITTEN_IN_C and isinstance(value, FunctionType):
        return None
    module = sys.modules.get(package)
    # A function in C knows its module, even after the module has been given another.
    is_own = isinstance(value, BuiltinFunctionType) and value.__self__ is module
    if is_own or getattr(module, "__dict__", {}).get(name) is value:
        return _PREFIXES[package] + name
    if (
        package in ("numpy", "cupy")
        and getattr(getattr(module, "linalg", None), name, None) is value
    ):
        return f"np.linalg.{name}"
    if package == "pk2cpp" and getattr(sys.modules.get("pk2cpp.dace"), name, None) is value:
        return f"dace.{name}"
    return None


def _alias_name(origin: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Only the subscripts of lists and tuples matter to a kernel."""
    if origin is list or origin is tuple:
        return (origin.__name__, *arguments)
    return ("np.ndarray",) if origin is np.ndarray else ("typing.Any",)


def library_name(value: Any) -> tuple[Any, ...]:
    """The compiler's name for `value`, such as "pk.Acc", then its subscripts. Or just ""."""
    if value is None or value is Ellipsis:
        return ("None" if value is None else "...",)
    if declared := _declared_name(value):
        return declared
    if value is np.mgrid or value is np.ogrid:
        return ("np.mgrid" if value is np.mgrid else "np.ogrid",)
    if isinstance(value, np.dtype):
        return ("typing.Any" if value.names else f"np.{value.name}",)
    if (origin := typing.get_origin(value)) is not None:
        return _alias_name(origin, typing.get_args(value))
    if name := _member_name(value):
        return (name,)
    return ("typing.Any",) if type(value).__module__ == "typing" else ("",)


def public_name(value: Any) -> str:
    """A dotted name by which a program could have imported a function or class, for messages."""
    name = str(getattr(value, "__name__", type(value).__name__))
    claimed = getattr(value, "__module__", None)
    holders = [
        path
        for path, module in list(sys.modules.items())
        if type(module) is ModuleType and vars(module).get(name) is value
    ]
    if claimed in holders and not claimed.rpartition(".")[2].startswith("_"):
        return f"{claimed}.{name}"
    # A library exports it from a package, above the private module that made it.
    private = [path for path in holders if path.rpartition(".")[2].startswith("_")]
    near = [
        path
        for path in holders
        if any(made.startswith(f"{path}.") or made == f"_{path}" for made in private)
        and path not in ("__main__", *private)
    ]
    home = min(near, key=len, default=claimed)
    return f"{home}.{name}" if isinstance(home, str) else getattr(value, "__qualname__", name)
