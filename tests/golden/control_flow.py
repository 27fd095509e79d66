# Loops with break, continue and else, ranges of any step, and function-wide scope.
import numpy as np
import pykokkos as pk


@pk.workunit
def explore(i: int, values: pk.View1D[pk.int64], steps: pk.View1D[pk.int64], out):
    """Each column of `out` records one kind of loop."""
    n = values[i]
    assert n > 1, "there is nothing to factor"

    for divisor in range(2, n):
        if n % divisor == 0:
            break
    else:
        divisor = -1  # A prime.
    out[i, 0] = divisor

    hops = 0
    while n != 1:
        hops += 1
        if hops > 20:
            break
        if n % 2 == 0:
            n //= 2
            continue
        n = 3 * n + 1
    else:
        hops = -hops
    out[i, 1] = hops

    # The bounds are read once, and assigning to the index does not steer the loop.
    stop, total, k = 4 * steps[i], 0, 99
    for k in range(i, stop, steps[i]):
        stop -= 1
        k *= 2
        total += k
    out[i, 2] = total
    out[i, 3] = k

    if hops < -10:
        kind = 1
    elif hops < 0:
        kind = 2
    else:
        kind = 3

    previous = current = 1
    for _ in range(i, -1, -1):
        previous, current = current, previous + current
    out[i, 4] = 100 * kind + current
    if i == 2:
        return
    out[i, 5] = 1


def main():
    values = np.array([2, 9, 13, 27, 49, 64])
    steps = np.array([1, -2, 3, -1, 1, 5])
    out = np.zeros((6, 6), dtype=np.int64)
    pk.parallel_for("explore", len(values), explore, values=values, steps=steps, out=out)
    print(out)


if __name__ == "__main__":
    main()
