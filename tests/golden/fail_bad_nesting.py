# Not every thread of a team reaches the body of a nested loop.
import pykokkos as pk


@pk.workunit
def tangled(team: pk.TeamMember, out):
    def cell(k: int):
        out[k] = k

    def lane(j: int):
        pk.parallel_for(pk.TeamThreadRange(team, 3), cell)

    def row(j: int):
        team.team_barrier()

    pk.parallel_for(pk.ThreadVectorRange(team, 3), lane)
    pk.parallel_for(pk.TeamThreadRange(team, 3), row)
    pk.parallel_for(3, cell)


if __name__ == "__main__":
    pk.parallel_for(pk.TeamPolicy(1, pk.AUTO), tangled, out=pk.View([3], int))
