# Each atomic operation under contention, the values that they return, and the atomic trait.
import numpy as np
import pykokkos as pk


@pk.workunit
def contend(i, tickets: pk.Acc[int], cells, reals):
    value = (i * 37 + 11) % 101
    tickets += pk.atomic_fetch_add(cells, [0], 1)
    pk.atomic_fetch_sub(cells, [1], value)
    pk.atomic_fetch_min(cells, [2], value + 3)
    pk.atomic_fetch_max(cells, [3], value)
    pk.atomic_fetch_and(cells, [4], ~(1 << value % 5))
    pk.atomic_fetch_or(cells, [5], 1 << value % 9)
    pk.atomic_fetch_xor(cells, [6], value * i)
    pk.atomic_increment(cells, [7])
    pk.atomic_add(reals, [i % 2, value % 3], value / 4)
    if i % 100 == 0:
        pk.atomic_fetch_mul(cells, [8], -3)
        pk.atomic_fetch_div(cells, [9], 2)
        pk.atomic_fetch_mod(cells, [10], 7)
        pk.atomic_fetch_lshift(cells, [11], 2)
        pk.atomic_fetch_rshift(cells, [12], 1)


@pk.workunit
def claim(i, winners: pk.Acc[int], owners):
    if pk.atomic_compare_exchange(owners, [i % 5], -1, i % 5 + 10) == -1:
        winners += 1


@pk.workunit(bins=pk.ViewTypeInfo(trait=pk.Atomic))
def histogram(i: int, bins: pk.View1D[pk.int32]):
    bins[i * i % 7] += 2
    bins[7] -= 1


def main():
    cells = np.full(13, 1000)
    cells[4] = -1
    reals = np.zeros((2, 3))
    print(pk.parallel_reduce(500, contend, cells=cells, reals=reals))
    for cell in cells:
        print(cell)
    print(reals)

    owners = np.full(5, -1, dtype=np.int32)
    print(pk.parallel_reduce(500, claim, owners=owners), owners)

    bins = pk.View([8], pk.int32, trait=pk.Trait.Atomic)
    pk.parallel_for(5000, histogram, bins=bins)
    print(bins)


if __name__ == "__main__":
    main()
