# One kernel follows the types of each launch; arguments may overlap, be lists, or feed two bodies.
from typing import List

import cupy as cp
import pykokkos as pk


@pk.workunit
def blend(i, source, target, weight=2):
    before = source[i]
    target[i] = before * weight
    target[i] += source[i]  # When the two are one array, this reads what was just stored.


@pk.workunit
def look_up(i, table: List[List[int]], picks, out):
    out[i] = table[picks[i]][i % 2]


@pk.workunit
def negate(i, values):
    values[i] = -values[i]


def main():
    whole = cp.arange(1, 5)
    real = cp.zeros(4)
    pk.parallel_for(4, blend, source=whole, target=real, weight=0.25)
    print(real)
    pk.parallel_for(4, blend, source=whole, target=whole, weight=5000000000)
    print(whole)
    wrapped = pk.array(real)
    pk.parallel_for(4, blend, source=wrapped, target=real)
    print(wrapped)

    pk.parallel_for(4, look_up, table=[[1, 2], [30, 40], [500, 600]], picks=[2, 0, 1, 1], out=whole)
    print(whole)

    pk.parallel_for(
        4, [negate, blend], args_0={"values": whole}, args_1={"source": whole, "target": real}
    )
    print(whole, real)


if __name__ == "__main__":
    main()
