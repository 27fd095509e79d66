# Only a constant index counts from the end. The branch with the computed one is never taken.
import numpy as np
import pykokkos as pk


@pk.workunit
def rotate(i, wrap, values, out):
    out[i] = values[i] + values[-1]
    if wrap:
        for k in range(3):
            out[i] += values[k - 3]


if __name__ == "__main__":
    values = np.array([1, 20, 300])
    out = np.zeros_like(values)
    pk.parallel_for(3, rotate, wrap=values[0] > 1, values=values, out=out)
    print(out)
