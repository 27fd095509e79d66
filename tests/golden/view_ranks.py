# Views of rank 0 to 8, with both spellings of an element, and a view that is resized.
import pykokkos as pk


@pk.workunit
def climb(i, scalar, v1, v2, v3, v4, v5, v6, v7, v8):
    v1[i] = scalar[()] + i
    v2[i][2] = v1[i] * 2
    v3[1, i, 0] = v2[i, 2] + v2.shape[1]
    v4[0][1][i][2] = v3[1][i][0] * 3
    v5[i, 0, 1, 0, 1] = v4[0, 1, i, 2] + v4.extent(3)
    v6[1, 0, 0, 1, 0, i] = v5[i][0][1][0][1] * 5
    v7[0, 1, 0, i, 1, 0, 1] = v6[1, 0, 0, 1, 0, i] - v6.size
    v8[1][0][1][0][i][0][1][2] = v7[0, 1, 0, i, 1, 0, 1] * 7


@pk.workunit
def fetch(i, scalar, v8: pk.View8D[pk.int64]):
    scalar[()] = v8[1, 0, 1, 0, 1, 0, 1, 2] - v8[1, 0, 1, 0, 0, 0, 1, 2]


def main():
    scalar = pk.View([], pk.int64)
    scalar.fill(4)
    v1 = pk.View([2], pk.int16)
    v2 = pk.View([2, 3], pk.uint16)
    v8 = pk.View([2, 1, 2, 1, 2, 1, 2, 3], pk.int64)
    pk.parallel_for(
        2,
        climb,
        scalar=scalar,
        v1=v1,
        v2=v2,
        v3=pk.View([2, 2, 1], int),
        v4=pk.View([1, 2, 2, 3], float, layout=pk.LayoutLeft),
        v5=pk.View((2, 1, 2, 1, 2), pk.float),
        v6=pk.View([2, 1, 1, 2, 1, 2], pk.int32),
        v7=pk.View([1, 2, 1, 2, 2, 1, 2]),
        v8=v8,
    )
    pk.parallel_for(1, fetch, scalar=scalar, v8=v8)
    print(scalar[()], v8[1, 0, 1, 0, 1, 0, 1, 2], v8.rank(), v8.shape)

    alias = v2
    v2.resize(0, 3)
    print(alias.extent(0), pk.View([0, 3], int).size)
    print(alias)


if __name__ == "__main__":
    main()
