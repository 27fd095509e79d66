"""The source text of a live function, as it was when Python compiled it."""

import ast
import contextlib
import linecache
import os
import time
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from .._runtime import notebooks

_IMPORTED_AT = time.time()

# By file: each text that it had when a decorator ran, the latest last.
_versions: dict[str, list[list[str]]] = {}

# Those that their modules define at the top level.
decorated: weakref.WeakKeyDictionary[Any, None] = weakref.WeakKeyDictionary()

# The whole file or cell, and the function's code with the file and positions that it has there.
Source = tuple[str, CodeType]


def _lines_of(path: str, function: Any) -> list[str]:
    linecache.checkcache(path)
    return linecache.getlines(path, function.__globals__)


def remember(function: Any) -> None:
    """Keeps the source of a function that has just been defined, in case its file is edited."""
    if not isinstance(function, FunctionType):
        return
    if "." not in function.__qualname__:
        decorated[function] = None
    path = function.__code__.co_filename
    # An inner function may be made long after its file was read.
    if "<locals>" not in function.__qualname__ or not _may_have_changed(path):
        versions, lines = _versions.setdefault(path, []), _lines_of(path, function)
        if lines and lines not in versions[-1:]:
            versions.append(lines)


def inner_code(code: CodeType) -> list[CodeType]:
    """That of the functions and classes that `code` itself defines."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def all_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and all that is nested in it at any depth."""
    yield code
    for inner in inner_code(code):
        yield from all_code(inner)


def _may_have_changed(path: str) -> bool:
    try:
        return os.stat(path).st_mtime > _IMPORTED_AT
    except OSError:
        return False  # A notebook's cell, or a module in an archive.


def _compile(program: str | ast.Module, path: str) -> CodeType:
    return compile(program, path, "exec", dont_inherit=True)


def _compiles_to(lines: list[str], code: CodeType) -> bool:
    try:
        return code in all_code(_compile("".join(lines), code.co_filename))
    except (SyntaxError, ValueError):
        return False


def _without_positions(code: CodeType) -> tuple[Any, ...]:
    constants = [
        _without_positions(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts
    ]
    return code.co_name, code.co_code, code.co_names, code.co_varnames, constants


def _recompilations(text: str, path: str) -> Iterator[tuple[CodeType, CodeType]]:
    """Each code object that IPython might make of the text, with that of the text as written."""
    tree = ast.parse(text)
    written = list(all_code(_compile(tree, path)))
    yield from zip(written, written, strict=True)

    # %autoreload prints a changed definition anew, and compiles it alone.
    starts = {(code.co_name, code.co_firstlineno): code for code in written}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            line = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            original = starts.get((node.name, line))
            with contextlib.suppress(SyntaxError):  # It names a variable of an outer function.
                alone = inner_code(_compile(ast.unparse(node), path))[-1]
                yield from zip(all_code(alone), all_code(original or alone), strict=False)

    # %%timeit makes the cell the body of a function.
    timed: Any = ast.parse("def inner(): pass")
    timed.body[0].body = tree.body
    yield from ((code, code) for code in all_code(_compile(timed, path)))


def _as_ipython_compiled(function: Any) -> Source | None:
    """Its magics keep no source, or give code a file and lines other than those it came from."""
    code = function.__code__
    path = function.__globals__.get("__file__")
    texts = [(text, code.co_filename) for text in notebooks.magic_texts()]
    if path is not None:
        texts.insert(0, ("".join(_lines_of(path, function)), path))
    for text, name in texts:
        with contextlib.suppress(SyntaxError, ValueError):
            for made, written in _recompilations(text, name):
                if _without_positions(made) == _without_positions(code):
                    return text, written
    return None


def source_of(function: Any) -> Source:
    """An OSError says why there is none."""
    code = function.__code__
    versions = _versions.get(code.co_filename, [])
    current = _lines_of(code.co_filename, function)
    is_sure = versions == [current] if versions else not _may_have_changed(code.co_filename)
    is_sure = is_sure and bool(current)
    if not is_sure or notebooks.is_running():
        for lines in [current, *reversed(versions)]:
            if _compiles_to(lines, code):
                return "".join(lines), code
    if notebooks.is_running() and (source := _as_ipython_compiled(function)):
        return source
    if is_sure:
        return "".join(current), code
    if not versions and not current:
        raise OSError(
            f"Python has kept no source for '{code.co_name}'; define it in a file or a notebook"
        )
    raise OSError(f"'{code.co_filename}' has changed since Python read '{code.co_name}' from it")


def first_position(code: CodeType) -> tuple[int, int]:
    """A line and a byte column inside the body, which tell the lambdas of one line apart."""
    positions = code.co_positions() if hasattr(code, "co_positions") else ()
    for line, _, column, end_column in positions:
        if line is not None and column is not None and end_column:
            return line, column
    return 0, 0
