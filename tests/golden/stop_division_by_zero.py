# pk2cpp: --checked
import pykokkos as pk


def wrapped(value, period):
    return value % period


@pk.workunit
def phases(i, acc: pk.Acc[int]):
    acc += wrapped(17, i - 2)


if __name__ == "__main__":
    print(pk.parallel_reduce(5, phases))
