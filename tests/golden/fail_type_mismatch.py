import pykokkos as pk


@pk.workunit
def misuse(i, x):
    x[i] = x[i] << 1
    x[i] = x + 1
    x[i] = "one"
    x[i] = 1j < x[i]
    for k in range(x[i]):
        pass
    a, b = 1, 2, 3


@pk.workunit
def wants_integers(i: int, x: pk.View1D[pk.int32]):
    x[i] = i


if __name__ == "__main__":
    x = pk.View([3], float)
    pk.parallel_for(3, misuse, x=x)
    pk.parallel_for(3, wants_integers, x=x)
