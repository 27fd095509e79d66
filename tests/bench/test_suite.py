"""The benchmark suite builds, and its results are right at tiny sizes. No time is judged."""

import os
import re
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"


def test_every_workload_is_checked_and_reported(tmp_path):
    options = ["suite", "--out", tmp_path, "--smoke", "--repeats", "1"]
    done = subprocess.run(
        [sys.executable, BENCH / "run.py", *options, "--peers"],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_PROC_BIND": "false"},
    )
    assert done.returncode == 0, done.stderr
    written = re.findall(r"SUITE_ENTRY\(by_hand_(\w+)", (BENCH / "suite/by_hand.cpp").read_text())
    assert re.findall(r"^\| ([a-z_]+) \|", (tmp_path / "table.md").read_text(), re.M) == written
    chart = (tmp_path / "chart.svg").read_text()
    assert [name for name in written if name not in chart] == []
