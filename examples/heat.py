"""Heat spreads through a square plate whose edges are held at zero.

    pk2cpp run examples/heat.py          # translate, compile and run
    pk2cpp examples/heat.py -o heat.cpp  # read the C++

The plate starts as one arch of a sine in each direction. That shape only fades, at a known rate,
so the program can check its own answer.
"""

import math
import sys

import numpy as np
import pykokkos as pk

RATE = 0.2  # Diffusivity * time step / spacing**2. Above 0.25 the scheme is unstable.


def arch(i: int, n: int) -> float:
    return math.sin(math.pi * i / (n - 1))


@pk.workunit
def warm(i: int, j: int, plate: pk.View2D[float]) -> None:
    plate[i, j] = arch(i, plate.shape[0]) * arch(j, plate.shape[1])


@pk.workunit
def diffuse(i: int, j: int, old: pk.View2D[float], new: pk.View2D[float]) -> None:
    # Each cell moves toward the mean of its four neighbours.
    neighbours = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
    new[i, j] = old[i, j] + RATE * (neighbours - 4 * old[i, j])


@pk.workunit
def total_heat(i: int, j: int, total: pk.Acc[float], plate: pk.View2D[float]) -> None:
    total += plate[i, j]


def main() -> None:
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 128
    steps = 1000
    plate = np.zeros((n, n))
    spare = np.zeros((n, n))
    interior = pk.MDRangePolicy([1, 1], [n - 1, n - 1])

    pk.parallel_for(interior, warm, plate=plate)
    before = pk.parallel_reduce(interior, total_heat, plate=plate)
    for _ in range(steps):
        pk.parallel_for(interior, diffuse, old=plate, new=spare)
        plate, spare = spare, plate
    left = pk.parallel_reduce(interior, total_heat, plate=plate) / before

    expected = (1 - 4 * RATE * (1 - math.cos(math.pi / (n - 1)))) ** steps
    print(f"After {steps} steps, a {n} x {n} plate keeps {left:.4%} of its heat.")
    print(f"Theory says {expected:.4%}.")
    if abs(left - expected) > 1e-9:
        sys.exit(1)


if __name__ == "__main__":
    main()
