# Every reducer of one value, initial values, and several accumulators in one kernel.
import numpy as np
import pykokkos as pk


@pk.workunit
def total(i, acc, x):
    acc += x[i] / 8


@pk.workunit
def product(i, acc: pk.Acc[pk.int64], x):
    acc *= x[i] % 3 + 1


@pk.workunit
def least(i, acc: pk.Acc[int], x):
    if x[i] < acc:
        acc = x[i]


@pk.workunit
def greatest(i, acc: pk.Acc[float], x):
    acc = max(acc, -100.5 - x[i])


@pk.workunit
def bits(i, common: pk.Acc[int], seen: pk.Acc[int], x):
    common &= x[i] | 0x50
    seen |= 1 << x[i] % 40


@pk.workunit
def truths(i, every: pk.Acc[bool], some: pk.Acc[bool], x, bound):
    every = every and x[i] < bound
    some = some or x[i] > bound


@pk.workunit
def moments(i, count: pk.Acc[int], squares, peak: pk.Acc[int], x):
    if x[i] % 2 == 1:
        count += 1
        squares += x[i] * x[i] / 2
    peak = max(x[i], peak)


def main():
    n = 37
    x = np.zeros(n, dtype=np.int64)
    for i in range(n):
        x[i] = (i * i * 7 + i) % 83 + 5
    print(pk.parallel_reduce(n, total, x=x), pk.parallel_reduce(n, total, x=x, initial_value=1000))
    print(pk.parallel_reduce(n, product, x=x, reducer=pk.Prod, initial_value=-2))
    print(pk.parallel_reduce(pk.RangePolicy(1, n), least, x=x, reducer=pk.Min))
    print(pk.parallel_reduce(n, greatest, x=x, reducer=pk.Max))
    print(pk.parallel_reduce(n, bits, x=x, reducer=(pk.BAnd, pk.BOr)))
    for bound in [40, 90]:
        print(pk.parallel_reduce(n, truths, x=x, bound=bound, reducer=(pk.LAnd, pk.LOr)))
    count, squares, peak = pk.parallel_reduce(n, moments, x=x, reducer=(pk.Sum, pk.Sum, pk.Max))
    print(count, squares, peak)


if __name__ == "__main__":
    main()
