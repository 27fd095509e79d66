# pk2cpp: --library --signature Extent.widest()->pk.Max
# Kernels alone, for C++ callers: annotations give their types.
import pykokkos as pk


@pk.function
def squared(x: float) -> float:
    return x * x


@pk.workunit
def axpy(i: int, a: float, x: pk.View1D[float], y: pk.View1D[float]):
    """Adds a multiple of x to y."""
    y[i] += a * x[i]


@pk.workunit
def norm_squared(i: int, acc: pk.Acc[float], x: pk.View1D[float]):
    acc += squared(x[i])


@pk.workunit
def row_sums(team: pk.TeamMember, matrix: pk.View2D[float], sums: pk.View1D[float]):
    row: int = team.league_rank()

    def add(k: int, acc: pk.Acc[float]):
        acc += matrix[row][k]

    total: float = pk.parallel_reduce(pk.TeamThreadRange(team, matrix.extent(1)), add)

    def publish():
        sums[row] = total

    pk.single(pk.PerTeam(team), publish)


# One header serves both precisions.
@pk.functor
class Extent:
    def __init__(self, x: pk.View1D[pk.real], half: pk.View1D[pk.real]):
        self.x = x
        self.half = half

    @pk.workunit
    def widest(self, i: int, most: pk.Acc[pk.real]):
        """Finds the greatest magnitude."""
        most = max(most, abs(self.x[i]))

    @pk.function
    def final(self, most):
        self.half[0] = most / 2
