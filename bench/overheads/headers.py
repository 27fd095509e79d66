"""Times the compiler on a caller of a generated header, and on the same kernel written by hand.

The figures are CPU seconds, the least of several turns. Set Kokkos_ROOT or CXX to choose the tools.
"""

import argparse
import resource
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools import PK2CPP, compiler, output_of, positive

UNIT = """\
#include <Kokkos_Core.hpp>
{include}
using Teams = Kokkos::TeamPolicy<>;
void run(int n, Kokkos::View<double**> A, Kokkos::View<double*> x, double& result) {{
{body}
}}
"""


@dataclass
class Case:
    python: str
    call: str
    by_hand: str


CASES = {
    "for": Case(
        """
def kernel(i: int, x: pk.View1D[float]):
    x[i] *= 2
""",
        "kernels::kernel(n, x);",
        'Kokkos::parallel_for("kernel", n, KOKKOS_LAMBDA(int i) { x(i) *= 2; });',
    ),
    "reduction": Case(
        """
def kernel(i: int, total: pk.Acc[float], x: pk.View1D[float]):
    total += math.sqrt(abs(x[i]))
""",
        "result = kernels::kernel(n, x);",
        """Kokkos::parallel_reduce("kernel", n, KOKKOS_LAMBDA(int i, double& total) {
             total += sqrt(fabs(x(i)));
           }, result);""",
    ),
    "teams": Case(
        """
def kernel(team: pk.TeamMember, total: pk.Acc[float], A: pk.View2D[float], x: pk.View1D[float]):
    i = team.league_rank()

    def add(j: int, row: pk.Acc[float]):
        row += A[i][j] * x[j]

    row = pk.parallel_reduce(pk.ThreadVectorRange(team, x.extent(0)), add)
    if team.team_rank() == 0:
        total += row
""",
        "result = kernels::kernel(Teams(n, 1, 32), A, x);",
        """Kokkos::parallel_reduce("kernel", Teams(n, 1, 32),
           KOKKOS_LAMBDA(const Teams::member_type& team, double& total) {
             const int i = team.league_rank();
             double sum = 0;
             Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(team, x.extent_int(0)),
                                     [&](int j, double& row) { row += A(i, j) * x(j); }, sum);
             if (team.team_rank() == 0) total += sum;
           }, result);""",
    ),
}


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(options: argparse.Namespace, case: Case, folder: Path) -> list[float]:
    source = folder / "kernels.py"
    source.write_text("import math\nimport pykokkos as pk\n@pk.workunit" + case.python)
    output_of(PK2CPP, source, "-o", folder / "kernels.hpp")
    units = [folder / "by_hand.cpp", folder / "generated.cpp"]
    units[0].write_text(UNIT.format(include="", body=case.by_hand))
    units[1].write_text(UNIT.format(include='#include "kernels.hpp"', body=case.call))
    command = compiler()
    turns = [
        [cpu_seconds(*command, "-c", unit, "-o", folder / "unit.o") for unit in units]
        for _ in range(options.repeats)
    ]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=CASES)
    parser.add_argument("--repeats", type=positive, default=5, help="turns")


def main(options: argparse.Namespace) -> None:
    for name in options.only or CASES:
        with tempfile.TemporaryDirectory() as folder:
            by_hand, generated = measure(options, CASES[name], Path(folder))
        ratio = generated / by_hand
        print(f"{name:<10} by hand {by_hand:5.2f} s, generated {generated:5.2f} s: {ratio:.2f} x")
