"""`pk2cpp check`."""

import re
import shlex
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parents[1] / "golden"


@pytest.fixture(autouse=True)
def _needs_clang(pk2cpp):
    if not (pk2cpp.path.parents[1] / "lib/pk2cpp/clang.so").exists():
        pytest.skip("this pk2cpp was built without Clang")


def options_of(case):
    lines = re.findall(rb"^# pk2cpp:(.*)$", case.read_bytes(), re.MULTILINE)
    return [word for line in lines for word in shlex.split(line.decode())]


@pytest.mark.parametrize("case", sorted(GOLDEN.glob("*.py")), ids=lambda case: case.stem)
def test_every_golden_gets_its_recorded_diagnostics(pk2cpp, case):
    result = pk2cpp("check", *options_of(case), case.name, cwd=GOLDEN)
    recorded = case.with_suffix(".stderr")
    assert result.stderr == (recorded.read_text() if recorded.exists() else "")
    assert result.returncode == (1 if case.name.startswith("fail_") else 0)
    assert not result.stdout


KERNEL = """\
import pykokkos as pk

cpp = pk.include("header.hpp")

@pk.workunit
def kernel(i: int, v: pk.View1D[pk.double]):
    v[i] = 1
    for k in range(3):
        first = cpp.make()
        if k > 0:
            first = cpp.make()
        v[i] += first.x
"""

HEADER = """\
struct Once {
  double x;
  void operator=(const Once&) = delete;
};
KOKKOS_INLINE_FUNCTION Once make() { return {1.0}; }
"""


def test_an_error_in_a_launcher_template_is_reported_at_the_python_line(pk2cpp):
    Path("kernel.py").write_text(KERNEL)
    Path("header.hpp").write_text(HEADER)
    pk2cpp.ok("--library", "kernel.py")
    errors = pk2cpp.error("check", "kernel.py")
    assert errors.startswith("kernel.py:11:13: error: the generated C++ does not compile: ")
    assert "[invalid-cpp]\n" in errors
    assert "header.hpp:3:8: note: " in errors
    assert errors.count("error: ") == 1


def test_a_damaged_precompiled_header_is_made_again(pk2cpp, tmp_path):
    shared = Path(pk2cpp.config()["cache"])
    assert pk2cpp.ok("check", "squares.py") == ""
    own = tmp_path / "cache" / shared.name
    for file in shared.glob("clang*/**/prelude.pch"):
        damaged = own / file.relative_to(shared)
        damaged.parent.mkdir(parents=True)
        damaged.write_text("damaged")
    assert own.exists()
    assert pk2cpp.ok("check", "squares.py", PK2CPP_CACHE_DIR=own.parent) == ""
    assert any(file.stat().st_size > 100 for file in own.glob("**/prelude.pch"))
