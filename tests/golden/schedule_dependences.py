# pk2cpp: --library --explain
import dace

N = dace.symbol("N")
real = dace.float64


@dace.program
def not_parallel(a: real[N, N], x: real[N], y: real[N]):
    for i in dace.map[1:N]:
        x[i] = x[i - 1] + 1.0
    # The step keeps these iterations apart.
    for i in dace.map[1:N:2]:
        y[i] = y[i - 1]
    # Only the row in the middle ties these together.
    for k in range(N):
        for i, j in dace.map[0:N, 0:N]:
            a[i, j] = a[i, j] + a[k, j]


@dace.program
def hidden_parallel(a: real[N, N], x: real[N]):
    carry = dace.define_local([1], real)
    for j in range(N):
        carry[0] = 0.0
        for i in range(N):
            carry[0] = 0.5 * carry[0] + a[i, j]
            a[i, j] = carry[0]
    for i in range(1, N):
        for j in range(1, N - 1):
            a[i, j] = a[i - 1, j + 1] + a[i, j - 1]
    for i in range(N):
        for j in dace.map[0:i]:
            x[i] += a[i, j] * x[j]
