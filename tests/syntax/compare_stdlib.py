"""Compares pk2cpp's syntax tree with CPython's, for every file of the standard library.

Usage: PK2CPP=build/bin/pk2cpp python tests/syntax/compare_stdlib.py [FOLDER]
"""

import collections
import enum
import os
import re
import subprocess
import sys
import sysconfig
import warnings
from pathlib import Path

from cpython_dump import by_value, render

DEFAULT_TOOL = Path(__file__).resolve().parents[2] / "build" / "bin" / "pk2cpp"
LOCATED_ERROR = re.compile(r":\d+:\d+: error: .* \[[a-z-]+\]$", re.MULTILINE)


class Verdict(enum.Enum):
    AGREES = "the trees agree"
    BOTH_REFUSE = "both refuse"
    REFUSED = "valid, but refused"
    ACCEPTED = "invalid, but accepted"
    DIFFERS = "the trees differ"
    CRASHED = "failed without a located error"


GOOD = (Verdict.AGREES, Verdict.BOTH_REFUSE)


def emit_syntax(path: Path) -> subprocess.CompletedProcess[str]:
    command = [os.environ.get("PK2CPP", str(DEFAULT_TOOL)), "--emit", "syntax", str(path)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def compiles(source: bytes) -> bool:
    """CPython finds some errors, such as a stray `break`, only after parsing."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source, "source", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def compare(path: Path) -> tuple[Verdict, str]:
    source = path.read_bytes()
    result = emit_syntax(path)
    if result.returncode != 0:
        if result.returncode != 1 or not LOCATED_ERROR.search(result.stderr):
            return Verdict.CRASHED, result.stderr
        return Verdict.REFUSED if compiles(source) else Verdict.BOTH_REFUSE, result.stderr
    try:
        expected = render(source)
    except (SyntaxError, ValueError) as error:
        return Verdict.ACCEPTED, str(error)
    found = by_value(result.stdout)
    if found == expected:
        return Verdict.AGREES, ""
    start = max(0, len(os.path.commonprefix([found, expected])) - 100)
    return Verdict.DIFFERS, f"pk2cpp: {found[start:][:250]!r}\nCPython: {expected[start:][:250]!r}"


def python_files(folder: Path | None = None) -> list[Path]:
    root = folder or Path(sysconfig.get_path("stdlib"))
    return sorted(p for p in root.rglob("*.py") if "site-packages" not in p.relative_to(root).parts)


def main() -> int:
    counts: collections.Counter[Verdict] = collections.Counter()
    for path in python_files(Path(sys.argv[1]) if len(sys.argv) > 1 else None):
        verdict, detail = compare(path)
        counts[verdict] += 1
        if verdict not in GOOD:
            print(f"{path}: {verdict.value}\n{detail[:700]}", flush=True)
    for verdict, count in counts.items():
        print(f"{count:6} {verdict.value}")
    return 0 if counts and all(verdict in GOOD for verdict in counts) else 1


if __name__ == "__main__":
    sys.exit(main())
