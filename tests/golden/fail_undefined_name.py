# Near misses are suggested, and a name that failed causes no further errors.
import pykokkos as pk

DAMPING = 0.5


@pk.workunit
def relax(i, velocity):
    speed = velocty[i] * 2
    velocity[i] = speed + 1
    velocity[i] *= DAMPNIG
    velocity[i] += nothing_like_it(i)


if __name__ == "__main__":
    pk.parallel_for(3, relax, velocity=pk.View([3], float))
