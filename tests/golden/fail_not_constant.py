# The length of a list and the position in a mixed tuple decide types, so they must be constants.
import pykokkos as pk


@pk.workunit
def sized(i, out):
    window = [0.0] * (i + 1)
    out[i] = window[0]


@pk.workunit
def picked(i, out):
    mixed = (1, out)
    out[i] = mixed[i]


if __name__ == "__main__":
    out = pk.View([2], float)
    pk.parallel_for(2, sized, out=out)
    pk.parallel_for(2, picked, out=out)
