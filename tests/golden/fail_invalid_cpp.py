import pykokkos as pk

physics = pk.include("cpp/physics.hpp")


@pk.workunit
def misuse(i: int, x: pk.View1D[pk.double], counts: pk.View1D[pk.int32]):
    x[i] = physics.parity(x[i])
    x[i] = physics.spring.enrgy(x[i])
    x[i] = physics.spring.energy(x)
    physics.push(counts, i, 1.0)
    physics.push(x, x[i], 1.0)
    x[i] = physics.Spring(1.0).stifness
