# Helpers, constants and kernels from the user's other modules, under any name.
import numpy
import stencils.weights as weights
from pykokkos import parallel_for as launch
from pykokkos import workunit
from stencils import HALO
from stencils.sweeps import scale as rescale
from stencils.sweeps import second_difference

CENTRE = 100  # Not the one in stencils.weights.


def scale(value):
    return value + CENTRE


@workunit
def sweep(i, u, out):
    pk = second_difference(u, i + HALO)
    out[i] = scale(pk) + weights.CENTRE


def main():
    u = numpy.array([1, 4, 9, 7, -3, 0, 12])
    out = numpy.zeros(len(u) - 2 * HALO, dtype=numpy.int64)
    launch(len(out), sweep, u=u, out=out)
    launch(len(out), rescale, values=out)
    print(out)


if __name__ == "__main__":
    main()
