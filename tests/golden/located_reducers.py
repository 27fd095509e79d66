# Reducers whose accumulators have fields. Of equal extremes, the first is kept.
import numpy as np
import pykokkos as pk


@pk.workunit
def lowest(i, acc, x):
    if x[i] < acc.val:
        acc.val = x[i]
        acc.loc = i


@pk.workunit
def highest(i, acc, x):
    if x[i] > acc.val:
        acc.val = x[i]
        acc.loc = i


@pk.workunit
def bounds(i, acc, x):
    acc.min_val = min(acc.min_val, x[i])
    acc.max_val = max(acc.max_val, x[i])


@pk.workunit
def located_bounds(i, acc, x):
    if x[i] < acc.min_val:
        acc.min_val = x[i]
        acc.min_loc = i
    if x[i] > acc.max_val:
        acc.max_val = x[i]
        acc.max_loc = i


def main():
    n = 300
    x = np.zeros(n)
    for i in range(n):
        x[i] = (i * 37 + 11) % 101 / 4 - 30
    print(pk.parallel_reduce(n, lowest, x=x, reducer=pk.MinLoc))
    value, place = pk.parallel_reduce(n, highest, x=x, reducer=pk.MaxLoc)
    print(value, place)
    print(pk.parallel_reduce(20, bounds, x=x, reducer=pk.MinMax))
    print(pk.parallel_reduce(pk.RangePolicy(70, n), located_bounds, x=x, reducer=pk.MinMaxLoc))


if __name__ == "__main__":
    main()
