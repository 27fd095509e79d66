"""The sum of y'Ax over a batch of matrices, on three levels of parallelism.

    pk2cpp run examples/yax.py [SIZE]

A team takes a matrix, each of its threads takes rows, and a thread's vector lanes share a row.
"""

import sys

import numpy as np
import pykokkos as pk


@pk.workunit
def set_up(b: int, j: int, y: pk.View2D[float], A: pk.View3D[float], x: pk.View2D[float]) -> None:
    y[b, j] = b + 1
    x[b, j] = j % 4
    for i in range(A.shape[2]):
        A[b, j, i] = j + 1 if i <= j else 0


@pk.workunit
def yAx(
    team: pk.TeamMember,
    total: pk.Acc[float],
    y: pk.View2D[float],
    A: pk.View3D[float],
    x: pk.View2D[float],
) -> None:
    b = team.league_rank()

    def add_row(j: int, form: pk.Acc[float]) -> None:
        def add_column(i: int, dot: pk.Acc[float]) -> None:
            dot += A[b, j, i] * x[b, i]

        row = pk.parallel_reduce(pk.ThreadVectorRange(team, A.shape[2]), add_column)
        form += y[b, j] * row

    result = pk.parallel_reduce(pk.TeamThreadRange(team, A.shape[1]), add_row)

    # Every thread of the team now has the result, and one of them contributes it.
    def contribute() -> None:
        nonlocal total
        total += result

    pk.single(pk.PerTeam(team), contribute)


def expected_total(batch: int, n: int) -> int:
    """Row j of each matrix is j + 1 up to the diagonal, so a running sum of x gives its product."""
    running = form = 0
    for j in range(n):
        running += j % 4
        form += (j + 1) * running
    return form * batch * (batch + 1) // 2


def main() -> None:
    batch = 32
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 512
    y = np.zeros((batch, n))
    A = np.zeros((batch, n, n))
    x = np.zeros((batch, n))
    pk.parallel_for(pk.MDRangePolicy([0, 0], [batch, n]), set_up, y=y, A=A, x=x)

    timer = pk.Timer()
    total = pk.parallel_reduce(pk.TeamPolicy(batch, pk.AUTO, 32), yAx, y=y, A=A, x=x)
    seconds = timer.seconds()

    expected = expected_total(batch, n)
    print(f"y'Ax over {batch} matrices of {n} x {n} is {total}; expected {expected}.")
    print(f"It took {1000 * seconds:.2f} ms, reading {8e-9 * A.size / seconds:.1f} GB/s.")
    if abs(total - expected) > 1e-12 * expected:
        sys.exit(1)


if __name__ == "__main__":
    main()
