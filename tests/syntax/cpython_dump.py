"""Renders CPython's `ast` in the form that `pk2cpp --emit syntax` prints."""

import ast
import importlib.util
import io
import re
import tokenize
import warnings
from collections.abc import Iterable

OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "Pow": "**", "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&",
    "UAdd": "+", "USub": "-", "Invert": "~", "Not": "not", "And": "and", "Or": "or",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
    "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
ESCAPED = re.compile(rb"[^!-~]|[()%]")
NAMED_ESCAPE = re.compile(r"(?<!\\)(\\\\)*\\N\{")
NUMBER = re.compile(r"\((Integer|Float|Imaginary) ([^()]+)\)")


def node(kind: str, label: str = "", parts: Iterable[str] = ()) -> str:
    encoded = label.encode("utf-8", "surrogatepass")
    shown = ESCAPED.sub(lambda byte: b"%%%02X" % byte[0][0], encoded).decode()
    return f" ({kind}{' ' if label else ''}{shown}{''.join(parts)})"


def symbol(operator: ast.AST) -> str:
    return OPERATORS[type(operator).__name__]


def by_value(dump: str) -> str:
    """Spells the numbers of pk2cpp's dump as `render` does: CPython's tree keeps no digits."""

    def respell(match: re.Match[str]) -> str:
        kind, digits = match.groups()
        return f"({kind} {hex(int(digits, 0)) if kind == 'Integer' else float(digits)})"

    return NUMBER.sub(respell, dump)


def render(source: bytes) -> str:
    """Raises SyntaxError or ValueError for what CPython's parser refuses."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(source)
    try:
        text = importlib.util.decode_source(source)
    except (SyntaxError, UnicodeDecodeError):  # The parser overlooks bad bytes in comments.
        text = ""
    return Renderer(text).block(tree.body) + "\n"


class Renderer:
    def __init__(self, text: str) -> None:
        self.lines = text.encode().split(b"\n") if "\\N{" in text else []
        self.field_depth = 0

    def each(self, nodes: Iterable[ast.AST | None]) -> list[str]:
        return [self.expr(item) for item in nodes]

    def of(self, kind: str, label: str, *nodes: ast.AST | None) -> str:
        return node(kind, label, self.each(nodes))

    def has_named_escape(self, e: ast.expr) -> bool:
        if not self.lines or self.field_depth > 0:
            return False
        lines = self.lines[e.lineno - 1 : e.end_lineno]
        lines[-1] = lines[-1][: e.end_col_offset]
        written = b"\n".join(lines)[e.col_offset :].decode()
        if "\\N{" not in written:
            return False
        tokens = tokenize.generate_tokens(io.StringIO(f"({written})").readline)
        return any(
            NAMED_ESCAPE.search(token.string) and not re.match("(?i)f?r", token.string)
            for token in tokens
            if token.type != tokenize.COMMENT
        )

    def constant(self, value: object) -> str:
        match value:
            case bool() | None:
                return node("Singleton", str(value))
            case int():
                return node("Integer", hex(value))
            case float():
                return node("Float", str(value))
            case complex():
                return node("Imaginary", str(value.imag))
            case str():
                return node("String", value)
            case bytes():
                return node("OpaqueString", "a bytes literal")
        return node("Singleton", "...")

    def arguments(self, positional: list[ast.expr], keywords: list[ast.keyword]) -> list[str]:
        written: list[ast.expr | ast.keyword] = [*positional, *keywords]
        return self.each(sorted(written, key=lambda item: (item.lineno, item.col_offset)))

    def comprehension(self, kind: str, element: str, clauses: list[ast.comprehension]) -> str:
        parts = [element]
        for clause in clauses:
            parts.append(
                self.of("ForClause", "async" * clause.is_async, clause.target, clause.iter)
            )
            parts += self.each(clause.ifs)
        return node("Comprehension", kind, parts)

    def expr(self, e: ast.AST | None) -> str:
        match e:
            case None:
                return node("Absent")
            case ast.Name():
                return node("Name", e.id)
            case ast.Constant(value=str()) | ast.JoinedStr() if self.has_named_escape(e):
                return node("OpaqueString", "a \\N{...} escape")
            case ast.Constant():
                return self.constant(e.value)
            case ast.JoinedStr():
                self.field_depth += 1
                parts = [part for part in self.each(e.values) if part != node("String")]
                self.field_depth -= 1
                return node("FString", "", parts)
            case ast.FormattedValue():
                letter = chr(e.conversion) if e.conversion > 0 else ""
                return self.of("Field", letter, e.value, e.format_spec)
            case ast.Attribute():
                return self.of("Attribute", e.attr, e.value)
            case ast.Subscript():
                return self.of("Subscript", "", e.value, e.slice)
            case ast.Slice():
                return self.of("Slice", "", e.lower, e.upper, e.step)
            case ast.Call():
                return node("Call", "", [self.expr(e.func), *self.arguments(e.args, e.keywords)])
            case ast.keyword():
                return self.of("Keyword" if e.arg else "Starred", e.arg or "**", e.value)
            case ast.Starred():
                return self.of("Starred", "*", e.value)
            case ast.UnaryOp():
                return self.of("Unary", symbol(e.op), e.operand)
            case ast.BinOp():
                return self.of("Binary", symbol(e.op), e.left, e.right)
            case ast.BoolOp():
                joined, *rest = self.each(e.values)
                for operand in rest:
                    joined = node("Logical", symbol(e.op), [joined, operand])
                return joined
            case ast.Compare():
                parts = [self.expr(e.left)]
                for operator, right in zip(e.ops, e.comparators, strict=True):
                    parts += [node("Operator", symbol(operator)), self.expr(right)]
                return node("Compare", "", parts)
            case ast.IfExp():
                return self.of("Conditional", "", e.body, e.test, e.orelse)
            case ast.NamedExpr():
                return self.of("Walrus", "", e.target, e.value)
            case ast.Lambda():
                parts = [*self.parameters(e.args), node("Absent"), self.block([ast.Return(e.body)])]
                return node("Lambda", "", [node("Function", "lambda", parts)])
            case ast.Tuple() | ast.List() | ast.Set():
                return self.of(type(e).__name__, "", *e.elts)
            case ast.Dict():
                items = [
                    self.of("Pair", "", key, value) if key else self.of("Starred", "**", value)
                    for key, value in zip(e.keys, e.values, strict=True)
                ]
                return node("Dict", "", items)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                kind = re.sub("Comp|Exp", "", type(e).__name__).lower()
                return self.comprehension(kind, self.expr(e.elt), e.generators)
            case ast.DictComp():
                return self.comprehension("dict", self.of("Pair", "", e.key, e.value), e.generators)
            case ast.Await() | ast.Yield():
                return self.of("Suspend", type(e).__name__.lower(), *filter(None, [e.value]))
            case ast.YieldFrom():
                return self.of("Suspend", "yield from", e.value)
            case ast.alias():
                return self.of(
                    "Alias", "", ast.Name(e.name), ast.Name(e.asname) if e.asname else None
                )
            case ast.withitem():
                return self.of("Alias", "", e.context_expr, e.optional_vars)
            case ast.ExceptHandler():
                return self.of("Alias", "", e.type, ast.Name(e.name) if e.name else None)
        raise NotImplementedError(ast.dump(e))

    def parameters(self, a: ast.arguments) -> list[str]:
        positional = [("PositionalOnly", p) for p in a.posonlyargs] + [
            ("Ordinary", p) for p in a.args
        ]
        named = [
            *positional,
            ("Variadic", a.vararg),
            *(("KeywordOnly", p) for p in a.kwonlyargs),
            ("Keywords", a.kwarg),
        ]
        required = [None] * (len(positional) - len(a.defaults))
        defaults = [*required, *a.defaults, None, *a.kw_defaults, None]
        return [
            self.of(kind, p.arg, p.annotation, default)
            for (kind, p), default in zip(named, defaults, strict=True)
            if p
        ]

    def block(self, statements: list[ast.stmt]) -> str:
        return node("Block", "", ["\n" + self.stmt(s) for s in statements])

    def blocks(self, *bodies: list[ast.stmt]) -> list[str]:
        return [self.block(body) for body in bodies if body]

    def branches(self, s: ast.If) -> str:
        chain = [s]
        while True:
            match chain[-1].orelse:
                case [ast.If() as nested] if nested.col_offset == s.col_offset:
                    chain.append(nested)
                case otherwise:
                    bodies = self.blocks(*(link.body for link in chain), otherwise)
                    return node("If", "", self.each(link.test for link in chain) + bodies)

    def stmt(self, s: ast.stmt) -> str:
        kind = type(s).__name__.removeprefix("Async")
        prefix = "async" if kind != type(s).__name__ else ""
        match s:
            case ast.Expr():
                return self.of("Expression", "", s.value)
            case ast.Assign():
                return self.of(kind, "", *s.targets, s.value)
            case ast.AugAssign():
                return self.of(kind, symbol(s.op), s.target, s.value)
            case ast.AnnAssign():
                return self.of(kind, "", s.target, s.annotation, s.value)
            case ast.Return():
                return self.of(kind, "", s.value)
            case ast.Import():
                return self.of(kind, "", *s.names)
            case ast.ImportFrom():
                return self.of(kind, "." * s.level + (s.module or ""), *s.names)
            case ast.Global() | ast.Nonlocal():
                return self.of(kind, "", *map(ast.Name, s.names))
            case ast.Assert() | ast.Delete() | ast.Raise():
                return self.of(kind, "", *ast.iter_child_nodes(s))
            case ast.If():
                return self.branches(s)
            case ast.While():
                return node(kind, "", [self.expr(s.test), *self.blocks(s.body, s.orelse)])
            case ast.For() | ast.AsyncFor():
                return node(
                    kind, prefix, self.each([s.target, s.iter]) + self.blocks(s.body, s.orelse)
                )
            case ast.With() | ast.AsyncWith():
                return node(kind, prefix, self.each(s.items) + self.blocks(s.body))
            case _ if kind in ("Try", "TryStar"):
                bodies = self.blocks(s.body, *(h.body for h in s.handlers), s.orelse, s.finalbody)
                return node("Try", "", self.each(s.handlers) + bodies)
            case ast.Match():
                return node(
                    kind, "", [self.expr(s.subject), *self.blocks(*(c.body for c in s.cases))]
                )
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                parts = self.each(s.decorator_list) + self.parameters(s.args)
                parts += [self.expr(s.returns), self.block(s.body)]
                return node("Def", "", [node(prefix.title() + "Function", s.name, parts)])
            case ast.ClassDef():
                parts = self.each(s.decorator_list) + self.arguments(s.bases, s.keywords)
                return node("Class", s.name, parts + self.blocks(s.body))
        return node(kind)
