"""From a function to its syntax tree, and from a changed tree back to a function."""

import ast
import copy
import functools
import sys
import weakref
from types import CellType, CodeType, FunctionType
from typing import Any

from .. import _sources
from .annotations import Kind, read_annotation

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
    code = function.__code__
    try:
        known = _definitions(_sources.text_of(function))
        candidates = known.get((code.co_name, code.co_firstlineno), [])
    except (OSError, SyntaxError):
        return None
    if len(candidates) > 1:
        names = code.co_varnames[: code.co_argcount]
        candidates = [pair for pair in candidates if parameter_names(pair[0]) == names]
        candidates = [pair for pair in candidates if _is_source_of(code, *pair)]
    # An outer lambda has the positions of those inside it too, and comes before them.
    return copy.deepcopy(candidates[-1]) if candidates else None


def parameter_names(node: Definition) -> tuple[str, ...]:
    return tuple(parameter.arg for parameter in node.args.posonlyargs + node.args.args)


def _compile(node: Definition, owner: str, original: CodeType) -> CodeType:
    """Compiles `node` among stand-ins for the scopes that were around it. Nothing is run."""
    outer = [name for name in (*original.co_freevars, TOOLS) if name != "__class__"]
    declaration = "pass" if owner in outer else f"global {owner}"
    tree: Any = ast.parse(f"def _({', '.join(outer)}):\n {declaration}\n class {owner}: pass")
    statement = node if isinstance(node, ast.FunctionDef) else ast.Expr(node)
    tree.body[0].body[1].body = [ast.copy_location(statement, node)]
    code: CodeType = compile(tree, original.co_filename, "exec", dont_inherit=True)
    for _ in ("function", "class", "definition"):
        code = [item for item in code.co_consts if isinstance(item, CodeType)][-1]
    if sys.version_info >= (3, 11):
        code = code.replace(co_qualname=original.co_qualname)
    return code


def rebuild(function: FunctionType, node: Definition, owner: str, tools: list[Any]) -> FunctionType:
    """A function of `node` that shares the file, lines, globals and cells of `function`."""
    code = _compile(node, owner, function.__code__)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    cells[TOOLS] = CellType(tools)
    closure = tuple(cells[name] for name in code.co_freevars)
    result = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def evaluated_annotations(function: FunctionType) -> dict[str, Any]:
    """From Python 3.14 on, asking runs them, which may fail and which pdb should not step into."""
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        return function.__annotations__
    except (NameError, AttributeError):
        return {}
    finally:
        sys.settrace(tracer)


def mangled(owner: str, name: str) -> str:
    private = name.startswith("__") and not name.endswith("__") and owner.strip("_")
    return f"_{owner.lstrip('_')}{name}" if private else name


_fields: weakref.WeakKeyDictionary[type, dict[str, Kind | None]] = weakref.WeakKeyDictionary()


def annotated_fields(cls: type) -> dict[str, Kind | None]:
    """The fields that the constructors of a class and its bases declare as `self.name: T`."""
    if cls not in _fields:
        fields = {}
        for base in reversed(cls.__mro__):
            constructor = vars(base).get("__init__")
            found = find(constructor) if isinstance(constructor, FunctionType) else None
            if found is None or not isinstance(found[0], ast.FunctionDef):
                continue
            assert constructor is not None
            for node in found[0].body:
                if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Attribute):
                    kind = read_annotation(node.annotation, constructor)
                    fields[mangled(found[1], node.target.attr)] = kind
        _fields[cls] = fields
    return _fields[cls]
