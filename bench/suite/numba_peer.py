"""The workloads as parallel Numba loops, whose sums fastmath lets it reorder."""

import inspect

import numba
import numpy as np
from numba import prange

from .contenders import InPlace
from .workloads import CUTOFF, FACTOR, STEPS, Array, Workload

parallel = numba.njit(parallel=True, fastmath=True, cache=True, error_model="numpy")
serial = numba.njit(fastmath=True, cache=True)


@parallel
def batched_yax(y: Array, A: Array, x: Array) -> float:
    total = 0.0
    for b in prange(A.shape[0]):
        for j in range(A.shape[1]):
            row = 0.0
            for i in range(A.shape[2]):
                row += A[b, j, i] * x[b, i]
            total += y[b, j] * row
    return total


@parallel
def flat_yax(y: Array, A: Array, x: Array) -> float:
    total = 0.0
    for i in prange(A.shape[0]):
        row = 0.0
        for j in range(A.shape[1]):
            row += A[i, j] * x[j]
        total += y[i] * row
    return total


@parallel
def copy(c: Array, a: Array) -> None:
    for i in prange(len(a)):
        c[i] = a[i]


@parallel
def scale(b: Array, c: Array) -> None:
    for i in prange(len(b)):
        b[i] = FACTOR * c[i]


@parallel
def add(c: Array, a: Array, b: Array) -> None:
    for i in prange(len(a)):
        c[i] = a[i] + b[i]


@parallel
def triad(a: Array, b: Array, c: Array) -> None:
    for i in prange(len(a)):
        a[i] = b[i] + FACTOR * c[i]


@parallel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in prange(len(a)):
        total += a[i] * b[i]
    return total


@serial
def gups(table: Array, places: Array) -> None:
    """Numba has no atomics on a CPU."""
    for i in range(len(places)):
        table[places[i]] += i


@parallel
def gather(found: Array, table: Array, places: Array) -> None:
    for i in prange(len(found)):
        found[i] = table[places[i]]


@parallel
def bytes_and_flops(c: Array, a: Array, b: Array, steps: int) -> None:
    for i in prange(len(a)):
        value = 1.0
        for _ in range(steps):
            value = value * a[i] + b[i]
        c[i] = value


@parallel
def stencil(new: Array, old: Array) -> None:
    for i in prange(1, old.shape[0] - 1):
        for j in range(1, old.shape[1] - 1):
            neighbours = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
            new[i, j] = 0.5 * old[i, j] + 0.125 * neighbours


@parallel
def transpose(flipped: Array, A: Array) -> None:
    rows, columns = flipped.shape
    for band in prange((rows + 31) // 32):
        for left in range(0, columns, 32):
            for i in range(32 * band, min(32 * band + 32, rows)):
                for j in range(left, min(left + 32, columns)):
                    flipped[i, j] = A[j, i]


@parallel
def scan(sums: Array, a: Array, workers: int) -> None:
    bounds = np.arange(workers + 1) * len(a) // workers
    before = np.zeros(workers + 1)
    for worker in prange(workers):
        before[worker + 1] = a[bounds[worker] : bounds[worker + 1]].sum()
    before = np.cumsum(before)
    for worker in prange(workers):
        total = before[worker]
        for i in range(bounds[worker], bounds[worker + 1]):
            total += a[i]
            sums[i] = total


@parallel
def histogram(counts: Array, samples: Array, workers: int) -> None:
    copies = np.zeros((workers, len(counts)), np.int32)
    for worker in prange(workers):
        for i in range(len(samples) * worker // workers, len(samples) * (worker + 1) // workers):
            copies[worker, int(samples[i] * len(counts))] += 1
    for worker in range(workers):
        counts += copies[worker]


@parallel
def lennard_jones(force: Array, position: Array, neighbours: Array, counts: Array) -> None:
    for i in prange(len(counts)):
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


@parallel
def contraction_right_left(a: Array, p: Array, q: Array) -> None:
    for i in prange(len(a)):
        total = 0.0
        for j in range(p.shape[1]):
            total += p[i, j] * q[j, i]
        a[i] = total


@parallel
def contraction_left_right(a: Array, p: Array, q: Array, workers: int) -> None:
    for worker in prange(workers):
        first, last = len(a) * worker // workers, len(a) * (worker + 1) // workers
        strip = a[first:last]
        strip[:] = 0
        for j in range(p.shape[1]):
            column, row = p[first:last, j], q[j, first:last]
            for i in range(len(strip)):
                strip[i] += column[i] * row[i]


@parallel
def gram_schmidt(Q: Array, R: Array) -> None:
    for k in range(Q.shape[1]):
        for j in range(k + 1):
            total = 0.0
            for i in prange(len(Q)):
                total += Q[i, j] * Q[i, k]
            R[j, k] = total
            if j < k:
                amount = R[j, k]
                for i in prange(len(Q)):
                    Q[i, k] -= amount * Q[i, j]
        R[k, k] = np.sqrt(R[k, k])
        inverse = 1 / R[k, k]
        for i in prange(len(Q)):
            Q[i, k] *= inverse


@parallel
def gemver(
    matrix: Array,
    left: Array,
    right: Array,
    weights: Array,
    shift: Array,
    middle: Array,
    product: Array,
    workers: int,
) -> None:
    rows, columns = matrix.shape
    for i in prange(rows):
        for j in range(columns):
            matrix[i, j] += left[0, i] * right[0, j] + left[1, i] * right[1, j]
    sums = np.zeros((workers, columns))
    for worker in prange(workers):
        for i in range(rows * worker // workers, rows * (worker + 1) // workers):
            for j in range(columns):
                sums[worker, j] += matrix[i, j] * weights[i]
    middle += 0.25 * sums.sum(axis=0) + shift
    for i in prange(rows):
        total = 0.0
        for j in range(columns):
            total += matrix[i, j] * middle[j]
        product[i] += 0.75 * total


def contender(name: str, workload: Workload) -> InPlace:
    workers = numba.get_num_threads()
    function = globals()[name]
    known = {"steps": STEPS, "workers": workers}
    extra = [known[each] for each in inspect.signature(function).parameters if each in known]
    return InPlace(workload, lambda: function(*workload.arrays.values(), *extra))
