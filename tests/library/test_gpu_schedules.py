"""A GPU's schedules of sequential loops are right on a CPU's threads too, so they are run there."""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
from test_library import output_of

LOOPS = Path(__file__).resolve().parents[1] / "python" / "sequential_loops.py"
NAMES = re.findall(r"^def (\w+)", LOOPS.read_text(), re.M)

START = """
import pk2cpp as pk


def matrix(side, seed):
    return np.sin(seed * np.arange(side)[:, None] ** 2 + 3.0 * np.arange(side) ** 2)
"""
CALLER = """

def run_{0}(side):
    return {0}(matrix(side, 1), matrix(side, 2))
"""


def program_text():
    callers = "".join(map(CALLER.format, NAMES))
    prints = "".join(f"    print(*pk.jit(run_{name})(70))\n" for name in NAMES)
    return f'{LOOPS.read_text()}{START}{callers}\n\nif __name__ == "__main__":\n{prints}'


def test_they_agree_with_numpy(tmp_path):
    pk2cpp = os.environ["PK2CPP"]
    program, source = tmp_path / "program.py", tmp_path / "program.cpp"
    program.write_text(program_text())
    text = output_of(pk2cpp, program)
    assert "pk::as_one_kernel" in text and "crew.groups" in text and "last_store" in text
    source.write_text(text.replace("pk::runs_on_host<Policy>", "false"))
    compiler = shlex.split(output_of(pk2cpp, "config", "--cxx", "--cxxflags"))
    libraries = shlex.split(output_of(pk2cpp, "config", "--ldflags"))
    output_of(*compiler, "-O0", source, *libraries, "-o", tmp_path / "program")

    expected = output_of(sys.executable, "-m", "pk2cpp", "--space", "debug", program)
    found = output_of(tmp_path / "program")
    np.testing.assert_allclose(*(np.array(each.split(), float) for each in (found, expected)), 1e-9)
