import pykokkos as pk


@pk.workunit
def misindex(i, line, grid):
    line[i, 0] = 1.0
    grid[i][0][0] = 2.0
    line[i] = grid.extent(2)


@pk.workunit
def wants_grid(i: int, grid: pk.View2D[float]):
    grid[i][0] = 1.0


if __name__ == "__main__":
    line = pk.View([3], float)
    pk.parallel_for(3, misindex, line=line, grid=pk.View([3, 3], float))
    pk.parallel_for(3, wants_grid, grid=line)
