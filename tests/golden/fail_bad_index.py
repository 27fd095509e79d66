import pykokkos as pk


@pk.workunit
def misindex(i, out):
    out[i / 2] = 1.0
    pair = (1.0, 2.0)
    out[i] = pair[2]
    out[i] = out["first"]


if __name__ == "__main__":
    pk.parallel_for(3, misindex, out=pk.View([3], float))
