# A functor's `final` sees each reduction's result once, where the kernel ran, and may replace it.
import math

import pykokkos as pk


@pk.functor
class Length:
    def __init__(self, n):
        self.x: pk.View1D[float] = pk.View([n])
        self.calls: pk.View1D[int] = pk.View([1], int)

    @pk.workunit
    def add_square(self, i: int, total: pk.Acc[float]):
        total += self.x[i] ** 2

    @pk.workunit
    def add_in_teams(self, team: pk.TeamMember, total: pk.Acc[float]):
        if team.team_rank() == 0:
            total += 8 * self.x[team.league_rank()]

    @pk.function
    def final(self, total: float) -> float:
        self.calls[0] += 1
        return math.sqrt(total)


@pk.functor
class Spread:
    def __init__(self):
        self.width: pk.View1D[int] = pk.View([1], int)

    @pk.workunit
    def widen(self, i: int, low: pk.Acc[int], high: pk.Acc[int]):
        low = min(low, i * (i - 4))
        high = max(high, i * (i - 4))

    @pk.function
    def final(self, ends):
        self.width[0] = ends[1] - ends[0]


def main():
    length = Length(2)
    length.x[0] = 3.0
    length.x[1] = 4.0
    print(pk.parallel_reduce(2, length.add_square), pk.parallel_reduce(0, length.add_square))
    print(pk.parallel_reduce(pk.TeamPolicy(2, pk.AUTO, 4), length.add_in_teams), length.calls[0])

    spread = Spread()
    print(pk.parallel_reduce(7, spread.widen, reducer=(pk.Min, pk.Max)), spread.width[0])


if __name__ == "__main__":
    main()
