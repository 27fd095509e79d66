"""Compiles random kernels with pk2cpp, under UBSan, and compares their results with CPython's.

    PK2CPP=build/bin/pk2cpp python tests/differential/differential.py --count 20000 --jobs 8

A kernel depends on its seed alone: `--first SEED --count 1` repeats one. A program that fails is
kept in the temporary folder.
"""

import argparse
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kernels import generate
from program import Case, assemble, expected_lines
from reference import ROWS, evaluate

DEFAULT_TOOL = Path(__file__).resolve().parents[2] / "build" / "bin" / "pk2cpp"
ENVIRONMENT = {
    "PK2CPP_CXXFLAGS": "-O1 -fsanitize=undefined -fno-sanitize-recover=all",
    "OMP_NUM_THREADS": "2",
    "OMP_PROC_BIND": "false",
    "OMP_WAIT_POLICY": "passive",
}
FEWEST_ROWS = 3


def usable_cases(first_seed: int) -> Iterator[Case]:
    for seed in itertools.count(first_seed):
        kernel = generate(seed)
        if len(results := evaluate(kernel)) >= FEWEST_ROWS:
            yield kernel, results


def mismatches(cases: list[Case], output: str) -> list[str]:
    printed = defaultdict(list)
    for line in output.splitlines():
        printed[line.partition(" ")[0]].append(line)
    reports = []
    for kernel, results in cases:
        pairs = itertools.zip_longest(
            results, expected_lines(kernel, results), printed[str(kernel.seed)]
        )
        for row, expected, found in pairs:
            if expected != found:
                reports.append(
                    f"{kernel.source}\ninputs:  {ROWS[row or 0]}\n"
                    f"CPython: {expected}\npk2cpp:  {found}"
                )
                break
    return reports


def check(cases: list[Case], flags: list[str]) -> list[str]:
    """One report for each kernel that is wrong, or one for a program that does not run."""
    folder = Path(tempfile.mkdtemp(prefix="pk2cpp-differential-"))
    path = folder / f"kernels_from_{cases[0][0].seed}.py"
    path.write_text(assemble(cases))
    command = [os.environ.get("PK2CPP", str(DEFAULT_TOOL)), "run", "--strict-fp", *flags, str(path)]
    run = subprocess.run(
        command, env=ENVIRONMENT | os.environ, capture_output=True, text=True, check=False
    )
    if run.returncode == 0:
        reports = mismatches(cases, run.stdout)
    else:
        reports = [f"exit status {run.returncode}\n{run.stderr[-6000:]}"]
    if not reports:
        shutil.rmtree(folder)
    return [f"{shlex.join(command)}\n{report}\n" for report in reports]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--count", type=int, default=1000, help="kernels, not counting discarded ones"
    )
    parser.add_argument("--per-program", type=int, default=200, help="kernels compiled together")
    parser.add_argument("--jobs", type=int, default=1, help="programs compiled at once")
    parser.add_argument(
        "--flags",
        action="append",
        type=shlex.split,
        help="options of one run of each program, as in --flags='-O0 --checked'; may be repeated "
        "(default: one run with none and one with -O0)",
    )
    options = parser.parse_args()
    modes = options.flags or [[], ["-O0"]]

    cases = itertools.islice(usable_cases(options.first), options.count)
    failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = [
            (batch, flags, pool.submit(check, batch, flags))
            for batch in iter(lambda: list(itertools.islice(cases, options.per_program)), [])
            for flags in modes
        ]
        for batch, flags, run in runs:
            reports = run.result()
            failures += len(reports)
            label = " ".join([f"seeds {batch[0][0].seed} to {batch[-1][0].seed}", *flags])
            print(*reports, f"{label}: {len(reports)} failures", sep="\n", flush=True)
    print(f"{options.count} kernels, {len(modes)} runs of each, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
