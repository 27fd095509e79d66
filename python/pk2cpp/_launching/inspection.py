"""`pk.inspect`: what pk2cpp makes of a kernel or an array function."""

import dataclasses
import html
import re
from typing import Any

from .. import _core
from . import dispatch


@dataclasses.dataclass(frozen=True, repr=False)
class Inspection:
    """A notebook shows all its parts, with the C++ highlighted."""

    name: str
    types: dict[str, str]  # Of the arguments and whatever else it reads, and of "return".
    explanation: str  # What the optimiser did, and what it did not and why.
    warnings: str
    cpp: str

    def _heading(self) -> str:
        given = ", ".join(
            f"{name}: {kind}" for name, kind in self.types.items() if name != "return"
        )
        result = f" -> {self.types['return']}" if "return" in self.types else ""
        return f"{self.name}({given}){result}\n\n{self.warnings}{self.explanation}"

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self.cpp}"

    def _repr_html_(self) -> str:
        # IPython, which alone calls this, depends on Pygments.
        from pygments import formatters, highlight, lexers

        code = highlight(self.cpp, lexers.CppLexer(), formatters.HtmlFormatter(noclasses=True))
        return f"<pre>{html.escape(self._heading())}</pre>{code}"


def _readable(kernel: _core.Kernel) -> str:
    """Without what only Python's side needs: the entry point, and the namespace's hash."""
    source = kernel.source.partition('\nextern "C"')[0]
    source = re.sub(r"\bkernels_[0-9a-f]{16}\b", "kernels", source)
    places = kernel.places
    return re.sub(r'(?<=")\{(\d+)\}', lambda mark: places[int(mark[1])], source)


def inspect(target: Any, /, *given: Any, **arguments: Any) -> Inspection:
    """Translates what `target(*given, **arguments)` would run, and neither compiles nor runs it.

    `target` is parallel_for, parallel_reduce, parallel_scan, or an array function.
    """
    kernel = dispatch.prepare(target, given, arguments, dispatch.Goal.TRANSLATE)
    if kernel is None:
        raise ValueError("there is C++ to show only for one kernel, in a space other than Debug")
    return Inspection(
        kernel.name, dict(kernel.types), kernel.remarks, kernel.warnings, _readable(kernel)
    )
