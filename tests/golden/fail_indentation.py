import pykokkos as pk


@pk.workunit
def uneven(i, out):
    if i > 0:
        out[i] = 1
      out[i] += 1
