import os
import subprocess
from pathlib import Path

import pytest


def ask_for_space(name):
    source = Path("squares.py").read_text()
    line = f"    pk.set_default_space(pk.ExecutionSpace.{name})\n"
    Path("squares.py").write_text(source.replace("    report(10)", line + "    report(10)"))


def has_debug_information(program):
    return b"squares.py" in subprocess.check_output(["readelf", "--debug-dump=line", program])


def test_runs_in_every_space(pk2cpp, spaces, printed):
    for space in spaces:
        assert pk2cpp.ok("run", "--space", space, "squares.py") == printed


def test_arguments_after_the_file_are_the_programs(pk2cpp):
    Path("echo.py").write_text('import sys\n\nif __name__ == "__main__":\n    print(sys.argv)\n')
    words = ["echo.py", "--version", "-o", "a b", "--"]
    assert pk2cpp.ok("run", *words) == f"{words}\n"


def test_the_status_is_the_programs(pk2cpp):
    Path("leave.py").write_text('import sys\n\nif __name__ == "__main__":\n    sys.exit(7)\n')
    assert pk2cpp("run", "leave.py").returncode == 7


def test_build_leaves_an_executable(pk2cpp, printed):
    Path("squares").write_text("an older file, which is not executable")
    pk2cpp.ok("build", "squares.py", "-o", "squares")
    assert subprocess.check_output(["./squares"], text=True) == printed


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_odd_paths(pk2cpp, printed, options):
    folder = Path('l\'été "chaud" $HOME;\\n')
    folder.mkdir()
    source = Path("squares.py").rename(folder / "mes carrés.py")
    pk2cpp.ok("build", *options, source, "-o", folder / "a b")
    assert subprocess.check_output([folder / "a b"], text=True) == printed


def test_a_debug_space_makes_a_debug_build_unless_overridden(pk2cpp, spaces):
    if "openmp" not in spaces:
        pytest.skip("needs OpenMP")
    ask_for_space("DebugOpenMP")
    pk2cpp.ok("build", "squares.py", "-o", "debug")
    pk2cpp.ok("build", "--space", "openmp", "squares.py", "-o", "fast")
    assert has_debug_information("debug")
    assert not has_debug_information("fast")


def test_an_absent_debug_space_falls_back(pk2cpp, spaces, printed):
    ask_for_space("DebugHIP" if "cuda" in spaces else "DebugCuda")
    pk2cpp.ok("build", "squares.py", "-o", "squares")
    result = subprocess.run(["./squares"], capture_output=True, text=True, check=True)
    assert result.stdout == printed
    assert result.stderr.count("warning") == 1
    assert not has_debug_information("squares")


def test_gdb_steps_through_the_python(pk2cpp, spaces):
    space = next(space for space in spaces if space in ("serial", "openmp", "threads"))
    pk2cpp.ok("build", "-g", "--space", space, "squares.py", "-o", "squares")
    commands = ["break squares.py:6", "run", "next", "print square", "delete"]
    commands += ["break squares.py:12", "continue", "next", "print half"]
    Path("elsewhere").mkdir()
    transcript = subprocess.check_output(
        ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "../squares"],
        cwd="elsewhere",
        env=os.environ | {"OMP_NUM_THREADS": "1", "DEBUGINFOD_URLS": ""},
        text=True,
    )
    for shown in (
        "6\t    square = i * i",
        "7\t    total += square",
        "$1 = 0",
        "13\t    print(result, half)",
        "$2 = 142.5",
    ):
        assert shown in transcript
