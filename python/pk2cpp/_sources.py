"""The source text of a live function, as it was when Python compiled it."""

import linecache
import os
import time
import weakref
from collections.abc import Iterator
from types import CodeType
from typing import Any

_IMPORTED_AT = time.time()

# Equal code objects may come from different files, so the file is part of the key.
_remembered: dict[str, weakref.WeakKeyDictionary[CodeType, list[str]]] = {}


def _current_lines(function: Any) -> list[str]:
    path = function.__code__.co_filename
    linecache.checkcache(path)
    return linecache.getlines(path, function.__globals__)


def remember(function: Any) -> None:
    """Keeps the source of a function that has just been defined, in case its file is edited."""
    code = getattr(function, "__code__", None)
    if code is not None:
        known = _remembered.setdefault(code.co_filename, weakref.WeakKeyDictionary())
        if code not in known:
            known[code] = _current_lines(function)


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _may_have_changed(path: str) -> bool:
    try:
        return os.stat(path).st_mtime > _IMPORTED_AT
    except OSError:
        return False  # A notebook's cell, or a module in an archive.


def _compiles_to(lines: list[str], code: CodeType) -> bool:
    try:
        module = compile("".join(lines), code.co_filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return code in _nested_code(module)


def text_of(function: Any) -> str:
    """The whole file or cell that defines `function`. An OSError says why there is none."""
    code = function.__code__
    known = _remembered.get(code.co_filename, {})
    lines = known.get(code) or next(
        (lines for outer, lines in known.items() if code in _nested_code(outer)), None
    )
    if not lines:
        lines = _current_lines(function)
        if not lines:
            raise OSError(
                f"Python has kept no source for '{code.co_name}'; define it in a file or a notebook"
            )
        if _may_have_changed(code.co_filename) and not _compiles_to(lines, code):
            raise OSError(
                f"'{code.co_filename}' has changed since Python read '{code.co_name}' from it"
            )
    return "".join(lines)


def first_position(code: CodeType) -> tuple[int, int]:
    """A line and a byte column inside the body, which tell the lambdas of one line apart."""
    positions = code.co_positions() if hasattr(code, "co_positions") else ()
    for line, _, column, end_column in positions:
        if line is not None and column is not None and end_column:
            return line, column
    return 0, 0
