import pykokkos as pk


@pk.workunit
def report(i, x):
    pk.printf("%d and %d\n", i)
    pk.printf("%d\n", i, i)
    pk.printf("%y\n", i)
    pk.printf("%x\n", x)
    print(f"{x:d}")


if __name__ == "__main__":
    pk.parallel_for(1, report, x=0.5)
