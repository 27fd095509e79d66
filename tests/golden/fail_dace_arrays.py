# pk2cpp: --library
import dace
import numpy as np

N = dace.symbol("N")


@dace.program
def numpy_style(A: dace.float64[N, N], x: dace.float64[N], y: dace.float64[N]):
    y[:] = A[0, 0, 0] * x
    y[:] = np.fft.fft(x)

    @dace.tasklet
    def embedded():
        out >> y[0]
        "out = 1;"
