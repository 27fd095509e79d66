"""The suite's workunits, written plainly. Three more workloads use the kernels of examples/."""

from typing import TypeAlias

import pykokkos as pk

Vector: TypeAlias = pk.View1D[float]
Matrix: TypeAlias = pk.View2D[float]

CUTOFF = 2.5


@pk.workunit
def flat_yax(i: int, total: pk.Acc[float], y: Vector, A: Matrix, x: Vector) -> None:
    row = 0.0
    for j in range(A.extent(1)):
        row += A[i, j] * x[j]
    total += y[i] * row


@pk.workunit
def copy(i: int, c: Vector, a: Vector) -> None:
    c[i] = a[i]


@pk.workunit
def scale(i: int, b: Vector, c: Vector, factor: float) -> None:
    b[i] = factor * c[i]


@pk.workunit
def add(i: int, c: Vector, a: Vector, b: Vector) -> None:
    c[i] = a[i] + b[i]


@pk.workunit
def triad(i: int, a: Vector, b: Vector, c: Vector, factor: float) -> None:
    a[i] = b[i] + factor * c[i]


@pk.workunit
def dot(i: int, total: pk.Acc[float], a: Vector, b: Vector) -> None:
    total += a[i] * b[i]


@pk.workunit
def gups(i: int, table: pk.View1D[pk.int64], places: pk.View1D[pk.int32]) -> None:
    pk.atomic_add(table, [places[i]], i)


@pk.workunit
def gather(i: int, found: Vector, table: Vector, places: pk.View1D[pk.int32]) -> None:
    found[i] = table[places[i]]


@pk.workunit
def bytes_and_flops(i: int, c: Vector, a: Vector, b: Vector, steps: int) -> None:
    rate, gain = a[i], b[i]
    value = 1.0
    for _ in range(steps):
        value = value * rate + gain
    c[i] = value


@pk.workunit
def stencil(i: int, j: int, new: Matrix, old: Matrix) -> None:
    neighbours = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
    new[i, j] = 0.5 * old[i, j] + 0.125 * neighbours


@pk.workunit
def transpose(i: int, j: int, flipped: Matrix, A: Matrix) -> None:
    flipped[i, j] = A[j, i]


@pk.workunit
def scan(i: int, total: pk.Acc[float], is_final: bool, sums: Vector, a: Vector) -> None:
    total += a[i]
    if is_final:
        sums[i] = total


@pk.workunit
def histogram(i: int, counts: pk.View1D[pk.int32], samples: Vector) -> None:
    """Each sample is at least 0 and less than 1."""
    pk.atomic_add(counts, [int(samples[i] * counts.extent(0))], 1)


@pk.workunit
def lennard_jones(
    i: int,
    force: Matrix,
    position: Matrix,
    neighbours: pk.View2D[pk.int32],
    counts: pk.View1D[pk.int32],
) -> None:
    x, y, z = position[i, 0], position[i, 1], position[i, 2]
    fx = fy = fz = 0.0
    for n in range(counts[i]):
        j = neighbours[i, n]
        dx, dy, dz = x - position[j, 0], y - position[j, 1], z - position[j, 2]
        r2 = dx * dx + dy * dy + dz * dz
        if r2 < CUTOFF * CUTOFF:
            inverse = 1 / r2
            sixth = inverse * inverse * inverse
            strength = sixth * (48 * sixth - 24) * inverse
            fx += strength * dx
            fy += strength * dy
            fz += strength * dz
    force[i, 0], force[i, 1], force[i, 2] = fx, fy, fz
