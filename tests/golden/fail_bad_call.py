import math

import pykokkos as pk


def affine(x, scale, shift=0):
    return x * scale + shift


@pk.workunit
def miscall(i, out):
    out[i] = affine(i)
    out[i] = affine(i, 2, 3, 4)
    out[i] = affine(i, 2, shfit=1)
    out[i] = affine(i, 2, x=1)
    out[i] = math.sqrt(i, 2)
    out[i] = i(3)


if __name__ == "__main__":
    pk.parallel_for(3, miscall, out=pk.View([3], float))
