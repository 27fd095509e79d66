# pk2cpp: --checked
import pykokkos as pk


@pk.workunit
def last_divisor(i, out):
    for k in range(2, i):
        if i % k == 0:
            found = k
    out[i] = found


if __name__ == "__main__":
    pk.parallel_for(pk.RangePolicy(8, 12), last_divisor, out=pk.View([12], int))
