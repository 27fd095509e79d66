"""Runs a program, and the modules beside it, against the model."""

import builtins
import math
import sys
from collections.abc import Callable
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

import numpy as np

from oracle import api, rewrite, values


class RewritingLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return rewrite.compile_file(Path(self.path))


def finder_within(folder: Path) -> Callable[[str], FileFinder]:
    def hook(path: str) -> FileFinder:
        if not Path(path).resolve().is_relative_to(folder):
            raise ImportError(path)
        return FileFinder(path, (RewritingLoader, [".py"]))

    return hook


def main() -> None:
    del sys.argv[0]
    program = Path(sys.argv[0]).resolve()
    sys.modules.update(pykokkos=api.module(), cupy=np)
    sys.path.insert(0, str(program.parent))
    sys.path_hooks.insert(0, finder_within(program.parent))
    sys.path_importer_cache.pop(str(program.parent), None)
    vars(math).update({name: f for name, f in api.MATH.items() if hasattr(math, name)})
    vars(builtins).update({name: f for name, f in api.MATH.items() if not hasattr(builtins, name)})
    vars(builtins).update(printf=api.printf, __oracle__=values)
    with np.errstate(all="ignore"):
        exec(rewrite.compile_file(program), {"__name__": "__main__"})


main()
