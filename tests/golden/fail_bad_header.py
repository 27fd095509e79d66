import pykokkos as pk

absent = pk.include("cpp/absent.hpp")
broken = pk.include("cpp/broken.hpp")


@pk.workunit
def halve(i: int, x: pk.View1D[pk.double]):
    x[i] = broken.half(x[i]) + absent.offset
