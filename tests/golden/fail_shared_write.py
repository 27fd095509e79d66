# Iterations that run at once cannot all assign one variable or field.
import pykokkos as pk


@pk.functor
class Tally:
    def __init__(self):
        self.calls: int = 0
        self.out: pk.View1D[int] = pk.View([2], int)

    @pk.workunit
    def count(self, team: pk.TeamMember):
        self.calls += 1
        total = 0

        def add(k: int):
            nonlocal total
            total += k

        pk.parallel_for(pk.TeamThreadRange(team, 10), add)
        self.out[team.league_rank()] = total


if __name__ == "__main__":
    pk.parallel_for(pk.TeamPolicy(2, pk.AUTO), Tally().count)
