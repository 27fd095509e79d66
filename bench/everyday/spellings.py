"""Rewrites everyday kernels in other ways that mean the same, and times those beside each other."""

import argparse
import ast
import dataclasses
import runpy
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pk2cpp as pk
from pk2cpp import dace

from .main import add_options, milliseconds, races, require_agreement
from .peers import arrays_among, definition_of
from .races import Call, Race

__all__ = ["add_options", "main"]


class Respeller:
    """Each spelling gives a launch, or None if it does not suit the kernel."""

    def __init__(self, race: Race, arguments: dict[str, Any], folder: Path) -> None:
        self.race = race
        self.arguments = arguments
        self.folder = folder
        self.indices = ", ".join(race.index_names())
        self.names = ", ".join(arguments)
        self.tables = {name for name, array in arrays_among(arguments).items() if array.ndim > 1}

    def body(
        self, change: Callable[[ast.expr], str | None] = lambda _: None, depth: int = 1
    ) -> str:
        """`change` gives the text that replaces an expression, or None."""

        class Changer(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> Any:
                self.generic_visit(node)
                text = change(node) if isinstance(node, ast.expr) else None
                return node if text is None else ast.parse(text, mode="eval").body

        statements = Changer().visit(definition_of(self.race.kernel)).body
        return textwrap.indent("\n".join(map(ast.unparse, statements)), "    " * depth)

    def define(self, source: str) -> Any:
        with tempfile.NamedTemporaryFile("w", suffix=".py", dir=self.folder, delete=False) as file:
            file.write(source)
        names = self.race.kernel.__globals__ | {"dace": dace}
        return runpy.run_path(file.name, names)["spelled"]

    def launch(self, body: str, before: str = "", /, **changed: Any) -> Call:
        kernel = self.define(f"{before}def spelled({self.indices}, {self.names}):\n{body}")
        return dataclasses.replace(self.race, kernel=kernel).launch(self.arguments | changed)

    def subscripts(self, node: ast.expr) -> list[str]:
        """Empty unless it is an element of a table."""
        if not isinstance(node, ast.Subscript) or ast.unparse(node.value) not in self.tables:
            return []
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        is_element = len(parts) == self.arguments[ast.unparse(node.value)].ndim
        is_element = is_element and not any(isinstance(part, ast.Slice) for part in parts)
        return [ast.unparse(part) for part in parts] if is_element else []

    def helper(self) -> Call:
        call = f"work({self.indices}, {self.names})"
        return self.launch(f"    {call}", f"def {call}:\n{self.body()}\n")

    def row(self) -> Call | None:
        first, rows = self.race.index_names()[0], {}

        def from_row(node: Any) -> str | None:
            if self.subscripts(node)[:1] != [first]:
                return None
            rows[f"{node.value.id}_row"] = f"{node.value.id}[{first}]"
            return f"{node.value.id}_row[{', '.join(self.subscripts(node)[1:])}]"

        body = self.body(from_row)
        named = "".join(f"    {name} = {row}\n" for name, row in rows.items())
        return self.launch(named + body) if rows else None

    def functor(self) -> Call:
        def as_field(node: ast.expr) -> str | None:
            is_argument = isinstance(node, ast.Name) and node.id in self.arguments
            return f"self.{ast.unparse(node)}" if is_argument else None

        fields = "".join(f"        self.{name} = {name}\n" for name in self.arguments)
        functor = self.define(
            f"@pk.functor\nclass spelled:\n    def __init__(self, {self.names}):\n{fields}"
            f"    @pk.workunit\n    def run(self, {self.indices}):\n{self.body(as_field, 2)}"
        )
        return dataclasses.replace(self.race, kernel=functor(**self.arguments).run).launch({})

    def dace_map(self) -> Call | None:
        box = ", ".join(f"{start}:{stop}" for start, stop in self.race.ranges)
        program = self.define(
            f"@dace.program\ndef spelled({self.names}):\n"
            f"    for {self.indices} in dace.map[{box}]:\n{self.body(depth=2)}"
        )
        try:
            program(**self.arguments)
        except pk.TranslationError as error:  # It cannot hand an array to a helper, or name a row.
            print(str(error).splitlines()[0], file=sys.stderr)
            return None
        return lambda: program(**self.arguments)

    def fortran(self) -> Call | None:
        def swapped(node: Any) -> str | None:
            if subscripts := self.subscripts(node):
                return f"{node.value.id}__swapped[{', '.join(reversed(subscripts))}]"
            for name in self.tables:
                for axis in range(self.arguments[name].ndim):
                    if ast.unparse(node) in (f"{name}.shape[{axis}]", f"len({name})"):
                        return f"{name}__swapped.shape[{self.arguments[name].ndim - 1 - axis}]"
            return None

        body = self.body(swapped)
        names = {getattr(node, "id", "") for node in ast.walk(ast.parse(textwrap.dedent(body)))}
        if not self.tables or names & self.tables:
            return None
        body = body.replace("__swapped", "")
        return self.launch(body, **{name: self.arguments[name].T for name in self.tables})


SPELLINGS = ["helper", "row", "functor", "dace_map", "fortran"]


def main(options: argparse.Namespace) -> None:
    print(f"| Times the best | as written | {' | '.join(SPELLINGS)} |\n{'| --- ' * 7}|")
    with tempfile.TemporaryDirectory() as folder:
        for name, race, machine in races(options):
            if race.reduces:
                continue
            calls = {"as written": race.launch(race.arguments)}
            for spelling in SPELLINGS:
                theirs = race.with_new_outputs()
                if call := getattr(Respeller(race, theirs, Path(folder)), spelling)():
                    require_agreement(race, machine, call, theirs)
                    calls[spelling] = call
            times = dict(
                zip(calls, milliseconds([*calls.values()], machine, options.repeats), strict=True)
            )
            ratios = {
                spelling: f"{time / min(times.values()):.2f}" for spelling, time in times.items()
            }
            cells = [ratios.get(spelling, "") for spelling in ["as written", *SPELLINGS]]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
