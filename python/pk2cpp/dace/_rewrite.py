"""Rewrites a program as plain Python, which calls `_evaluation` for what memlets and maps mean."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from .._errors import TranslationError
from . import _scopes
from ._programs import Program
from ._types import ndarray

TOOLS = "_pk2cpp_tools"
_BODY = "_pk2cpp_body"
_ALLOCATORS = {
    _scopes.define_local: "local",
    ndarray: "local",
    _scopes.define_local_scalar: "local_scalar",
    _scopes.reduce: "reduce",
}


def _name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def _tool(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_name(TOOLS), name, ast.Load()), list(arguments), [])


def _method(owner: str, name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_name(owner), name, ast.Load()), list(arguments), [])


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _define(name: str, parameters: Iterable[str], body: list[ast.stmt]) -> ast.FunctionDef:
    definition = ast.parse(f"def {name}({', '.join(parameters)}): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.body = body or [ast.Pass()]
    return definition


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _is_memlet(node: ast.stmt) -> bool:
    operation = getattr(getattr(node, "value", None), "op", None)
    return isinstance(node, ast.Expr) and isinstance(operation, ast.LShift | ast.RShift)


def _walk(block: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in block for node in ast.walk(statement))


def _stored_names(nodes: Iterable[ast.AST]) -> set[str]:
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _subscripts(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """What is subscripted, and the contents of each pair of brackets."""
    if not isinstance(node, ast.Subscript):
        return node, []
    base, earlier = _subscripts(node.value)
    return base, [*earlier, node.slice]


class _Indices(ast.NodeTransformer):
    """Marks negative constants, the only indices that count from the end."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        node.slice = self.marked(node.slice)
        return node

    def marked(self, index: ast.expr) -> ast.expr:
        if isinstance(index, ast.Tuple):
            return ast.Tuple([self.marked(item) for item in index.elts], ast.Load())
        if isinstance(index, ast.UnaryOp) and isinstance(index.operand, ast.Constant):
            return _tool("constant_index", index)
        return index


class _Code(_Indices):
    """The code of a tasklet, which tells each output when its connector is assigned."""

    def __init__(self, outputs: Mapping[str, str]) -> None:
        self.outputs = outputs

    def assignment(self, node: ast.stmt) -> list[ast.stmt]:
        assigned = sorted(_stored_names(ast.walk(node)) & self.outputs.keys())
        notes = [_assign(n, _method(self.outputs[n], "assign", _name(n))) for n in assigned]
        self.generic_visit(node)
        return [node, *(ast.copy_location(note, node) for note in notes)]

    visit_Assign = visit_AugAssign = visit_AnnAssign = assignment


class Rewriter(_Indices):
    def __init__(self, path: str, outside: Mapping[str, Any], arrays: Iterable[str]) -> None:
        self.path, self.outside = path, outside
        self.containers = set(arrays)
        self.callees: list[Program] = []

    def program(self, definition: ast.FunctionDef, parameters: list[str]) -> ast.Module:
        body = self.block(copy.deepcopy(definition.body))
        rewritten = ast.copy_location(_define(_BODY, parameters, body), definition)
        return ast.fix_missing_locations(ast.Module([rewritten], []))

    def refuse(self, node: Any, text: str) -> NoReturn:
        raise TranslationError(f"{self.path}:{node.lineno}:{node.col_offset + 1}: error: {text}")

    def resolved(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            return getattr(self.resolved(node.value), node.attr, None)
        is_outside = isinstance(node, ast.Name) and node.id not in self.containers
        return self.outside.get(node.id) if is_outside else None  # type: ignore[attr-defined]

    def role(self, node: ast.expr) -> Any:
        """What a decorator, or the function of a call, is."""
        found = self.resolved(node.func if isinstance(node, ast.Call) else node)
        return found if isinstance(found, _scopes.Keyword | Program) or found is ndarray else None

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(statements, [])
        self.generic_visit(holder)
        return holder.body

    def is_part(self, node: ast.expr) -> bool:
        base = _subscripts(node)[0]
        return isinstance(base, ast.Name) and base.id in self.containers

    def part(self, node: ast.expr) -> ast.expr:
        """A container with any subscripts as the memory that it names; anything else as a value."""
        if not self.is_part(node):
            return self.visit(node)
        result, brackets = _subscripts(node)
        for contents in brackets:
            index = ast.Tuple([self.index(item) for item in _items(contents)], ast.Load())
            result = _tool("part", result, index)
        return result

    def index(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.Slice):
            return self.marked(self.visit(node))
        bounds = (node.lower, node.upper, node.step)
        return _tool("slice", *(self.index(b) if b else ast.Constant(None) for b in bounds))

    # ---- Maps and tasklets ----

    def map(
        self, node: ast.stmt, names: list[str], ranges: list[ast.expr], body: Callable[[], Any]
    ) -> list[ast.stmt]:
        clauses = []
        for name, bounds in zip(names, ranges, strict=True):
            if not isinstance(bounds, ast.Slice) or bounds.upper is None:
                self.refuse(bounds, f"the range of '{name}' must be written as 'start:stop'")
            parts = (bounds.lower or ast.Constant(0), bounds.upper, bounds.step or ast.Constant(1))
            points = _tool("range", *map(self.visit, parts))
            clauses.append(ast.comprehension(ast.Name(name, ast.Store()), points, [], 0))
        outer = set(self.containers)
        self.containers -= set(names)
        scope = _define(_BODY, names, body())
        self.containers = outer
        each = ast.GeneratorExp(ast.Tuple([_name(name) for name in names], ast.Load()), clauses)
        run = ast.Expr(_tool("run_map", _name(_BODY), each))
        return [ast.copy_location(scope, node), ast.copy_location(run, node)]

    def tasklet(self, node: ast.stmt, body: list[ast.stmt]) -> list[ast.stmt]:
        code = [statement for statement in body if not _is_memlet(statement)]
        assigned = _stored_names(_walk(code))
        ranks: dict[str, int] = {}
        for found in _walk(code):
            base, brackets = _subscripts(found)  # type: ignore[arg-type]
            if isinstance(base, ast.Name):
                ranks[base.id] = max(ranks.get(base.id, 0), sum(len(_items(b)) for b in brackets))
                if brackets and isinstance(found.ctx, ast.Store):  # type: ignore[attr-defined]
                    assigned.add(f"{base.id}[]")

        given: dict[str, ast.expr] = {}
        outputs: dict[str, str] = {}
        for statement in filter(_is_memlet, body):
            memlet: Any = statement.value  # type: ignore[attr-defined]
            connector, rank = memlet.left.id, ranks.get(memlet.left.id, 0)
            data, options = self.memlet_parts(memlet.right)
            if isinstance(memlet.op, ast.LShift):
                given[connector] = _tool("load", data, ast.Constant(rank))
            elif not {connector, f"{connector}[]"} & assigned:
                self.refuse(memlet, f"the output connector '{connector}' is never assigned")
            elif rank > 0:
                given[connector] = _tool("window", data, ast.Constant(rank), *options)
            else:
                outputs[connector] = f"_pk2cpp_{connector}"
                given[outputs[connector]] = _tool("Output", data, *options)
        reachable = given.keys() | assigned
        for found in _walk(code):
            if isinstance(found, ast.Name) and found.id in self.containers - reachable:
                self.refuse(found, f"a tasklet reaches '{found.id}' only through a memlet")

        holder = _Code(outputs).visit(ast.Module(code, []))
        stores = [ast.Expr(_method(output, "finish")) for output in outputs.values()]
        run = ast.Expr(ast.Call(_name(_BODY), list(given.values()), []))
        definition = _define(_BODY, given, [*holder.body, *stores])
        return [ast.copy_location(definition, node), ast.copy_location(run, node)]

    def memlet_parts(self, node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
        """The memory that a memlet names, then its volume and function if it has them."""
        head = node.value if isinstance(node, ast.Subscript) else node
        if not isinstance(head, ast.Call):
            return self.part(node), []
        data = (
            ast.Subscript(head.func, node.slice) if isinstance(node, ast.Subscript) else head.func
        )
        return self.part(data), head.args[:2]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        role = self.role(node.decorator_list[0]) if node.decorator_list else _scopes.tasklet
        if role is _scopes.tasklet:
            return self.tasklet(node, node.body)
        if role is not _scopes.map and role is not _scopes.mapscope:
            self.refuse(node, "this decorator is not supported in a program")
        given: Any = getattr(node.decorator_list[0], "args", None)
        ranges = [
            item
            for subscript in given or [index.annotation for index in node.args.args]
            for item in _items(subscript.slice)
        ]
        names = [index.arg for index in node.args.args]
        if role is _scopes.map:
            return self.map(node, names, ranges, lambda: self.tasklet(node, node.body))
        return self.map(node, names, ranges, lambda: self.block(node.body))

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        if self.role(node.items[0].context_expr) is not _scopes.tasklet:
            self.refuse(node, "'with' is not supported in a program")
        return self.tasklet(node, node.body)

    def visit_For(self, node: ast.For) -> Any:
        if (
            not isinstance(node.iter, ast.Subscript)
            or self.role(node.iter.value) is not _scopes.map
        ):
            return self.generic_visit(node)
        names = [index.id for index in _items(node.target)]  # type: ignore[attr-defined]
        return self.map(node, names, _items(node.iter.slice), lambda: self.block(node.body))

    # ---- Everything else ----

    def visit_Call(self, node: ast.Call) -> ast.expr:
        role = self.role(node)
        if role is None:
            return self.generic_visit(node)  # type: ignore[return-value]
        if isinstance(role, Program):
            self.callees.append(role)
            call = _tool("call", node.func)
        else:
            call = _tool(_ALLOCATORS[role])
        call.args += [self.part(argument) for argument in node.args]
        call.keywords = [ast.keyword(given.arg, self.part(given.value)) for given in node.keywords]
        return call

    def visit_Name(self, node: ast.Name) -> ast.expr:
        loads = node.id in self.containers and isinstance(node.ctx, ast.Load)
        return _tool("value", node) if loads else node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        target = node.targets[0]
        role = self.role(node.value) if isinstance(node.value, ast.Call) else None
        stores = self.is_part(target) and len(node.targets) == 1
        if isinstance(target, ast.Name) and role in _ALLOCATORS:
            if role is not _scopes.reduce or not stores:
                node.value = self.visit(node.value)
                self.containers.add(target.id)
                return node
        if not stores:
            return self.generic_visit(node)
        store = _tool("store", self.visit(node.value), self.place(target))
        return ast.copy_location(ast.Expr(store), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not self.is_part(node.target):
            return self.generic_visit(node)
        old = _tool("value", self.place(copy.deepcopy(node.target)))
        new = ast.BinOp(old, node.op, self.visit(node.value))
        return ast.copy_location(ast.Expr(_tool("store", new, self.place(node.target))), node)

    def place(self, target: ast.expr) -> ast.expr:
        vars(_subscripts(target)[0])["ctx"] = ast.Load()
        return self.part(target)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        if node.value is not None and getattr(node.value, "value", ...) is not None:
            self.refuse(node, "returning a value from a program is not supported")
        return node
