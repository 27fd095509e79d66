"""Rewrites a module so that CPython gives its kernels the meaning that they have in pk2cpp.

Any function may be called from a kernel, so all are rewritten: `values.convert` does nothing on
the host. Each leaves its variables behind as it ends, which is how accumulators reach a launch.
"""

import ast
from pathlib import Path
from types import CodeType

Annotations = dict[str, ast.expr]


def converted(annotation: ast.expr, value: ast.expr) -> ast.expr:
    return ast.Call(ast.parse("__oracle__.convert", mode="eval").body, [annotation, value], [])


def last_name(node: ast.expr) -> str:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def own_nodes(node: ast.AST) -> list[ast.AST]:
    """All that is in `node`, apart from the insides of nested functions."""
    found: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        found += [child] if isinstance(child, ast.FunctionDef) else [child, *own_nodes(child)]
    return found


def assigned_names(nodes: list[ast.AST]) -> list[str]:
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


class Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.fields: Annotations = {}
        self.variables: dict[str, ast.expr | None] = {}
        self.returns: ast.expr | None = None
        self.in_main = False

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        outer = self.fields
        self.fields = {
            n.target.attr: n.annotation
            for n in ast.walk(node)
            if isinstance(n, ast.AnnAssign) and isinstance(n.target, ast.Attribute)
        }
        self.generic_visit(node)
        self.fields = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self.variables, self.returns, self.in_main
        inside = own_nodes(node)
        shared = {name for n in inside if isinstance(n, ast.Nonlocal) for name in n.names}
        parameters = {n.arg: n.annotation for n in inside if isinstance(n, ast.arg)}
        declared = {
            n.target.id: n.annotation
            for n in inside
            if isinstance(n, ast.AnnAssign) and isinstance(n.target, ast.Name)
        }
        local = {name: None for name in assigned_names(inside) if name not in shared}
        self.variables = {**self.variables, **local, **parameters, **declared}
        self.returns = node.returns
        self.in_main = "main" in map(last_name, node.decorator_list)

        body = ast.Module(node.body, [])
        self.generic_visit(body)
        on_entry = self.conversions([n.arg for n in node.args.args + node.args.kwonlyargs])
        on_exit = ast.parse("__oracle__.state.last_locals = locals()").body
        node.body = [ast.Try(on_entry + body.body, [], [], on_exit)]
        self.variables, self.returns, self.in_main = outer
        return node

    def conversions(self, names: list[str]) -> list[ast.stmt]:
        return [
            ast.Assign([ast.Name(name, ast.Store())], converted(kind, ast.Name(name, ast.Load())))
            for name in names
            if (kind := self.variables.get(name))
        ]

    def assignment(self, node: ast.stmt) -> list[ast.stmt]:
        self.generic_visit(node)
        return [node, *self.conversions(assigned_names(own_nodes(node)))]

    visit_AnnAssign = assignment

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        # An unsigned operand does not narrow a variable that is annotated int.
        kind = self.variables.get(ast.unparse(node.target))
        if kind and ast.unparse(kind) in ("int", "pk.Acc[int]"):
            widen = ast.parse("lambda x: x.item() if hasattr(x, 'item') else x", mode="eval").body
            node.value = ast.Call(widen, [node.value], [])
        return self.assignment(node)

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        to_field = self.in_main and isinstance(node.targets[0], ast.Attribute)
        if to_field and last_name(node.value) in ("parallel_reduce", "parallel_scan"):
            node.value = ast.Call(ast.Name("float", ast.Load()), [node.value], [])
        return self.assignment(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.body[:0] = self.conversions(assigned_names(list(ast.walk(node.target))))
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        if node.value and self.returns:
            node.value = converted(self.returns, node.value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        # NumPy's booleans would not add up as Python's do.
        self.generic_visit(node)
        return converted(ast.Name("bool", ast.Load()), node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.fields and node.id not in self.variables and "self" in self.variables:
            return self.visit_Attribute(
                ast.Attribute(ast.Name("self", ast.Load()), node.id, node.ctx)
            )
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_field = ast.unparse(node.value) == "self" and node.attr in self.fields
        if is_field and isinstance(node.ctx, ast.Load):
            return converted(self.fields[node.attr], node)
        return node


def compile_file(path: Path) -> CodeType:
    tree = Rewriter().visit(ast.parse(path.read_bytes(), path))
    # Reading the tree back from text gives every new node a valid position.
    return compile(
        ast.unparse(ast.fix_missing_locations(tree)), f"<{path.name}, rewritten>", "exec"
    )
