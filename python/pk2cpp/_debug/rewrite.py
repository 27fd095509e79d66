"""Rewrites a function so that CPython gives it the meaning that the compiler does.

Every statement keeps its line, and those that are added have none, so a debugger and a traceback
show only what the user wrote.
"""

import ast
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any, TypeVar

from . import definitions, values
from .annotations import Kind, Number, kind_of, read_annotation
from .definitions import Definition, mangled, parameter_names
from .state import state

Node = TypeVar("Node", bound=ast.AST)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: operator.pow, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
}  # fmt: skip


@dataclass
class Body:
    """What a parallel pattern needs to know of the function that it runs."""

    parameters: dict[str, Kind | None]  # The positional ones.
    changed: set[str]  # The variables of outer functions that it assigns to, or stores into.
    is_lambda: bool


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All that is in `node`, apart from what has a scope of its own."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Definition | ast.ClassDef | ast.comprehension):
            yield from _own_nodes(child)


def _locals_of(node: Definition) -> set[str]:
    bound, outer = set(), set()
    for part in _own_nodes(node):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            bound.add(part.id)
        elif isinstance(part, ast.arg):
            bound.add(part.arg)
        elif isinstance(part, ast.alias):
            bound.add(part.asname or part.name.partition(".")[0])
        elif isinstance(part, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and part.name:
            bound.add(part.name)
        elif isinstance(part, ast.Nonlocal | ast.Global):
            outer.update(part.names)
    return bound - outer


def _changed_names(target: ast.expr) -> list[str]:
    """The variables that an assignment to `target` binds, or stores into."""
    if isinstance(target, ast.Tuple | ast.List):
        return [name for item in target.elts for name in _changed_names(item)]
    if isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        return _changed_names(target.value)
    return [target.id] if isinstance(target, ast.Name) else []


def _added(node: Node, line: int = -1) -> Node:
    """Places a statement of ours. With no line, it belongs to the one before it."""
    for part in ast.walk(node):
        vars(part).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)
    return node


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


class Converter(ast.NodeTransformer):
    """Makes annotations convert what is stored. This much applies to @pk.main too."""

    def __init__(self, function: FunctionType, node: Definition, owner: str) -> None:
        self.function, self.root, self.owner = function, node, owner
        self.evaluated = definitions.evaluated_annotations(function)
        self.tools: list[Any] = []
        self.variables: dict[str, Kind | None] = {}  # Those in scope, as annotated so far.

    def rewritten(self) -> FunctionType:
        node = self.root
        # Its decorators stay, though nothing runs them: pdb knows a function by their line.
        vars(node)["type_params"] = []
        self.rewrite_definition(node)
        ast.fix_missing_locations(node)
        return definitions.rebuild(self.function, node, self.owner, self.tools)

    def call(self, tool: Callable[..., Any], *arguments: ast.expr) -> ast.expr:
        self.tools.append(tool)
        callee = ast.Subscript(
            _load(definitions.TOOLS), ast.Constant(len(self.tools) - 1), ast.Load()
        )
        return ast.Call(callee, list(arguments), [])

    def annotation(self, definition: Definition, name: str, node: ast.expr | None) -> Kind | None:
        """Of a parameter or the result. Those of a closure may name what it did not capture."""
        evaluated = self.evaluated.get(name) if definition is self.root else None
        return kind_of(evaluated) or read_annotation(node, self.function)

    def declare(self, node: Definition) -> None:
        self.variables = {**self.variables, **dict.fromkeys(_locals_of(node))}
        for parameter in node.args.posonlyargs + node.args.args + node.args.kwonlyargs:
            kind = self.annotation(node, parameter.arg, parameter.annotation)
            accumulates = isinstance(kind, Number) and kind.accumulates
            self.variables[parameter.arg] = self.of_variable(kind) if accumulates else kind
            parameter.annotation = None

    def rewrite_definition(self, node: Definition) -> None:
        assert isinstance(node, ast.FunctionDef)
        self.declare(node)
        node.body = self.block(node.body)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(statements, [])
        self.generic_visit(holder)
        return holder.body

    def of_variable(self, kind: Kind | None) -> Kind | None:
        return kind

    def conversions(self, names: list[str]) -> list[ast.stmt]:
        return [
            _added(ast.Assign([ast.Name(name, ast.Store())], self.call(kind.convert, _load(name))))
            for name in names
            if (kind := self.variables.get(name))
        ]

    def assignment(self, node: ast.stmt, targets: list[ast.expr]) -> list[ast.stmt]:
        # Taken first, since the rewriting hides names inside calls.
        bound = [name for t in targets for name in _changed_names(t)]
        rebinds = {
            part.id
            for part in ast.walk(ast.Tuple(targets, ast.Store()))
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
        }
        self.generic_visit(node)
        # A list is converted in place: assigning to its name would make that a local.
        in_place = [
            _added(ast.Expr(self.call(kind.convert, _load(name))))
            for name in bound
            if name not in rebinds and (kind := self.variables.get(name))
        ]
        return [node, *self.conversions([name for name in bound if name in rebinds]), *in_place]

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        return self.assignment(node, node.targets)

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        return self.assignment(node, [node.target])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        if isinstance(node.target, ast.Name):
            kind = read_annotation(node.annotation, self.function)
            self.variables[node.target.id] = self.of_variable(kind)
        if node.value is None:
            node.annotation = ast.Constant(None)
            return [node]
        return self.visit_Assign(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        self.generic_visit(node)
        if kind := self.variables.get(node.target.id):
            node.value = self.call(kind.convert, node.value)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        first = self.conversions(_changed_names(node.target))
        self.generic_visit(node)
        node.body[:0] = first
        return node

    def leave_alone(self, node: ast.AST) -> Any:
        return node

    visit_FunctionDef = visit_Lambda = visit_ClassDef = visit_AsyncFunctionDef = leave_alone


@dataclass
class Outside:
    """How a kernel reads what is not its own."""

    value: Callable[[Any], Any]
    attribute: Callable[[Any, str], Any]
    global_name: Callable[[Mapping[str, Any], str], Any]


def _leave(result: Any, *parameters: Any) -> Any:
    state.last_parameters = parameters  # This is how accumulators reach their pattern.
    return result


def describe(body: Body, function: FunctionType) -> FunctionType:
    vars(function)["_pk2cpp_body"] = body
    return function


class KernelRewriter(Converter):
    def __init__(
        self,
        function: FunctionType,
        definition: tuple[Definition, str],
        fields: Mapping[str, Any],
        outside: Outside,
    ) -> None:
        super().__init__(function, *definition)
        self.fields, self.outside = fields, outside
        self.result: Kind | None = None
        self.parameters: tuple[str, ...] = ()
        self.bodies: dict[Definition, Body] = {}

    def rewritten(self) -> FunctionType:
        function = super().rewritten()
        return describe(self.bodies[self.root], function)

    def of_variable(self, kind: Kind | None) -> Kind | None:
        return kind.of_variable() if isinstance(kind, Number) else kind

    def rewrite_definition(self, node: Definition) -> None:
        outer = self.variables, self.result, self.parameters
        changed = {
            name
            for part in ast.walk(node)
            if isinstance(part, ast.Name | ast.Subscript | ast.Attribute)
            and isinstance(part.ctx, ast.Store)
            for name in _changed_names(part)
        }
        self.declare(node)
        self.parameters = parameter_names(node)
        self.bodies[node] = Body(
            {name: self.variables[name] for name in self.parameters},
            changed - _locals_of(node),
            isinstance(node, ast.Lambda),
        )
        if isinstance(node, ast.Lambda):
            node.body = self.visit(node.body)
        else:
            self.result = self.annotation(node, "return", node.returns)
            node.returns = None
            on_entry = self.conversions([*self.parameters, *(p.arg for p in node.args.kwonlyargs)])
            first = node.body[ast.get_docstring(node) is not None and len(node.body) > 1]
            on_entry = [_added(statement, first.lineno) for statement in on_entry]
            on_exit = _added(self.visit_Return(ast.Return()))
            node.body = [*on_entry, *self.block(node.body), on_exit]
        self.variables, self.result, self.parameters = outer

    def described(self, node: Definition, function: ast.expr) -> ast.expr:
        node.args.defaults = [self.visit(default) for default in node.args.defaults]
        self.rewrite_definition(node)
        return self.call(functools.partial(describe, self.bodies[node]), function)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:  # type: ignore[override]
        node.decorator_list = []
        return [node, _added(ast.Expr(self.described(node, _load(node.name))))]

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:  # type: ignore[override]
        return ast.copy_location(self.described(node, node), node)

    def comprehension(self, node: Comprehension) -> Any:
        outer = self.variables
        names = [name for clause in node.generators for name in _changed_names(clause.target)]
        self.variables = {**outer, **dict.fromkeys(names)}
        self.generic_visit(node)
        self.variables = outer
        return node

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = comprehension

    def visit_Return(self, node: ast.Return) -> ast.Return:
        value = ast.Constant(None) if node.value is None else self.visit(node.value)
        if self.result is not None:
            value = self.call(self.result.convert, value)
        node.value = self.call(_leave, value, *map(_load, self.parameters))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        tool = functools.partial(values.operate, _OPERATORS[type(node.op)])
        return ast.copy_location(self.call(tool, node.left, node.right), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        kind = self.variables.get(node.target.id) if isinstance(node.target, ast.Name) else None
        statements = super().visit_AugAssign(node)
        if isinstance(kind, Number) and kind.is_int:  # An unsigned operand does not narrow it.
            node.value = self.call(values.plain, node.value)
        tool = functools.partial(values.Operand, _OPERATORS[type(node.op)])
        node.value = self.call(tool, node.value)
        return statements

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        # NumPy's booleans would not add up as Python's do.
        self.generic_visit(node)
        return ast.copy_location(self.call(values.loaded, node), node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        def marked(index: ast.expr) -> Any:
            varies = isinstance(index, ast.Slice) or any(
                isinstance(part, ast.Name) and part.id in self.variables for part in ast.walk(index)
            )
            index = self.visit(index)
            return index if varies else self.call(values.constant_index, index)

        node.value = self.visit(node.value)
        if isinstance(node.slice, ast.Tuple):
            node.slice.elts = [marked(index) for index in node.slice.elts]
        else:
            node.slice = marked(node.slice)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        # The compiler sees `super` only to give the function its class.
        if not isinstance(node.ctx, ast.Load) or node.id in self.variables or node.id == "super":
            return node
        name = mangled(self.owner, node.id)
        if name in self.function.__code__.co_freevars:
            read = self.call(self.outside.value, node)
        elif name in self.fields:
            instance = _load(parameter_names(self.root)[0])
            read = self.call(self.outside.attribute, instance, ast.Constant(name))
        else:
            namespace = self.function.__globals__
            read = self.call(functools.partial(self.outside.global_name, namespace, name))
        return ast.copy_location(read, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        name = ast.Constant(mangled(self.owner, node.attr))
        return ast.copy_location(self.call(self.outside.attribute, node.value, name), node)
