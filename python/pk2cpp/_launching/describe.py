"""Tells the compiler what a live object is. Numbers and arrays it recognises by itself."""

import abc
import dataclasses
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import Pool
from .._language import decorators, headers, libraries, sources
from .._views.storage import bare as bare


@dataclasses.dataclass
class Description:
    """frontend/live/interpreter.hpp says what each field means for each kind."""

    kind: str
    name: str = ""
    role: str = ""
    parts: tuple[Any, ...] = ()
    names: tuple[str, ...] = ()
    atomic: tuple[str, ...] = ()
    file: str = ""
    source: str = ""
    line: int = 0
    position: tuple[int, int] = (0, 0)
    parameters: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()
    borrows_annotations: bool = False
    hiding: tuple[str, ...] = ()
    defaulted: tuple[str, ...] = ()
    opaque: bool = False


_MOST_AXES = 8
_JIT_MODULE = "pk2cpp._launching.jit"

# Their members are looked up at each launch, since tests and programs do replace them.
_LIVE_MODULES = ("math", "cmath", "np")


def _is_foreign(function: Any) -> bool:
    """Whether its source would be no help, so that the line to blame is the user's."""
    if isinstance(function, (types.BuiltinFunctionType, np.ufunc)):
        return True
    home = libraries.home_of(function)
    is_known = home.partition(".")[0] in ("numpy", "cupy", "pk2cpp")
    if isinstance(function, types.FunctionType):
        # A module that is not in sys.modules can have any name.
        is_imported = function.__globals__ is getattr(sys.modules.get(home), "__dict__", None)
        return is_imported and (is_known or libraries.is_standard(home))
    return is_known and callable(function) and hasattr(function, "__name__")


def _is_opaque(kind: type) -> bool:
    """Whether something other than the user's `__init__` makes its objects."""
    in_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType) or isinstance(
        vars(kind).get("__init__"), types.WrapperDescriptorType
    )
    is_exported = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    is_pythons = is_exported and libraries.is_standard(kind.__module__) and kind is not abc.ABC
    return in_c or is_pythons or type(kind).__call__ is not type.__call__


def _function(function: types.FunctionType) -> Description:
    try:
        source, code = sources.source_of(function)
    except OSError as error:
        return Description("unusable", str(error))
    return Description(
        "function",
        code.co_name,
        _decorator_path(function),
        names=function.__code__.co_freevars,
        atomic=decorators.atomic_names(function),
        file=code.co_filename,
        source=source,
        line=code.co_firstlineno,
        position=sources.first_position(code),
        parameters=code.co_varnames[: code.co_argcount],
        switches=decorators.switches(function),
        borrows_annotations=headers.borrows_annotations(function),
    )


def _decorator_path(target: object) -> str:
    role: str = getattr(target, "_pk2cpp_role", "")
    return f"pk.{role}" if role and "." not in role else role


def _is_written_by_python(member: Any) -> bool:
    function = getattr(member, "__func__", member)
    if not isinstance(function, types.FunctionType):
        return False
    return function.__code__.co_filename.startswith("<string") or _is_foreign(function)


def _declared_fields(kind: Any) -> Description | None:
    """What a named tuple or a dataclass has, if Python's constructor just takes its fields."""
    if kind.__bases__ == (tuple,) and hasattr(kind, "_field_defaults"):
        defaulted = tuple(kind._field_defaults)
        return Description(
            "class", parameters=kind._fields, switches=("named_tuple",), defaulted=defaulted
        )
    options = vars(kind).get("__dataclass_params__")
    if options is None or not options.eq or not _is_written_by_python(vars(kind).get("__init__")):
        return None
    fields = dataclasses.fields(kind)
    if not all(field.compare for field in fields):
        return None
    code = kind.__init__.__code__
    if code.co_varnames[1 : code.co_argcount] != tuple(field.name for field in fields):
        return None
    return Description(
        "class",
        parameters=tuple(field.name for field in fields),
        switches=("dataclass", "frozen") if options.frozen else ("dataclass",),
        defaulted=tuple(
            field.name
            for field in fields
            if field.default is not dataclasses.MISSING
            or field.default_factory is not dataclasses.MISSING
        ),
    )


def _class(kind: type) -> Description:
    if issubclass(kind, BaseException):
        own = [base for base in kind.__mro__ if base.__module__ != "builtins"]
        is_plain = not any("__init__" in vars(base) or "__new__" in vars(base) for base in own)
        return Description("class", kind.__name__, switches=("exception",) * is_plain, opaque=True)
    if issubclass(kind, enum.Enum):
        is_closed = inspect.getattr_static(kind, "_missing_") is vars(enum.Enum)["_missing_"]
        sorts = ("integers",) * issubclass(kind, int) + ("closed",) * is_closed
        names = tuple(member.name for member in kind)
        return Description("class", kind.__name__, names=names, switches=sorts, opaque=True)
    if _is_opaque(kind):
        is_users = not libraries.is_standard(kind.__module__) and type(kind) is not type
        name = kind.__name__ if is_users else libraries.public_name(kind)
        return Description("class", name, opaque=True)
    methods = (types.FunctionType, staticmethod, classmethod, property)
    usable = (*methods, int, float, complex, str, np.generic)
    declared = _declared_fields(kind)
    bases = tuple(base for base in kind.__bases__ if base not in (object, declared and tuple))
    members, hiding = [], []
    for name, member in vars(kind).items():
        is_special = name.startswith(("__", "_pk2", "_abc_"))
        if name.startswith("__annotate"):  # How Python 3.14 puts off a class's annotations.
            continue
        if declared and (name in declared.parameters or _is_written_by_python(member)):
            continue
        if isinstance(member, usable) and (callable(member) or not is_special):
            members.append(name)
        elif not is_special and any(name in vars(base) for base in kind.__mro__[1:]):
            hiding.append(name)
    return dataclasses.replace(
        declared or Description("class"),
        name=kind.__name__,
        role=_decorator_path(kind),
        parts=bases,
        names=tuple(members),
        hiding=tuple(hiding),
    )


def _instance(value: Any) -> Description:
    kind = type(value)
    constructors = (vars(base).get("__init__") for base in reversed(kind.__mro__))
    fields = getattr(value, "__dict__", {})
    return Description(
        "object",
        kind.__name__,
        parts=tuple(found for found in constructors if isinstance(found, types.FunctionType)),
        names=tuple(name for name, field in fields.items() if isinstance(field, Pool)),
        atomic=decorators.atomic_names(kind),
    )


def outline(kind: type) -> list[Any]:
    """All that the descriptions of a class and of its objects rest on, to compare later."""
    return [
        getattr(kind, "_pk2cpp_decoration", None),
        *(
            (id(base), vars(base).get("__init__"), {n: type(m) for n, m in vars(base).items()})
            for base in kind.__mro__[:-1]
        ),
    ]


def describe(value: Any) -> Description:
    if isinstance(value, str):
        return Description("text", value)
    programs = sys.modules.get("pk2cpp._language.dace.signatures")  # Imported only if it is used.
    if programs is not None and isinstance(value, programs.TypedFunction):
        return Description("wrapper", "f")
    if isinstance(value, types.FunctionType) and value.__globals__.get("__name__") == _JIT_MODULE:
        if "_pk2cpp_function" in vars(value):
            return Description("wrapper", "_pk2cpp_function", "pk.jit")
    if isinstance(value, functools._lru_cache_wrapper):
        return Description("wrapper", "__wrapped__", "functools.cache")
    if isinstance(value, np.ndarray | np.void) and (fields := value.dtype.names):
        return Description("records", "array", names=fields, line=value.ndim)
    if isinstance(value, types.ModuleType):
        if path := libraries.module_path(value):
            return Description("module" if path in _LIVE_MODULES else "library", path)
        return _instance(value)
    if isinstance(value, types.MethodType):
        if not _is_foreign(value.__func__):
            return Description("method")
        return Description("library", f"import.{value.__module__}.{value.__name__}")
    path, *subscripts = libraries.library_name(value)
    if path:
        return Description("library", path, parts=tuple(subscripts))
    if isinstance(value, type):
        return _class(value)
    if _is_foreign(value):
        return Description("library", f"import.{libraries.public_name(value)}")
    if isinstance(value, types.FunctionType):
        return _function(value)
    if isinstance(value, staticmethod):
        return Description("wrapper", "__func__", "staticmethod")
    if isinstance(value, classmethod):
        return Description("wrapper", "__func__", "classmethod")
    if isinstance(value, property):
        return Description("wrapper", "fget", "property")
    if isinstance(value, (tuple, list)):
        return Description("sequence", names=getattr(value, "_fields", ()), line=len(value))
    if isinstance(value, enum.Enum):
        kind = type(value)
        return Description("member", f"{kind.__module__}.{kind.__qualname__}.{value.name}")
    return _instance(value)


def list_as_array(items: list[Any]) -> np.ndarray | None:
    """A list of numbers, nested or not, as the array that a kernel reads in its place."""
    first: Any = items
    for _ in range(_MOST_AXES):
        if isinstance(first, (list, tuple)) and first:
            first = first[0]
    is_empty = isinstance(first, list) and not first
    if not is_empty and not isinstance(first, (int, float, complex, np.number, np.bool_)):
        return None
    try:
        array = np.array(items)
    except ValueError:
        return None  # Its rows differ in length.
    if (
        array.dtype.kind == "f"
        and isinstance(first, int | np.integer)
        and _holds_only_integers(items)
    ):
        return None  # NumPy makes floats of integers that no one type holds.
    return array if array.dtype.kind in "biufc" else None


def _holds_only_integers(items: list[Any]) -> bool:
    return all(isinstance(item, int | np.integer) for item in np.array(items, object).flat)


def stream_finder(kind: type) -> tuple[Callable[[], Any] | None, str]:
    """What gives the current stream of an array type's library, and its handle's attribute."""
    libraries = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "cupy" in libraries:
        return sys.modules["cupy"].cuda.get_current_stream, "ptr"
    if "torch" in libraries:
        return sys.modules["torch"].cuda.current_stream, "cuda_stream"
    return None, ""
