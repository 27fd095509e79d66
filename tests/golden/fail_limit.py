import pykokkos as pk


@pk.workunit
def tally(i, out):
    counts = [0] * 1000000
    out[i] = counts[i]


if __name__ == "__main__":
    pk.parallel_for(3, tally, out=pk.View([3], int))
