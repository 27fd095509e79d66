import pykokkos as pk

from . import HALO
from .weights import CENTRE, SIDE


def second_difference(u, i):
    return SIDE * (u[i - HALO] + u[i + HALO]) + CENTRE * u[i]


@pk.workunit
def scale(i, values):
    values[i] *= SIDE


if __name__ == "__main__":
    print("importing this module does not run its main block")
