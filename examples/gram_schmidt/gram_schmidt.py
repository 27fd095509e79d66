"""The steps of modified Gram-Schmidt, in float or double. factorize.hpp puts them together.

Every scalar that passes from one step to the next is a rank-0 view, so it stays on the device.
"""

import math

import pykokkos as pk


@pk.workunit
def dot(i: int, total: pk.Acc[pk.real], q: pk.View1D[pk.real], v: pk.View1D[pk.real]) -> None:
    """How much of v lies along q."""
    total += q[i] * v[i]


@pk.workunit
def subtract(
    i: int, amount: pk.View0D[pk.real], q: pk.View1D[pk.real], v: pk.View1D[pk.real]
) -> None:
    """Takes an amount of q out of v."""
    v[i] -= amount[()] * q[i]


@pk.workunit
def subtract_and_dot(
    i: int,
    total: pk.Acc[pk.real],
    amount: pk.View0D[pk.real],
    q: pk.View1D[pk.real],
    next_q: pk.View1D[pk.real],
    v: pk.View1D[pk.real],
) -> None:
    """Takes an amount of q out of v, and finds how much of the rest lies along next_q."""
    rest = v[i] - amount[()] * q[i]
    v[i] = rest
    total += next_q[i] * rest


@pk.functor
class Norm:
    """Reduces to the length of v, and leaves in `inverse` the factor that normalises it."""

    def __init__(self, v: pk.View1D[pk.real], inverse: pk.View0D[pk.real]) -> None:
        self.v = v
        self.inverse = inverse

    @pk.workunit
    def measure(self, i: int, squares: pk.Acc[pk.real]) -> None:
        squares += self.v[i] * self.v[i]

    @pk.function
    def final(self, squares: pk.real) -> pk.real:
        length = math.sqrt(squares)
        # A column that depends on the earlier ones stays zero.
        self.inverse[()] = 1 / length if length > 0 else 0
        return length


@pk.workunit
def scale(i: int, factor: pk.View0D[pk.real], v: pk.View1D[pk.real]) -> None:
    v[i] *= factor[()]
