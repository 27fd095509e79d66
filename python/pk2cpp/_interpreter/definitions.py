"""From a function to its syntax tree, and from a changed tree back to a function."""

import ast
import builtins
import collections
import contextlib
import copy
import dis
import functools
import sys
from collections.abc import Mapping
from types import CellType, CodeType, FunctionType
from typing import Any, NoReturn

from .._language import headers, sources
from .._runtime.errors import TranslationError

Definition = ast.FunctionDef | ast.Lambda
TOOLS = "__pk2cpp_tools__"  # The variable through which rewritten code reaches what it calls.


@functools.lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[str, int], list[tuple[Definition, str]]]:
    """Every function, with the class that it is in, by the name and first line of its code."""
    found: dict[tuple[str, int], list[tuple[Definition, str]]] = {}
    pending: list[tuple[ast.AST, str]] = [(ast.parse(text), "_")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append((node, owner))
        elif isinstance(node, ast.FunctionDef):
            line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[node.name, line] = [(node, owner)]
        elif isinstance(node, ast.ClassDef):
            owner = node.name
        pending += [(child, owner) for child in ast.iter_child_nodes(node)]
    return found


def _is_source_of(code: CodeType, node: Definition, owner: str) -> bool:
    """Tells apart the lambdas of one line."""
    if sys.version_info >= (3, 11):
        body = node.body
        assert isinstance(body, ast.expr)
        spans = {span for span in code.co_positions() if span[2] is not None and any(span[2:])}
        if spans:
            start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            return all(start <= (a, c) and (b, d) <= end for a, b, c, d in spans)
    again = _compile(node, owner, code)
    return all(
        getattr(again, part) == getattr(code, part) for part in ("co_code", "co_names", "co_consts")
    )


def find(function: FunctionType) -> tuple[Definition, str] | None:
    """A copy of the definition, and the name of the class around it. None if there is no source."""
    try:
        text, code = sources.source_of(function)
        known = _definitions(text)
        candidates = known.get((code.co_name, code.co_firstlineno), [])
    except (OSError, SyntaxError):
        return None
    if len(candidates) > 1:
        names = code.co_varnames[: code.co_argcount]
        candidates = [pair for pair in candidates if parameter_names(pair[0]) == names]
        candidates = [pair for pair in candidates if _is_source_of(code, *pair)]
    # An outer lambda has the positions of those inside it too, and comes before them.
    return copy.deepcopy(candidates[-1]) if candidates else None


def refuse_without_source(function: Any) -> NoReturn:
    """Says why `find` finds nothing."""
    try:
        sources.source_of(function)
    except OSError as error:
        raise TranslationError(str(error)) from None
    raise TranslationError(f"the source of '{function.__name__}' is not where its code says")


def parameter_names(node: Definition) -> tuple[str, ...]:
    return tuple(parameter.arg for parameter in node.args.posonlyargs + node.args.args)


def _compile(node: Definition, owner: str, original: CodeType) -> CodeType:
    """Compiles `node` among stand-ins for the function and class around it. Nothing is run."""
    outer = [name for name in (*original.co_freevars, TOOLS) if name != "__class__"]
    declaration = "pass" if owner in outer else f"global {owner}"
    tree: Any = ast.parse(f"def _({', '.join(outer)}):\n {declaration}\n class {owner}: pass")
    statement = node if isinstance(node, ast.FunctionDef) else ast.Expr(node)
    tree.body[0].body[1].body = [ast.copy_location(statement, node)]
    code: CodeType = compile(tree, original.co_filename, "exec", dont_inherit=True)
    for _ in ("function", "class", "definition"):
        code = sources.inner_code(code)[-1]
    if sys.version_info >= (3, 11):
        code = code.replace(co_qualname=original.co_qualname)
    return code


def _cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _like(
    function: FunctionType, code: CodeType, names: dict[str, Any], cells: Mapping[str, CellType]
) -> FunctionType:
    closure = tuple(cells[name] for name in code.co_freevars)
    result = FunctionType(code, names, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def rebuild(function: FunctionType, node: Definition, owner: str, tools: list[Any]) -> FunctionType:
    """A function of `node` that shares the file, lines, globals and cells of `function`."""
    code = _compile(node, owner, function.__code__)
    return _like(function, code, function.__globals__, _cells(function) | {TOOLS: CellType(tools)})


def rebound(function: FunctionType, names: dict[str, Any]) -> FunctionType:
    """A copy with `names` for its globals, and for those of its closure that `names` has."""
    cells = {n: CellType(names[n]) if n in names else cell for n, cell in _cells(function).items()}
    return _like(function, function.__code__, names, cells)


def global_names(code: CodeType) -> set[str]:
    """Those that `code` reads, or any function inside it."""
    steps = (step for part in sources.all_code(code) for step in dis.get_instructions(part))
    return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}


def visible_names(function: FunctionType) -> Mapping[str, Any]:
    """What the names from outside `function` stand for at present."""
    enclosing = {}
    for name, cell in _cells(function).items():
        with contextlib.suppress(ValueError):  # Not yet assigned.
            enclosing[name] = cell.cell_contents
    enclosing.pop(TOOLS, None)
    return collections.ChainMap(enclosing, function.__globals__, vars(builtins))


def evaluated_annotations(function: FunctionType) -> dict[str, Any]:
    """From Python 3.14 on, asking runs them, which may fail and which pdb should not step into."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        return {} if headers.borrows_annotations(function) else function.__annotations__
    except (NameError, AttributeError):
        return {}
    finally:
        sys.settrace(tracer)


def mangled(owner: str, name: str) -> str:
    private = name.startswith("__") and not name.endswith("__") and owner.strip("_")
    return f"_{owner.lstrip('_')}{name}" if private else name
