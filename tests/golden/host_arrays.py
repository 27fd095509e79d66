# Creating, slicing and printing arrays, with host and kernel writes in turn.
import numpy as np
import pykokkos as pk


@pk.workunit
def double(i, values):
    values[i] *= 2


def main():
    print(np.zeros(3), np.ones((2, 2), dtype=np.int32), np.full(2, 2.5), np.arange(2, 11, 3))
    print(np.linspace(0, 1, 5), np.array([[1.5, -20], [300, 0.125]]), np.arange(2000))

    a = np.arange(10)
    snapshot = a.copy()
    tail = a[6:]
    for turn in range(3):
        a[turn] = a[-1 - turn] + 1
        pk.parallel_for(len(tail), double, values=tail)
    print(a, snapshot, a[::-3])

    a[1:] = a[:-1]
    a[:2] = -1
    print(a, a.sum(), a.min(), a.max())

    grid = np.empty((3, 4))
    grid.fill(0.5)
    grid[1] = [1, 2, 3, 4]
    grid[:, -1] = np.ones_like(grid[:, 0])
    grid[2, 1:3] = a[4:6]
    rows, columns = grid.shape
    print(grid, rows, columns, grid.shape, np.full_like(a, 7)[:2])
    for number, row in enumerate(grid):
        print(number, sum(row), max(row))

    counts = pk.View([3], int)
    counts[0] = 2.9
    counts[-1] = -2.9
    print(counts, len(counts))


if __name__ == "__main__":
    main()
