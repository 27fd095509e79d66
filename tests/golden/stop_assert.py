# pk2cpp: --checked
import numpy as np
import pykokkos as pk


@pk.workunit
def invert(i, masses):
    assert masses[i] > 0, "a mass must be positive"
    masses[i] = 1 / masses[i]


if __name__ == "__main__":
    pk.parallel_for(3, invert, masses=np.array([2.0, -1.0, 4.0]))
