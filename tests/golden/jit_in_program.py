# Array functions that the host code of a whole program calls.
import numpy as np

import pk2cpp as pk

WEIGHT = 0.5


@pk.jit
def centred(a, axis):
    # Each line loses its mean.
    return a - a.mean(axis, keepdims=True)


@pk.jit
def blend(a, steps):
    for _ in range(steps):
        a[1:] += WEIGHT * a[:-1]  # The right side is read first.
    return a[-1], np.sum(a)


if __name__ == "__main__":
    table = np.arange(6.0).reshape(2, 3)
    print(centred(table, 1))
    last, total = blend(table, 20)
    last[0] = -1.0
    print(table, total)
