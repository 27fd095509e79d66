import math

import pykokkos as pk


@pk.functor
class Spring:
    def __init__(self):
        self.stiffness: float = 2.0
        self.forces: pk.View1D[float] = pk.View([3], float)

    @pk.workunit
    def pull(self, team: pk.TeamMember):
        i = team.leage_rank()
        self.forces[0] = self.stifness
        self.forces[1] = math.sqroot(2.0)
        self.forces[2] = self.forces.extend(0)


if __name__ == "__main__":
    pk.parallel_for(pk.TeamPolicy(1, 1), Spring().pull)
