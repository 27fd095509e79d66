# pk2cpp: -g
# Line directives tie each statement to its line in this file.
import pykokkos as pk


def cube(x):
    square = x * x
    return square * x


@pk.workunit
def sum_cubes(i, acc: pk.Acc[int]):
    value = cube(i)
    if value % 2 == 1:
        value = -value
    acc += value


if __name__ == "__main__":
    print(pk.parallel_reduce(10, sum_cubes))
