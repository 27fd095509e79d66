# Each statement's error is reported, not only the first.
import pykokkos as pk


@pk.workunit
def broken(i, out, out):
    if i > 0
        out[i] = 1 +
    print "done"
    out[i] = clamp(low=0, i)
    break
