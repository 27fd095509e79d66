# Scratch memory, reserved on the policy or in the decorator, for a team or for each thread.
import numpy as np
import pykokkos as pk


@pk.workunit
def transpose(team: pk.TeamMember, n: int, tiles: pk.View3D[pk.int64]):
    t: int = team.league_rank()
    copy: pk.ScratchView2D[pk.int64] = pk.ScratchView2D(team.team_scratch(0), n, n)
    pair: pk.ScratchView1D[pk.int64] = pk.ScratchView1D(team.thread_scratch(1), 2)

    def load(j: int):
        for k in range(n):
            copy[j][k] = tiles[t][j][k]

    def store(j: int):
        for k in range(n):
            pair[0] = copy[k][j]
            pair[1] = copy[j][j]
            tiles[t][j][k] = 10 * pair[0] - pair[1]

    pk.parallel_for(pk.TeamThreadRange(team, n), load)
    team.team_barrier()
    pk.parallel_for(pk.TeamThreadRange(team, n), store)


@pk.workunit(scratch=[(pk.uint8, lambda p: p.width), (float, lambda p: p.width, 0)])
def mirror(team: pk.TeamMember, width: int, lines: pk.View2D[float]):
    t: int = team.league_rank()
    marks: pk.ScratchView1D[pk.uint8] = pk.ScratchView1D(team.team_scratch(0), width)
    kept: pk.ScratchView1D[float] = pk.ScratchView1D(team.team_scratch(0), width)

    def load(k: int):
        marks[k] = k % 3
        kept[k] = lines[t][k]

    def store(k: int):
        lines[t][k] = kept[width - 1 - k] * marks[(k + 1) % width]

    pk.parallel_for(pk.TeamThreadRange(team, width), load)
    team.team_barrier()
    pk.parallel_for(pk.TeamThreadRange(team, width), store)


def main():
    tiles = np.arange(18).reshape(2, 3, 3)
    policy = pk.TeamPolicy(2, pk.AUTO)
    policy.set_scratch_size(0, pk.PerTeam(pk.ScratchView2D[pk.int64].shmem_size(3, 3)))
    policy.set_scratch_size(1, pk.PerThread(pk.ScratchView1D[pk.int64].shmem_size(2)))
    pk.parallel_for(policy, transpose, n=3, tiles=tiles)
    print(tiles)

    lines = np.linspace(0.5, 7.5, 15).reshape(3, 5)
    pk.parallel_for(pk.TeamPolicy(3, pk.AUTO), mirror, width=5, lines=lines)
    print(lines)


if __name__ == "__main__":
    main()
