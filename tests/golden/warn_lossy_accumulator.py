# An accumulator without an annotation is a double, which cannot hold every 64-bit integer.
import numpy as np
import pykokkos as pk


@pk.workunit
def total(i, acc, counts):
    acc += counts[i]


if __name__ == "__main__":
    print(pk.parallel_reduce(3, total, counts=np.array([5, 70, 900], dtype=np.int64)))
