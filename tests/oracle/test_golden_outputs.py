"""What each golden program is expected to print comes from the oracle, not from pk2cpp."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
GOLDEN = HERE.parent / "golden"
EXPECTED = sorted(GOLDEN.glob("*.out"))


def run_oracle(program):
    command = [sys.executable, "-B", "-X", "utf8", "-m", "oracle", str(program)]
    result = subprocess.run(command, cwd=HERE, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda path: path.stem)
def test_the_recorded_output_is_the_oracles(expected):
    assert run_oracle(expected.with_suffix(".py")) == expected.read_bytes().decode()
