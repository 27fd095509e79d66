import pykokkos as pk

physics = pk.include("cpp/physics.hpp")


@pk.workunit
def fill(i: int, x: pk.View1D[pk.double]):
    x[i] = physics.from_table(i)
    x[i] *= physics.damping(i)
