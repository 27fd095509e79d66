# Sized integers, single precision, and annotations that convert what is stored.
import numpy as np
import pykokkos as pk


@pk.workunit
def widths(i, tiny, octets, words, longs, out):
    out[i, 0] = tiny[i] * tiny[i] * 1000000000  # Signed arithmetic has 64 bits.
    out[i, 1] = octets[i] + octets[i]  # Unsigned arithmetic wraps at its own width.
    out[i, 2] = words[i] * words[i] - words[0]
    out[i, 3] = longs[i] * longs[i] >> 40
    out[i, 4] = octets[i] - tiny[i]
    tiny[i] //= 3


@pk.workunit
def precisions(i, single: pk.View1D[pk.float], out: pk.View2D[pk.real]):
    out[i, 0] = single[i] * 0.1  # A literal does not widen.
    out[i, 1] = pk.double(single[i]) * 0.1
    out[i, 2] = float(i) / 3
    narrow: pk.float32 = out[i, 2]
    out[i, 3] = narrow


@pk.workunit
def conversions(i: float, scale: pk.double, flags, out: pk.View1D[int]):
    k: int = i * -1.5
    k += 0.5
    odd: bool = k % 2
    exact: pk.cpp_auto = scale / 4
    flags[int(i)] = odd
    out[int(i)] = 100 * k + exact * i


def main():
    tiny = np.array([-128, 5, 127], dtype=np.int8)
    octets = np.array([200, 3, 255], dtype=np.uint8)
    words = np.array([4000000000, 7, 65537], dtype=np.uint32)
    longs = np.array([2**63 - 25, 1, 2**33 + 12345], dtype=np.uint64)
    out = np.zeros((3, 5), dtype=np.int64)
    pk.parallel_for(3, widths, tiny=tiny, octets=octets, words=words, longs=longs, out=out)
    print(out)
    print(tiny)

    reals = np.zeros((3, 4))
    single = np.array([0.3, -1.7, 12345.678], dtype=np.float32)
    pk.parallel_for(3, precisions, single=single, out=reals)
    for row in reals:
        print(row[0], row[1], row[2], row[3])

    flags = np.zeros(5, dtype=np.bool_)
    converted = pk.View([5], int)
    pk.parallel_for(5, conversions, scale=6, flags=flags, out=converted)
    print(flags, converted)


if __name__ == "__main__":
    main()
