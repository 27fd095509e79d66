# pk2cpp: --library -O0
import dace

N = dace.symbol("N")
real = dace.float64


@dace.program
def plain(a: real[N, N], total: real[1]):
    total[0] = 0.0
    while total[0] < 100.0:
        for i in dace.map[0:N:2]:
            row = dace.define_local([N], real)
            for j in dace.map[0:N]:
                row[j] = a[i, j] * a[i, j]
                total[0] += row[j] + 1.0
