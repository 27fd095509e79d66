# Each spelling of range, multidimensional and team policies, empty ones included.
import numpy as np
import pykokkos as pk


@pk.workunit
def weigh(i, acc: pk.Acc[int]):
    acc += i * i + 1


@pk.workunit
def weigh_cell(i, j, k, acc: pk.Acc[int]):
    acc += 10000 * i + 100 * j * j + k


@pk.workunit
def label_cell(i, j, grid):
    grid[i, j] = 10 * i + j


@pk.workunit
def weigh_team(team: pk.TeamMember, acc: pk.Acc[int]):
    if team.team_rank() == team.team_size() - 1:

        def once():
            nonlocal acc
            acc += team.league_rank() * 100 + team.league_size()

        pk.single(pk.PerThread(team), once)


def main():
    pk.set_default_space(pk.ExecutionSpace.Default)
    space = pk.get_default_space()
    print(pk.parallel_reduce(0, weigh), pk.parallel_reduce(None, 5, weigh))
    print(pk.parallel_reduce(pk.RangePolicy(-3, 9), weigh))
    print(pk.parallel_reduce("tail", pk.RangePolicy(space, 2**31, 2**31 + 1), weigh))

    print(pk.parallel_reduce(pk.MDRangePolicy([1, 0, 2], [4, 5, 9], [2, 2, 4]), weigh_cell))
    print(pk.parallel_reduce(pk.MDRangePolicy([0, 0, 0], [3, 0, 3]), weigh_cell))
    grid = np.full((4, 5), -1)
    order = pk.Rank(2, pk.Iterate.Left, pk.Iterate.Right)
    pk.parallel_for(pk.MDRangePolicy([1, 2], [4, 4], rank=order), label_cell, grid=grid)
    print(grid)

    print(pk.parallel_reduce(pk.TeamPolicy(3, pk.AUTO), weigh_team))
    print(pk.parallel_reduce(pk.TeamPolicy(4, 1, 2), weigh_team))
    print(pk.parallel_reduce(pk.TeamPolicy(space, 5, "auto"), weigh_team))
    print(pk.parallel_reduce(pk.TeamPolicy(6, "auto", 4, space), weigh_team))
    print(pk.parallel_reduce(pk.TeamPolicy(0, pk.AUTO), weigh_team))


if __name__ == "__main__":
    main()
