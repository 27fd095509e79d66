#!/usr/bin/env python3
"""Measures pk2cpp on the batched y'Ax: the kernel, the whole program and the tool itself.

Everything runs on the default space of the Kokkos that pk2cpp finds; set Kokkos_ROOT to choose.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
EXAMPLE = BENCH.parent / "examples" / "yax.py"

# Each name is that of a generated namespace.
TRANSLATIONS = {"generated": [], "generated_O0": ["-O0"]}

DRIVER = """\
#include "yax_timing.hpp"
{includes}
int main() {{
  return pk2cpp::run(0, nullptr, [] {{
    pk2cpp::exit(timing::compare({{{versions}}}, {arguments}));
  }});
}}
"""


@dataclass
class Cost:
    seconds: float
    peak_bytes: int  # Never less than this script's own size, which a new process inherits.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def cost_of(*command: str | Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, 1024 * usage.ru_maxrss)


def array_bytes(shape: list[int]) -> int:
    batches, rows, cols = shape
    return 8 * batches * (rows * cols + rows + cols)


def write_driver(options: argparse.Namespace, folder: Path) -> Path:
    includes = []
    versions = []
    for name, flags in TRANSLATIONS.items():
        source = shutil.copy(options.source, folder / f"{name}.py")
        output_of(options.pk2cpp, "--library", *flags, source, "-o", folder / f"{name}.hpp")
        includes.append(f'#include "{name}.hpp"')
        call = f"{name}::yAx(args...)"
        launcher = f"[](const auto&... args) -> decltype({call}) {{ return {call}; }}"
        versions.append(f'timing::generated("{name}", {launcher})')
    if options.baseline:
        # A renamed main() no longer returns 0 by itself.
        includes += [
            '#pragma GCC diagnostic ignored "-Wreturn-type"',
            "#ifdef __NVCC__",
            "#pragma nv_diag_suppress implicit_return_from_non_void_function",
            "#endif",
            "#define main baseline_main",
            f'#include "{options.baseline.resolve()}"',
            "#undef main",
        ]
        versions += ['{"literal", yax_literal}', '{"tuned", yax_tuned}']
    arguments = ", ".join(str(number) for number in [*options.shape, options.repeats])
    driver = folder / "driver.cpp"
    driver.write_text(
        DRIVER.format(
            includes="\n".join(includes), versions=", ".join(versions), arguments=arguments
        )
    )
    return driver


def measure_kernel(options: argparse.Namespace, folder: Path) -> str:
    """Returns the name of the space."""
    driver = write_driver(options, folder)
    compiler = shlex.split(output_of(options.pk2cpp, "config", "--cxx", "--cxxflags"))
    libraries = shlex.split(output_of(options.pk2cpp, "config", "--ldflags"))
    output_of(*compiler, f"-I{BENCH}", driver, *libraries, "-o", folder / "driver")
    space, *lines = output_of(folder / "driver").splitlines()
    medians = {name: float(seconds) for name, seconds in map(str.split, lines)}
    unit = "tuned" if options.baseline else "generated"
    shape = " x ".join(map(str, options.shape))
    print(f"y'Ax, {shape}, on {space}: median of {options.repeats}")
    for name, seconds in medians.items():
        rate = array_bytes(options.shape) / seconds / 1e9
        ratio = seconds / medians[unit]
        print(f"  {name:<13}{1000 * seconds:9.3f} ms{rate:9.1f} GB/s{ratio:7.3f} x {unit}")
    return space.lower()


def measure_translation(options: argparse.Namespace, folder: Path) -> None:
    command = [options.pk2cpp, options.source, "-o", folder / "program.cpp"]
    costs = [cost_of(*command) for _ in range(options.repeats)]
    seconds = statistics.median(cost.seconds for cost in costs)
    peak = max(cost.peak_bytes for cost in costs)
    print(f"Translation: {1000 * seconds:.1f} ms, at most {peak / 1e6:.1f} MB")


def measure_memory(options: argparse.Namespace, folder: Path, space: str) -> None:
    output_of(options.pk2cpp, "build", "--space", space, options.source, "-o", folder / "program")
    peak = cost_of(folder / "program").peak_bytes
    arrays = array_bytes(options.program_shape)
    print(
        f"Whole program: {peak / 1e6:.1f} MB of host memory; its arrays take {arrays / 1e6:.1f} MB"
    )


def measure_cached_run(options: argparse.Namespace, folder: Path, space: str) -> None:
    """Uses the example at its smallest, so that the program's own time hides nothing."""
    output_of(options.pk2cpp, "build", "--space", space, EXAMPLE, "-o", folder / "example")
    extra = [
        cost_of(options.pk2cpp, "run", "--space", space, EXAMPLE, "1").seconds
        - cost_of(folder / "example", "1").seconds
        for _ in range(options.repeats)
    ]
    print(f"A cached run adds {1000 * statistics.median(extra):.1f} ms")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    axes = ("BATCHES", "ROWS", "COLS")
    parser.add_argument(
        "--pk2cpp", default=BENCH.parent / "build" / "bin" / "pk2cpp", help="the tool"
    )
    parser.add_argument(
        "--source",
        type=Path,
        default=EXAMPLE,
        help="a program with a workunit yAx of (y, A, x) or of (rows, cols, y, x, A)",
    )
    parser.add_argument(
        "--baseline", type=Path, help="C++ with yax_literal(y, A, x) and yax_tuned(y, A, x)"
    )
    parser.add_argument(
        "--shape",
        type=positive,
        nargs=3,
        metavar=axes,
        default=[128, 256, 1024],
        help="of A, for timing the kernel",
    )
    parser.add_argument(
        "--program-shape",
        type=positive,
        nargs=3,
        metavar=axes,
        default=[32, 512, 512],
        help="of the A that the source's own main makes",
    )
    parser.add_argument("--repeats", type=positive, default=21, help="timings in each median")
    parser.add_argument("--kernel-only", action="store_true", help="skip the other measurements")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            space = measure_kernel(options, folder)
            if not options.kernel_only:
                measure_translation(options, folder)
                measure_memory(options, folder, space)
                measure_cached_run(options, folder, space)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"time_yax.py: {error}")


if __name__ == "__main__":
    main()
