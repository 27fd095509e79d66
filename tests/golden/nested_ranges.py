# Loops over a team's threads and lanes, in one and two dimensions, and updates outside lane loops.
import numpy as np
import pykokkos as pk


@pk.workunit
def paint(team: pk.TeamMember, cube, lines, visits):
    t: int = team.league_rank()

    def base(j: int, k: int):
        cube[t][j][k] = 100 * t + 10 * j + k

    pk.parallel_for(pk.TeamThreadMDRange(team, cube.extent(1), cube.extent(2)), base)
    team.team_barrier()

    for sweep in range(2):

        def each_row(j: int):
            def each_cell(k: int):
                if (j + k) % 3 == sweep:
                    return
                cube[t][j][k] *= -2

            pk.parallel_for(pk.ThreadVectorRange(team, 1, cube.extent(2)), each_cell)

            def note():
                visits[t][j] += 1

            pk.single(pk.PerThread(team), note)
            visits[t][j] += 10  # Once for the row, however many lanes it has.

        pk.parallel_for(pk.TeamThreadRange(team, t, 3), each_row)
        team.team_barrier()

    def column_sum(k: int):
        lines[t][k] = cube[t][0][k] + cube[t][1][k] + cube[t][2][k]

    pk.parallel_for(pk.TeamVectorRange(team, cube.extent(2)), column_sum)

    def weigh(j: int, k: int, acc: pk.Acc[int]):
        acc += cube[t][j][k] * (j - k)

    weight: int = pk.parallel_reduce(pk.TeamThreadMDRange(team, 3, 5), weigh)

    def publish():
        visits[t][3] = weight

    pk.single(pk.PerTeam(team), publish)


def main():
    cube = np.zeros((2, 3, 5), dtype=np.int64)
    lines = np.zeros((2, 5), dtype=np.int64)
    visits = np.zeros((2, 4), dtype=np.int64)
    pk.parallel_for(pk.TeamPolicy(2, pk.AUTO, 4), paint, cube=cube, lines=lines, visits=visits)
    print(cube)
    print(lines)
    print(visits)


if __name__ == "__main__":
    main()
