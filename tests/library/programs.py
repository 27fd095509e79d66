"""What second_unit.cpp runs."""

# ruff: noqa: B018, F821, F841
import dace

N = dace.symbol("N")


@dace.program
def twice(x: dace.float64[N], y: dace.float64[N]):
    @dace.map
    def each(i: _[0:N]):
        a << x[i]
        b >> y[i]
        b = 2 * a
