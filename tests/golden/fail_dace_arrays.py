# pk2cpp: --library
import dace
import numpy as np

N = dace.symbol("N")


@dace.program
def numpy_style(A: dace.float64[N, N], x: dace.float64[N], y: dace.float64[N]):
    y[:] = A @ x
    y[1:] = x[:-1]
    y += 1
    x[0] = np.sum(A[0])
    z = np.zeros(N)

    @dace.tasklet
    def embedded():
        out >> y[0]
        "out = 1;"

    return x
