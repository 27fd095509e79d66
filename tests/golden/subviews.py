# Slices share memory with their array, in kernels and on the host, in either layout.
import pykokkos as pk


def weighted(line):
    total = 0
    for k in range(len(line)):
        total += (k + 1) * line[k]
    return total


@pk.workunit
def cut(i, grid, out):
    row = grid[i, :]
    block = grid[1:3, i:]
    out[i, 0] = weighted(row)
    out[i, 1] = weighted(grid[:, i])
    out[i, 2] = 100 * block.extent(1) + block[1][0]
    out[i, 3] = weighted(row[:-1]) - row[-1]
    out[i, 4] = len(row[2 * i : 99])  # Bounds are clipped, as in Python.


@pk.workunit
def bump(i, line, amount):
    line[i] += amount * (i + 1)


def exercise(grid):
    for j in range(4):
        for k in range(5):
            grid[j][k] = j * j - 3 * k
    pk.parallel_for(4, bump, line=grid[:, 2], amount=100)
    pk.parallel_for(2, bump, line=grid[3, 1:5:2], amount=1000)
    out = pk.View([4, 5], pk.int64)
    pk.parallel_for(4, cut, grid=grid, out=out)
    print(grid)
    print(out)


def main():
    exercise(pk.View([4, 5], pk.int32, layout=pk.LayoutRight))
    exercise(pk.View([4, 5], pk.int32, layout=pk.Layout.LayoutLeft))


if __name__ == "__main__":
    main()
