# No one type holds both values; the error names both assignments.
import pykokkos as pk


def either(i):
    if i > 0:
        return i, i
    return i


@pk.workunit
def confused(i, out):
    item = 1.5
    if i > 1:
        item = out
    either(i)


if __name__ == "__main__":
    pk.parallel_for(3, confused, out=pk.View([3], float))
