# pk2cpp: --library -O0
import dace

N = dace.symbol("N")
STEPS = dace.symbol("STEPS")
real = dace.float32


@dace.program(real[N], real[1])
def norm(v, result):
    """The old spelling has the types in the decorator."""

    @dace.map
    def squares(i: _[0:N]):
        x << v[i]
        out >> result(1, lambda a, b: a + b, 0)
        out = x * x


@dace.program
def relax(grid: real[N + 2, 2 * N], norms: real[N], hits: dace.int32[2], floor: real):
    for _step in range(STEPS):
        # A nested program is written out, with the window's offset in its subscripts.
        for row in dace.map[0:N]:
            norm(grid[row + 1, 1:], norms[row])

        @dace.mapscope
        def rows(row: _[1 : N + 1 : 2]):
            peak = dace.reduce(lambda a, b: max(a, b), grid[row], identity=floor)
            with dace.tasklet:
                near << grid[row - 1 : row + 2, 0]
                top << peak
                low >> hits(-1, lambda a, b: a + b)[0]
                odd >> hits(1, lambda a, b: (a + b) % 2)[1]
                if near[0] + near[2] < top:
                    low = 1
                odd = row
