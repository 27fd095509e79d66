# pk2cpp: --checked
import pykokkos as pk


@pk.workunit
def factorial(i, n, out):
    product = 1
    for k in range(1, n + 1):
        product *= k
    out[i] = product


if __name__ == "__main__":
    pk.parallel_for(1, factorial, n=21, out=pk.View([1], pk.int64))
