# pk2cpp: --library -O0
import dace

N = dace.symbol("N")


@dace.program
def fractions(counts: dace.int32[N], out: dace.float64[N]):
    @dace.map
    def divide(i: _[0:N]):
        count << counts[i]
        result >> out[i]
        result = count / 2 + i / N + 1 / 3
        result += dace.float64(count) / 2 + count / 2.0 + i // N
