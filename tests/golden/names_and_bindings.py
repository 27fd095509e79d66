# Which object a name means: in class bodies, under inheritance, and after it is rebound.
import numpy as np
import pykokkos as pk

SIZE = 100


class Base:
    SIZE = 2
    DOUBLE = SIZE * 2

    def __init__(self, value):
        self.__secret = 1
        self.value = value

    def base_secret(self):
        return self.__secret


class Derived(Base):
    def __init__(self, value):
        super().__init__(value)
        self.__secret = 2

    def derived_secret(self):
        return self.__secret


def signed(mode, x):
    return x if mode == "plus" else -x


@pk.workunit
def rebind(i, j, grid, out):
    row = grid[0]

    def first_of(given):
        nonlocal row
        row = grid[1]
        return given[0]

    # A list of integers becomes one of floats.
    weights = [0] * 3
    weights[1] = 0.5
    picked = first_of(row) + 10 * row[0] + weights[1]
    out[i, j] = signed("plus", picked) + signed("minus", max(row) + (i in range(1, 3)))


def main():
    whole, part = Derived(7), Derived(2.5)
    print(Base.DOUBLE, SIZE, whole.base_secret(), whole.derived_secret(), whole.value, part.value)
    grid = np.array([[0.5, 9.0], [4.0, 6.0]])
    out = np.zeros((2, 2))
    pk.parallel_for(pk.MDRangePolicy([0] * 2, [2] * 2), rebind, grid=grid, out=out)
    print(out, min(x * x - 3 * x for x in range(5)))


if __name__ == "__main__":
    main()
