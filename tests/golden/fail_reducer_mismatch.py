# The workers' results would be combined in another way than the body combines values.
import pykokkos as pk


@pk.workunit
def keeps_maximum(i, acc, x):
    if x[i] > acc:
        acc = x[i]


@pk.workunit
def multiplies(i, acc, x):
    acc *= x[i]


@pk.workunit
def adds(i, acc, x):
    acc += x[i]


if __name__ == "__main__":
    x = pk.View([3], float)
    print(pk.parallel_reduce(3, keeps_maximum, x=x))
    print(pk.parallel_reduce(3, multiplies, x=x))
    print(pk.parallel_reduce(3, adds, x=x, reducer=pk.Min))
