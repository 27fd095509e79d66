import re
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "no input file"),
        ("run", "no input file"),
        ("squares.py other.py", "expected one input file"),
        ("biuld squares.py", "unknown command 'biuld'"),
        ("-g run squares.py", "'run' must come before the options"),
        ("--chcked squares.py", "did you mean '--checked'?"),
        ("squares.py -o", "-o needs a value"),
        ("squares.py -o a -o b", "-o is given twice"),
        ("--checked=no squares.py", "takes no value"),
        ("--space gpu squares.py", "the spaces are serial, openmp"),
        ("--emit asm squares.py", "cpp, ir or syntax"),
        ("--fast-math --strict-fp squares.py", "contradict"),
        ("build squares.py", "-o EXE"),
        ("run --library squares.py", "does not apply"),
        ("--library --program squares.py", "contradict"),
        ("--depfile squares.d squares.py", "--depfile needs -o"),
        ("squares.py -I", "-I needs a value"),
        ("cache clear", "cache takes no file"),
        ("config squares.py", "config takes no file"),
    ],
)
def test_bad_usage(pk2cpp, arguments, message):
    assert message in pk2cpp.error(*arguments.split(), status=2)


def test_version(pk2cpp):
    assert re.fullmatch(r"pk2cpp \d+\.\d+\.\d+\n", pk2cpp.ok("--version"))


def test_every_option_and_variable_is_documented(pk2cpp):
    page = (Path(__file__).parents[2] / "docs/command-line.md").read_text()
    names = re.findall(r"^  ([-A-Z]\S+)", pk2cpp.ok("run", "--help"), re.MULTILINE)
    assert "--space" in names
    assert [name for name in names if f"`{name}" not in page] == []


def test_a_double_dash_ends_the_options(pk2cpp):
    Path("squares.py").rename("-g.py")
    assert "int main(" in pk2cpp.ok("--", "-g.py")


def test_a_header_is_a_library(pk2cpp):
    pk2cpp.ok("squares.py", "-o", "squares.hpp")
    assert Path("squares.hpp").read_text() == pk2cpp.ok("--library", "squares.py")
    assert "int main(" not in Path("squares.hpp").read_text()


def test_each_form_differs(pk2cpp):
    forms = {pk2cpp.ok(f"--emit={form}", "squares.py") for form in ("cpp", "ir", "syntax")}
    assert len(forms) == 3
    assert all("squares" in form for form in forms)


def test_explain_leaves_the_output_alone(pk2cpp):
    assert pk2cpp.ok("--explain", "squares.py") == pk2cpp.ok("squares.py")


def test_a_depfile_lists_the_modules(pk2cpp):
    Path("a $b#").mkdir()
    Path("a $b#/sizes.py").write_text("SIZE = 10\n")
    text = Path("squares.py").read_text().replace("(10)", "(SIZE)")
    Path("a $b#/main.py").write_text(f"from sizes import SIZE\n{text}")
    pk2cpp.ok("a $b#/main.py", "-o", "main.cpp", "--depfile", "main.d")
    folder = rf"{Path.cwd()}/a\ $$b\#"
    lines = [f"{Path.cwd()}/main.cpp:", f"{folder}/main.py", f"{folder}/sizes.py\n"]
    assert Path("main.d").read_text().split(" \\\n  ") == lines
    assert "overwrite" in pk2cpp.error("squares.py", "-o", "main.cpp", "--depfile", "squares.py")
