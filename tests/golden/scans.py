# Inclusive and exclusive scans, and one that packs the elements that pass a test.
import numpy as np
import pykokkos as pk


@pk.workunit
def running_total(i, acc, final, values, out):
    acc += values[i]
    if final:
        out[i] = acc


@pk.workunit
def pack_multiples(i: int, slot: pk.Acc[int], final: bool, values, packed):
    if values[i] % 7 == 0:
        if final:
            packed[slot] = i
        slot += 1


def main():
    n = 1000
    whole = np.zeros(n, dtype=np.int64)
    quarters = np.zeros(n)
    for i in range(n):
        whole[i] = i * i % 211 - 90
        quarters[i] = whole[i] / 4

    totals = np.zeros(n)
    print(pk.parallel_scan(n, running_total, values=quarters, out=totals))
    print(totals[0], totals[499], totals[500], totals[-1], totals.sum())

    packed = np.zeros(n, dtype=np.int64)
    count = pk.parallel_scan("pack", pk.RangePolicy(10, n), pack_multiples, values=whole, packed=packed)
    print(count, packed[:6], packed[count - 1 : count + 1])
    print(pk.parallel_scan(0, pack_multiples, values=whole, packed=packed))


if __name__ == "__main__":
    main()
