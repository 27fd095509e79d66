"""pk.include on the command line. The goldens have the full text of its diagnostics."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

CPP = Path(__file__).with_name("cpp")


@pytest.fixture(autouse=True)
def _needs_clang(pk2cpp):
    if not (pk2cpp.path.parents[1] / "lib/pk2cpp/clang.so").exists():
        pytest.skip("this pk2cpp was built without Clang")


def write_kernel(*body, include='"tools.hpp"'):
    """Writes kernel.py, and gives the line of the first statement."""
    shutil.copy(CPP / "tools.hpp", ".")
    head = [
        "import pykokkos as pk",
        f"tools = pk.include({include})",
        "@pk.workunit",
        "def kernel(i: int, v: pk.View1D[pk.double], w: pk.View1D[pk.double], p: tools.Point):",
    ]
    Path("kernel.py").write_text("\n".join(head + [f"    {line}" for line in body]) + "\n")
    return len(head) + 1


def errors_by_line(text):
    found = re.findall(r"^kernel\.py:(\d+):\d+: error: (.*)$", text, re.MULTILINE)
    return {int(line): message for line, message in found}


def test_a_program_uses_each_kind_of_declaration(pk2cpp):
    assert pk2cpp.ok("run", CPP / "tour.py") == (CPP / "tour.out").read_text()


REFUSALS = [
    ("v[i] = tools.on_host(1)", "host only [host-only]"),
    ("v[i] = tools.unmarked(1)", "host only [host-only]"),
    ("v[i] = tools.HostMade(1).value", "host only [host-only]"),
    ("v[i] = tools.changing", "make it constexpr"),
    ("v[i] = tools.wich(1)", "did you mean 'which'?"),
    ("v[i] = tools.digits()", "cannot be called with ()"),
    ("v[i] = tools.digits(1.5)", "use int()"),
    ("v[i] = tools.digits(2**40)", "[integer-range]"),
    ("v[i] = tools.digits(1, c=2)", "can leave out only the last"),
    ("v[i] = tools.digits(1, d=2)", "do not name the next parameters"),
    ("v[i] = tools.digits([1, 2])", "to C++ is not supported"),
    ("v[i] = tools.toggled(1)", "cannot be called with (int)"),
    ("v[i] = tools.toggled(tools.X)", "cannot be called with (tools::Axis)"),
    ("v[i] = tools.increment(i)", "cannot be called with (int)"),
    ("v[i] = tools.total(v[0])", "cannot be called with (float64)"),
    ("v[i] = tools.corner_of(v)", "cannot be called with (View1D[float64])"),
    ("v[i] = tools.first(i)", "does not compile for (int) [invalid-cpp]"),
    ("v[i] = tools.first(i) + 1", "does not compile for (int) [invalid-cpp]"),
    ("tools.address()", "returns 'const double *'"),
    ("tools.Owner()", "no plain struct"),
    ("tools.Pair(1, 2)", "needs template arguments"),
    ("tools.Point(1, 2, tools.X, 4)", "too many arguments"),
    ("tools.Point(1, x=2)", "given twice"),
    ("tools.Point(1, 2, 0)", "'axis' is tools::Axis, but this is int"),
    ("v[i] = tools.Counter(1).value_", "no public field"),
    ("v[i] = p", "expected a number"),
    ("p.scale(2)", "cannot be called with"),
    ("tools.flip(p)", "cannot be called with (tools::Point)"),
    ("p.z = 1", "no public field 'z'"),
    ("p.x = 1", "[shared-write]"),
    ("s: tools.Segment = tools.Point()", "the annotation says another class"),
    ("q = tools.Point(); r = q if i else tools.Point(); r.x = 1; w[i] = q.x", "[aliasing]"),
    ("marks = tools.Segment().marks", "an element at a time"),
    ("TOOLS_WIDTH = v[i]; w[i] = TOOLS_WIDTH", "is also a macro"),
]


def test_each_misuse_is_refused_at_its_line(pk2cpp):
    first = write_kernel(*(code for code, _ in REFUSALS))
    errors = errors_by_line(pk2cpp.error("--library", "kernel.py"))
    for line, (code, expected) in enumerate(REFUSALS, first):
        assert expected in errors.pop(line, ""), code
    assert not errors


WRITES = {
    "tools.first(v)": False,
    "tools.total(v)": False,
    "tools.second(v[1:])": False,
    "tools.copy(v, w, i)": False,
    "tools.copy(w, v, i)": True,
    "tools.store(v, i, 1)": True,
    "tools.store(w, i, 1); tools.store_indirectly(v[::2], i)": True,
    "tools.increment(v[i])": True,
}


def test_only_views_that_cpp_may_store_into_count_as_written(pk2cpp):
    shutil.copy(CPP / "tools.hpp", ".")
    lines = ["import numpy as np", "import pykokkos as pk", 'tools = pk.include("tools.hpp")']
    for n, code in enumerate(WRITES):
        lines += ["@pk.workunit", f"def kernel{n}(i, v, w):", f"    {code}"]
    for n in range(len(WRITES)):
        lines += [f"v{n} = np.zeros(2)", f"pk.parallel_for(1, kernel{n}, v=v{n}, w=np.zeros(2))"]
    Path("writes.py").write_text("\n".join(lines) + "\n")
    text = pk2cpp.ok("--program", "writes.py")
    for n, (code, writes) in enumerate(WRITES.items()):
        assert f"v{n}.for_{'writing' if writes else 'reading'}(" in text, code


LIBRARY = """\
import pykokkos as pk

tools = pk.include("tools.hpp")

@pk.function
def norm(p: tools.Point):
    return p.dot(p)

@pk.workunit
def rows(team: pk.TeamMember, v: pk.View1D[pk.double], p: tools.Point):
    q = tools.Point(norm(p))
    q.scale(2)
    whole = tools.team_sum(team, v)
    tools.store(v, team.league_rank(), whole + q.x)
"""


def test_one_lane_stores_but_all_call_what_takes_the_team(pk2cpp):
    shutil.copy(CPP / "tools.hpp", ".")
    Path("rows.py").write_text(LIBRARY)
    before, guarded = pk2cpp.ok("--library", "rows.py").split("Kokkos::single(")
    assert "q.scale(" in before and "tools::team_sum(" in before
    assert "tools::store(" in guarded
    assert pk2cpp.ok("check", "rows.py") == ""


def test_a_python_class_is_not_taken_for_a_cpp_struct(pk2cpp):
    write_kernel("v[i] = p.x")
    with open("kernel.py", "a") as file:
        file.write("@pk.classtype\nclass Mine:\n    pass\n")
        file.write("@pk.workunit\ndef other(i: int, p: Mine):\n    print(p.x)\n")
    assert "an object of a Python class" in errors_by_line(pk2cpp.error("kernel.py"))[10]


PROGRAM = """\
import sys
import numpy as np
import pykokkos as pk

tools = pk.include("tools.hpp")

@pk.workunit
def show(i, case, v, m):
    if case == 0:
        print(tools.total(v[::2]))
    elif case == 1:
        print(tools.strided(v[::-1]))
    elif case == 2:
        print(tools.corner_of(m))
    else:
        print(tools.total(v[1::8]), tools.total(v[2:2:2]))

if __name__ == "__main__":
    pk.parallel_for(1, show, case=int(sys.argv[1]), v=np.ones(4), m=np.ones((2, 4)))
"""


def test_a_view_that_the_parameter_cannot_show_stops_the_program(pk2cpp):
    shutil.copy(CPP / "tools.hpp", ".")
    Path("strides.py").write_text(PROGRAM)
    assert "does not allow the stride 2 on axis 0" in pk2cpp.error("run", "strides.py", "0")
    assert "does not allow the stride -1 on axis 0" in pk2cpp.error("run", "strides.py", "1")
    assert "axis 1 has the extent 3, but it is 4" in pk2cpp.error("run", "strides.py", "2")
    assert pk2cpp.ok("run", "strides.py", "3") == "1.0 0.0\n"


def test_include_paths_definitions_and_changes_reach_the_program(pk2cpp):
    for folder in ("given", "named", "package"):
        Path(folder).mkdir()
    Path("given/outer.hpp").write_text('#include "inner.hpp"\nconstexpr int a = GIVEN;\n')
    Path("given/inner.hpp").write_text("inline int b() { return 2; }\n")
    Path("named/named.hpp").write_text("inline double c() { return NAMED / 2; }\n")
    Path("package/own.hpp").write_text("inline int d() { return 4; }\n")
    Path("package/__init__.py").write_text('import pk2cpp as pk\nown = pk.include("own.hpp")\n')
    Path("main.py").write_text(
        "import pk2cpp as pk\n"
        "from package import own\n"
        'outer = pk.include("outer.hpp")\n'
        'named = pk.include("named.hpp", include_dirs=["named"], defines={"NAMED": 7.0})\n'
        "print(outer.a, outer.b(), named.c(), own.d())\n"
    )
    flags = ["-I", "given", "-DGIVEN=1"]
    assert '#include "package/own.hpp"' in pk2cpp.ok("--program", *flags, "main.py")
    assert pk2cpp.ok("run", *flags, "main.py") == "1 2 3.5 4\n"
    Path("given/inner.hpp").write_text("inline int b() { return 5; }\n")
    assert pk2cpp.ok("run", *flags, "main.py") == "1 5 3.5 4\n"


@pytest.mark.parametrize(
    ("include", "expected"),
    [
        ("", "needs its argument 'header'"),
        ("3", "must be a constant string"),
        ('""', "cannot spell"),
        ("'a\"b.hpp'", "cannot spell"),
        ('"."', "cannot read the C++ header '.'"),
        ('"kernel.py"', "cannot read the C++ header 'kernel.py'"),
        ('"unclosed.hpp"', "cannot read the C++ header 'unclosed.hpp'"),
        ('"endless.hpp"', "cannot read the C++ header 'endless.hpp'"),
        ('"tools.hpp", defines=["a b"]', "NAME or NAME=VALUE"),
        ('"tools.hpp", include_dirs="here"', "a list of constant strings"),
        ('"tools.hpp"); again = pk.include("tools.hpp", defines=["A"]', "with other definitions"),
    ],
)
def test_a_bad_include_is_the_only_error(pk2cpp, include, expected):
    Path("unclosed.hpp").write_text("namespace open {\nstruct Half {\n")
    Path("endless.hpp").write_text('#include "endless.hpp"\n')
    write_kernel("v[i] = tools.half", include=include)
    errors = errors_by_line(pk2cpp.error("--library", "kernel.py"))
    assert list(errors) == [2]
    assert expected in errors[2]


def test_without_clang_only_what_needs_it_fails(pk2cpp, tmp_path):
    bare = pk2cpp.copy_to(tmp_path / "bare")
    assert bare.ok("squares.py") == pk2cpp.ok("squares.py")
    write_kernel("v[i] = tools.half")
    assert "built without Clang" in errors_by_line(bare.error("kernel.py"))[2]
    assert "built without Clang" in bare.error("check", "squares.py")

    plugin = tmp_path / "bare/lib/pk2cpp/clang.so"
    plugin.parent.mkdir(parents=True)
    plugin.write_text("no library")
    assert "cannot load Clang 22" in errors_by_line(bare.error("kernel.py"))[2]


PROJECT = """\
cmake_minimum_required(VERSION 3.22)
project(user CXX)
find_package(pk2cpp REQUIRED)
add_executable(app caller.cpp)
target_include_directories(app PRIVATE "my include")
target_compile_definitions(app PRIVATE BOOST=3)
pk2cpp_add_kernels(app SOURCES calling_cpp.py boosted.py)
"""

BOOSTED = """\
import pykokkos as pk

boost = pk.include("boost.hpp")

@pk.workunit
def fill(i: int, x: pk.View1D[pk.double]):
    x[i] = boost.factor * i
"""

CALLER = """\
#include <cstdio>

#include "boosted.hpp"
#include "calling_cpp.hpp"

int main() {
  Kokkos::ScopeGuard guard;
  const Kokkos::View<double*> x("x", 3), forces("forces", 2);
  boosted::fill(3, x);
  const Kokkos::View<const double*> points = x;
  calling_cpp::pull(2, points, forces, {2.0}, physics::Wall::Closed);
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), forces);
  std::printf("%g %g %g\\n", calling_cpp::energy(2, points), result(0), result(1));
}
"""


def test_cmake_gives_the_targets_paths_and_definitions(pk2cpp, monkeypatch):
    def ok(*words):
        result = subprocess.run(words, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    golden = Path(__file__).parents[1] / "golden"
    shutil.copy(golden / "calling_cpp.py", ".")
    shutil.copytree(golden / "cpp", "cpp")
    Path("my include").mkdir()
    header = Path("my include/boost.hpp")
    header.write_text("#pragma once\nconstexpr int factor = BOOST;\n")
    Path("CMakeLists.txt").write_text(PROJECT)
    Path("boosted.py").write_text(BOOSTED)
    Path("caller.cpp").write_text(CALLER)
    monkeypatch.setenv("CXX", pk2cpp.ok("config", "--cxx").strip())
    ok("cmake", "-GNinja", "-Bout", f"-Dpk2cpp_DIR={pk2cpp.ok('config', '--cmake-dir').strip()}")
    ok("cmake", "--build", "out")
    assert ok("out/app") == f"{2 * 8 + 9.81 * 3:g} 6 -4\n"

    header.write_text("constexpr int factor = undefined;\n")
    failure = subprocess.run(["cmake", "--build", "out"], capture_output=True, text=True)
    assert failure.returncode != 0
    assert "boosted.py:3:9: error: cannot read the C++ header 'boost.hpp'" in failure.stdout
