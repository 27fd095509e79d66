# pk2cpp: --library --explain
import dace

N = dace.symbol("N")
M = dace.symbol("M")
real = dace.float64


@dace.program
def sweeps(a: real[N, M], u: real[N], x: real[M], w: real[N], bins: dace.int32[N]):
    for i, j in dace.map[0:N, 0:M]:
        a[i, j] = a[i, j] + u[i]
    for j, i in dace.map[0:M, 0:N]:
        x[j] += a[i, j] * u[i]
    for i, j in dace.map[0:N, 0:M]:
        w[i] += a[i, j] * x[j]
    for i in dace.map[1:N]:
        x[bins[i]] += w[i - 1]


@dace.program
def lower_product(a: real[N, M], c: real[N, N]):
    for i, k in dace.map[0:N, 0:M]:
        for j in dace.map[0 : i + 1]:
            c[i, j] += a[i, k] * a[j, k] * 2.0
