import pykokkos as pk


@pk.workunit
def rich(i, out):
    names = {1: 2}
    squares = [k * k for k in range(i)]
    try:
        out[i] = 1
    except IndexError:
        pass
    with open("log") as log:
        pass
    out[i] = (x for x in out).sum()
    del out


if __name__ == "__main__":
    pk.parallel_for(3, rich, out=pk.View([3], int))
