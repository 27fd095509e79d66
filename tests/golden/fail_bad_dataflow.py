# pk2cpp: --library
import dace

N = dace.symbol("N")


@dace.program
def tasklets(A: dace.float64[N], B: dace.float64[N]):
    @dace.map
    def never_assigned(i: _[0:N]):
        out >> B[i]
        oot = 1.0

    @dace.map
    def bypasses(i: _[0:N]):
        out >> B[i]
        out = A[i]
        B[0] = 2.0

    with dace.tasklet:
        a << A[0]
        a >> B[0]
        n << N
        b << B(1, lambda x, y: x + y)[0]

    with dace.tasklet:
        window << A[0:4]
        window[0] = 1.0

    with dace.tasklet:
        window >> B(1, lambda x, y: x + y)[0:4]
        window[0] += 1.0

    with dace.tasklet:
        out >> B
        out = 1.0

    with dace.tasklet:
        N = 3

    with dace.tasklet:
        if N > 0:
            a << A[0]


@dace.program
def pair(v: dace.float64[2]):
    pair(v)


@dace.program
def scopes(A: dace.float64[N], whole: dace.int32[2]):
    total = 0.0
    for i in dace.map[0:N]:
        total = A[i]
    for i in dace.map[0:N]:
        break
    for i, j in dace.map[0:N]:
        pass
    if N > 1:
        late = dace.define_local_scalar(dace.float64)
    A[0] = late
    pair(A[0:3])
    pair(whole)

    @dace.map
    def no_range(i):
        pass

    @dace.program
    def inner():
        pass


@dace.program
def untyped(A):
    A[0] = 1
