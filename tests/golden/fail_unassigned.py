# No path assigns the variable before it is read.
import pykokkos as pk


@pk.workunit
def count(i, out):
    total += i
    out[i] = total


if __name__ == "__main__":
    pk.parallel_for(3, count, out=pk.View([3], int))
