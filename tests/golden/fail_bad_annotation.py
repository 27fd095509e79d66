import pykokkos as pk


@pk.workunit
def annotated(i: int, out: pk.View1D[float]):
    a: 42 = i
    b: pk.View1D[str] = out
    c: dict = i
    out[i] = 1.0


if __name__ == "__main__":
    pk.parallel_for(3, annotated, out=pk.View([3], float))
