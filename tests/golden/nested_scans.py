# Scans over a team's threads and a thread's lanes, and the team algorithms on sorted data.
import numpy as np
import pykokkos as pk


@pk.workunit
def prefixes(team: pk.TeamMember, counts, starts, within, found):
    t = team.league_rank()
    n = counts.extent(1)

    def exclusive(k: int, acc: pk.Acc[int], final: bool):
        if final:
            starts[t, k] = acc
        acc += counts[t, k]

    total: int = pk.parallel_scan(pk.TeamThreadRange(team, n), exclusive)

    def each_row(j: int):
        def inclusive(k: int, acc: pk.Acc[int], final: bool):
            acc += counts[t, k] * (j + 1)
            if final:
                within[t, j, k] = acc

        pk.parallel_scan(pk.ThreadVectorRange(team, n - j), inclusive)

    pk.parallel_for(pk.TeamThreadRange(team, 2), each_row)
    team.team_barrier()

    row = counts[t, :]
    pk.inclusive_scan(team, row)
    team.team_barrier()

    def publish():
        found[t, 0] = total
        found[t, 1] = pk.lower_bound(row, n, 7)
        found[t, 2] = pk.upper_bound(row, n, 7)

    pk.single(pk.PerTeam(team), publish)


def main():
    counts = np.array([[3, 4, 0, 0, 5, 1, 2, 9, 1], [8, 0, 1, 1, 6, 2, 0, 3, 4]])
    starts = np.zeros_like(counts)
    within = np.zeros((2, 2, 9), dtype=np.int64)
    found = np.zeros((2, 3), dtype=np.int64)
    policy = pk.TeamPolicy(2, pk.AUTO, 4)
    pk.parallel_for(policy, prefixes, counts=counts, starts=starts, within=within, found=found)
    print(starts)
    print(within)
    print(counts)
    print(found)


if __name__ == "__main__":
    main()
