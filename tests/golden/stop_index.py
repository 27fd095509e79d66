# pk2cpp: --checked
import pykokkos as pk


@pk.workunit
def shift(i, grid):
    grid[i, 0] = grid[i, i + 1]


if __name__ == "__main__":
    pk.parallel_for(3, shift, grid=pk.View([3, 3], int))
