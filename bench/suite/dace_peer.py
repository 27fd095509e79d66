# mypy: ignore-errors
"""The workloads as DaCe programs under auto_optimize. Those with no map to offer are left out."""

import warnings

import dace
import numpy as np
from dace.transformation.auto.auto_optimize import auto_optimize

from .contenders import InPlace
from .dataflow import gemver
from .workloads import FACTOR, STEPS, Workload

warnings.filterwarnings("ignore", module="dace")

L, M, N = (dace.symbol(name, dace.int64) for name in "LMN")
Vector = dace.float64[N]
Square = dace.float64[N, N]
Columns = dace.data.Array(dace.float64, (N, N), strides=(1, N))
Result = dace.float64[1]


@dace.program
def batched_yax(
    y: dace.float64[L, M], A: dace.float64[L, M, N], x: dace.float64[L, N], result: Result
):
    for b, j in dace.map[0:L, 0:M]:
        row = 0.0
        for i in range(N):
            row = row + A[b, j, i] * x[b, i]
        result[0] += y[b, j] * row


@dace.program
def flat_yax(y: Vector, A: Square, x: Vector, result: Result):
    for i in dace.map[0:N]:
        row = 0.0
        for j in range(N):
            row = row + A[i, j] * x[j]
        result[0] += y[i] * row


@dace.program
def copy(c: Vector, a: Vector):
    c[:] = a


@dace.program
def scale(b: Vector, c: Vector):
    b[:] = FACTOR * c


@dace.program
def add(c: Vector, a: Vector, b: Vector):
    c[:] = a + b


@dace.program
def triad(a: Vector, b: Vector, c: Vector):
    a[:] = b + FACTOR * c


@dace.program
def dot(a: Vector, b: Vector, result: Result):
    for i in dace.map[0:N]:
        result[0] += a[i] * b[i]


@dace.program
def gups(table: dace.int64[N], places: dace.int32[M]):
    for i in dace.map[0:M]:
        table[places[i]] += i


@dace.program
def gather(found: dace.float64[M], table: Vector, places: dace.int32[M]):
    for i in dace.map[0:M]:
        found[i] = table[places[i]]


@dace.program
def bytes_and_flops(c: Vector, a: Vector, b: Vector):
    for i in dace.map[0:N]:
        value = 1.0
        for _ in range(L):
            value = value * a[i] + b[i]
        c[i] = value


@dace.program
def stencil(fresh: Square, old: Square):
    for i, j in dace.map[1 : N - 1, 1 : N - 1]:
        neighbours = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
        fresh[i, j] = 0.5 * old[i, j] + 0.125 * neighbours


@dace.program
def transpose(flipped: Square, A: Square):
    flipped[:] = np.transpose(A)


@dace.program
def contraction_left_right(a: Vector, p: Columns, q: Square):
    for i in dace.map[0:N]:
        total = 0.0
        for j in range(N):
            total = total + p[i, j] * q[j, i]
        a[i] = total


@dace.program
def contraction_right_left(a: Vector, p: Square, q: Columns):
    for i in dace.map[0:N]:
        total = 0.0
        for j in range(N):
            total = total + p[i, j] * q[j, i]
        a[i] = total


def contender(name: str, workload: Workload) -> InPlace | None:
    program = gemver if name == "gemver" else globals().get(name)
    if program is None:
        return None
    result = np.zeros(1)
    arguments = dict(zip(program.argnames, [*workload.arrays.values(), result], strict=False))
    sdfg = program.to_sdfg()
    sizes = {"L": STEPS}
    for parameter, array in arguments.items():
        sizes |= zip(map(str, sdfg.arrays[parameter].shape), array.shape, strict=True)
    arguments |= {symbol: sizes[symbol] for symbol in sdfg.free_symbols}
    compiled = auto_optimize(sdfg, dace.DeviceType.CPU).compile()

    def call() -> float:
        result[0] = 0
        with dace.config.set_temporary("compiler", "allow_view_arguments", value=True):
            compiled(**arguments)
        return result[0]

    return InPlace(workload, call)
