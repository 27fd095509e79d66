# Where Python's unbounded integers meet fixed widths.
import numpy as np
import pykokkos as pk


@pk.workunit
def add_bytes(i, total: pk.Acc[int], octets):
    total += octets[i]


@pk.workunit
def wrap_bytes(i, total: pk.Acc[pk.uint8], octets):
    total += octets[i]


@pk.workunit
def mix(i, hashes, buckets, out):
    state = i + 1
    for _ in range(3):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**63
    out[i, 0] = state % 1000 - 500
    out[i, 1] = ((i * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF) >> 60) - 20
    out[i, 2] = int(hashes[i]) % buckets
    out[i, 3] = int(hashes[0]) - 10


@pk.workunit
def clip(i, extremes):
    pk.atomic_fetch_min(extremes, [0], 2**32 + i)
    pk.atomic_fetch_max(extremes, [1], i - 2**32)


def main():
    octets = np.array([200, 100, 250, 7, 180], dtype=np.uint8)
    print(pk.parallel_reduce(5, add_bytes, octets=octets))
    print(pk.parallel_reduce(5, wrap_bytes, octets=octets))

    hashes = np.array([5, 2**63 + 11, 2**64 - 1], dtype=np.uint64)
    out = np.zeros((3, 4), dtype=np.int64)
    pk.parallel_for(3, mix, hashes=hashes, buckets=97, out=out)
    print(out, int(hashes[2]))

    extremes = np.array([5, -5], dtype=np.int32)
    pk.parallel_for(4, clip, extremes=extremes)
    print(extremes)


if __name__ == "__main__":
    main()
