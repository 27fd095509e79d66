import pykokkos as pk


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


@pk.workunit
def classify(i, out):
    out[i] = is_even(i)


if __name__ == "__main__":
    pk.parallel_for(3, classify, out=pk.View([3], int))
