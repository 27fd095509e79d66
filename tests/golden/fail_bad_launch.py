import pykokkos as pk


@pk.workunit
def scale(i: int, factor: float, values: pk.View1D[float]):
    values[i] *= factor


@pk.workunit
def per_team(team: pk.TeamMember):
    team.team_barrier()


if __name__ == "__main__":
    values = pk.View([3], float)
    pk.parallel_for(3, scale, values=values)
    pk.parallel_for(3, scale, factor=2.0, valeus=values)
    pk.parallel_for(2.5, scale, factor=2.0, values=values)
    pk.parallel_reduce(3, scale, factor=2.0, values=values)
    pk.parallel_for(3, per_team)
