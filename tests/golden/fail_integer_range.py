import pykokkos as pk


@pk.workunit
def huge(i, out, octets):
    out[i] = i + 99999999999999999999
    out[i] = i + 2**64
    octets[i] = octets[i] + 300


if __name__ == "__main__":
    pk.parallel_for(3, huge, out=pk.View([3], pk.int64), octets=pk.View([3], pk.uint8))
