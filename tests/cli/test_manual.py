"""The code in the manual runs."""

import os
import re
import sys
from pathlib import Path

import pytest
from conftest import REPOSITORY, ok

LAUNCH = """
if __name__ == "__main__":
    pk.parallel_for(pk.RangePolicy(1, 8), smooth, new=pk.zeros(9), old=pk.zeros(9))
"""


def blocks_of(page):
    """Each with its language, and the name of its file if it has one."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def run_page(page, pk2cpp, monkeypatch):
    """The Python is one script. Gives what the last shell block prints."""
    monkeypatch.setenv("PATH", f"{Path(pk2cpp.path).parent}{os.pathsep}{os.environ['PATH']}")
    script, printed = "", ""
    for language, name, text in blocks_of(page):
        if name:
            Path(name).write_text(text)
        elif language == "python":
            script += text
        else:
            printed = ok("bash", "-ec", text)
    Path("page.py").write_text(script)
    ok(sys.executable, "page.py")
    return printed


def test_the_tutorial(pk2cpp, monkeypatch):
    assert run_page("docs/tutorial.md", pk2cpp, monkeypatch).endswith("\n100\n")


@pytest.mark.parametrize("page", ["docs/coming-from.md", "docs/inspecting.md"])
def test_a_page_of_python(page, pk2cpp, monkeypatch):
    assert run_page(page, pk2cpp, monkeypatch) == ""


def test_the_readme_shows_the_translation_of_its_kernel(pk2cpp):
    (_, _, kernel), (_, _, cpp), *_ = blocks_of("README.md")
    Path("smooth.py").write_text("import pk2cpp as pk\n" + kernel + LAUNCH)
    assert " ".join(cpp.split()) in " ".join(pk2cpp.ok("smooth.py").split())


def test_the_commands_of_the_readme(pk2cpp, spaces):
    *_, (_, _, setup), (_, _, usage) = blocks_of("README.md")
    assert all(os.access(REPOSITORY / line.split()[0], os.X_OK) for line in setup.splitlines())
    Path("examples").symlink_to(REPOSITORY / "examples")
    commands = usage.replace("build/bin/pk2cpp", str(pk2cpp.path))
    commands = commands.replace("build/venv/bin/python", sys.executable)
    commands = commands.replace("Kokkos_ROOT=$HOME/kokkos-cuda ", "" if "cuda" in spaces else "# ")
    assert ok("bash", "-ec", commands).count("expected 35450849280") == 2 + ("cuda" in spaces)
    assert "int main(" in Path("yax.cpp").read_text()
    assert "int main(" not in Path("yax.hpp").read_text()
