# pk2cpp: --explain
import pykokkos as pk


@pk.workunit
def count(i: int, grid: pk.View2D[pk.double], above: pk.View1D[pk.int32]):
    for j in range(5):
        if grid[i][j] < 1.0:
            pk.atomic_add(above, [i % 2], 1)


# The two views may be one, so each update must be made before the next read.
@pk.workunit
def double(i: int, source: pk.View1D[pk.int32], total: pk.View1D[pk.int32]):
    for j in range(3):
        pk.atomic_add(total, [i], source[i])


if __name__ == "__main__":
    grid = pk.View([3, 5], pk.double)
    above = pk.View([2], pk.int32)
    pk.parallel_for(3, count, grid=grid, above=above)
    print(above[0], above[1])
    pk.parallel_for(2, double, source=above, total=above)
    print(above[0], above[1])
