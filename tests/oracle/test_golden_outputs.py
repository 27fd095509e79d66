"""What each golden program should print comes from the Debug space, not from compiled code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
EXPECTED = sorted((HERE.parent / "golden").glob("*.out"))


def interpret(program):
    command = [sys.executable, "-B", "-X", "utf8", "-m", "pk2cpp", "--space", "debug", program]
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda path: path.stem)
def test_the_recorded_output_is_what_cpython_prints(expected):
    assert interpret(expected.with_suffix(".py")) == expected.read_bytes().decode()
