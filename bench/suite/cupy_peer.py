"""The workloads in CuPy: its library calls, and elementwise kernels where those would make copies.

The Lennard-Jones force is left out, as it would be a kernel in CUDA C++.
"""

import cupy as cp
from cupy import cublas

from .contenders import InPlace
from .workloads import FACTOR, STEPS, Array, Workload


def elementwise(inputs: str, output: str, code: str) -> cp.ElementwiseKernel:
    return cp.ElementwiseKernel(inputs, output, code, "elementwise")


add_multiple = elementwise("T a, T b, T factor", "T out", "out = a + factor * b")
iterate = elementwise(
    "T a, T b, int32 steps",
    "T out",
    "T x = 1; for (int n = 0; n < steps; ++n) x = x * a + b; out = x",
)
smooth = elementwise("T a, T b, T c, T d, T e", "T out", "out = 0.5 * a + 0.125 * (b + c + d + e)")
add_outer = elementwise("T a, T b, T c, T d", "T out", "out += a * b + c * d")
sum_products = cp.ReductionKernel("T p, T q", "T out", "p * q", "a + b", "out = a", "0", "contract")
scatter = elementwise(
    "int32 place", "raw uint64 table", "atomicAdd(&table[place], (unsigned long long)i)"
)


def batched_yax(y: Array, A: Array, x: Array) -> float:
    return float(cp.matmul(A, x[:, :, None]).ravel() @ y.ravel())


def flat_yax(y: Array, A: Array, x: Array) -> float:
    return float(y @ (A @ x))


def copy(c: Array, a: Array) -> None:
    cp.copyto(c, a)


def scale(b: Array, c: Array) -> None:
    cp.multiply(c, FACTOR, out=b)


def add(c: Array, a: Array, b: Array) -> None:
    cp.add(a, b, out=c)


def triad(a: Array, b: Array, c: Array) -> None:
    add_multiple(b, c, FACTOR, a)


def dot(a: Array, b: Array) -> float:
    return float(cublas.dot(a, b))


def gups(table: Array, places: Array) -> None:
    scatter(places, table.view("uint64"))


def gather(found: Array, table: Array, places: Array) -> None:
    cp.take(table, places, out=found)


def bytes_and_flops(c: Array, a: Array, b: Array) -> None:
    iterate(a, b, STEPS, c)


def stencil(new: Array, old: Array) -> None:
    new, old = new.T, old.T  # An elementwise kernel walks along the last axis.
    inner = slice(1, -1)
    neighbours = old[inner, :-2], old[inner, 2:], old[:-2, inner], old[2:, inner]
    smooth(old[inner, inner], *neighbours, new[inner, inner])


def transpose(flipped: Array, A: Array) -> None:
    cublas.geam("T", "N", 1.0, A, 0.0, A, out=flipped)


def scan(sums: Array, a: Array) -> None:
    cp.cumsum(a, out=sums)


def histogram(counts: Array, samples: Array) -> None:
    counts += cp.histogram(samples, len(counts), (0, 1))[0]


def contraction_right_left(a: Array, p: Array, q: Array) -> None:
    sum_products(p, q.T, axis=1, out=a)


contraction_left_right = contraction_right_left


def gram_schmidt(Q: Array, R: Array) -> None:
    for k in range(Q.shape[1]):
        v = Q[:, k]
        for j in range(k):
            amount = cublas.dot(Q[:, j], v, out=R[j, k])
            add_multiple(v, Q[:, j], -amount, v)
        v /= cublas.nrm2(v, out=R[k, k])


def gemver(
    matrix: Array,
    left: Array,
    right: Array,
    weights: Array,
    shift: Array,
    middle: Array,
    product: Array,
) -> None:
    add_outer(left[0, :, None], right[0], left[1, :, None], right[1], matrix)
    middle += 0.25 * (weights @ matrix) + shift
    product += 0.75 * (matrix @ middle)


def contender(name: str, workload: Workload) -> InPlace | None:
    function = globals().get(name)
    if function is None:
        return None

    def call() -> float | None:
        result = function(*workload.arrays.values())
        cp.cuda.runtime.deviceSynchronize()
        return result

    return InPlace(workload, call)
