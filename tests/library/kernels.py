"""What caller.cpp launches."""

import math

import numpy as np
import pykokkos as pk

SPIN = np.dtype([("up", "?"), ("rates", "f4", (2, 2))])
STAR = np.dtype([("kind", "i1"), ("x", "f8", 3), ("spins", SPIN, 2), ("mass", "f8")], align=True)


@pk.workunit
def axpy(i: int, a: pk.real, x: pk.View1D[pk.real], y: pk.View1D[pk.real]):
    y[i] += a * x[i]


@pk.workunit
def dot(i: int, total: pk.Acc[pk.real], x: pk.View1D[pk.real], y: pk.View1D[pk.real]):
    total += x[i] * y[i]


@pk.workunit
def add_rows(i: int, sums: pk.View1D[float], grid: pk.View2D[float]):
    for j in range(grid.extent(1)):
        sums[i] += grid[i, j]


# Its types are those of its uses.
@pk.workunit
def tally(i, bins, weights, counts):
    counts[bins[i]] += weights[i]
    pk.atomic_add(counts, [2], 0.5)
    counts[i + 3] = max(abs(counts[i + 3] - 2.0), counts[i + 3] % 2.0)


# Its types are those of two signatures.
@pk.workunit
def stamp(i, j, grid, base):
    grid[i][j] = base + 10 * i + j


@pk.workunit
def largest(i, j, best, grid):
    if grid[i][j] > best.val:
        best.val = grid[i][j]
        best.loc = 10 * i + j


# Its types are those of the launches below.
@pk.workunit
def halve(i, total, number):
    total += number // 2


@pk.workunit
def offsets(i: int, before: pk.Acc[int], final: bool, starts: pk.View1D[pk.int64]):
    if final:
        starts[i] = before
    before += 2**i


@pk.workunit
def count_threads(team: pk.TeamMember, threads: pk.Acc[int], visits: pk.View2D[int]):
    pk.atomic_add(visits, [team.league_rank(), team.team_rank()], 1)
    threads += 1


def push(star, by):
    star["x"] += by * star["mass"]


@pk.workunit
def coast(i: int, stars: pk.View1D[STAR], dt: float):
    push(stars[i], dt)
    stars[i]["spins"][1]["rates"][1, 0] = stars[len(stars) - 1]["kind"]


@pk.workunit
def centre(i: int, moment: pk.Acc[pk.View1D[float, 3]], stars: pk.View1D[STAR]):
    if stars["mass"][i] < 0:
        raise ValueError("a mass is negative")
    moment += stars[i]["mass"] * stars[i]["x"]


# Its lengths are the static extents of its views.
@pk.workunit
def stretch(i: int, out: pk.View1D[float], x: pk.View2D[float]):
    way = x[i] - 1
    out[i] = way @ way + len(way)


@pk.workunit
def widen(i: int, out: pk.View1D[float], halves: pk.View1D[np.float16]):
    if halves[i] < 0:
        raise ArithmeticError
    out[i] = halves[i]


@pk.functor
class Length:
    def __init__(self, x: pk.View1D[pk.real], inverse: pk.View0D[pk.real]):
        self.x = x
        self.inverse = inverse

    @pk.workunit
    def measure(self, i: int, total: pk.Acc[pk.real]):
        total += self.x[i] * self.x[i]

    @pk.function
    def final(self, total):
        self.inverse[()] = 1 / math.sqrt(total)
        return math.sqrt(total)


@pk.functor
class Ramp:
    def __init__(self, step, cells):
        self.step = step
        self.cells = cells

    @pk.workunit
    def init(self, i):
        self.cells[i] = -self.step * (i + 1)

    @pk.workunit
    def peak(self, i, most):
        most = max(most, self.cells[i])

    @pk.workunit
    def count_below(self, i, count: pk.Acc[int]):
        count += self.cells[i] < -1

    @pk.workunit
    def shift(self, i, amount):
        self.cells[i] += amount


@pk.functor
class Census:
    def __init__(self):
        self.twice: pk.View1D[float] = pk.View([1])

    @pk.workunit
    def cells(self, i: int, j: int, count: pk.Acc[float]):
        count += 1

    @pk.workunit
    def teams(self, team: pk.TeamMember, count: pk.Acc[float]):
        count += team.team_rank() == 0

    @pk.function
    def final(self, count):
        self.twice[0] = 2 * count + 1


if __name__ == "__main__":
    pk.parallel_reduce(1, halve, number=7)
    pk.parallel_reduce(1, halve, number=7.0)
    ramp = Ramp(0.5, pk.View([4], pk.float))
    pk.parallel_reduce(4, ramp.peak, reducer=pk.Max)
    pk.parallel_for(4, ramp.shift, amount=1.0)
