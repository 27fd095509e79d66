# Every iteration stores into one element. They store the same value, so the result is certain.
import pykokkos as pk


@pk.workunit
def touch(i, flags, own):
    flags[0] = 1
    own[i] = i  # No warning: the element depends on the index.
    pk.atomic_add(flags, [1], i)  # Nor here.
    if i == 2:
        flags[2] += 1  # Nor where one iteration is singled out.
    if own[i] > 1:
        flags[3] = 1  # Nor for a flag.
    if i % 4 == 1:
        flags[4] += 1  # This test could pass for several.


if __name__ == "__main__":
    flags = pk.View([5], int)
    own = pk.View([4], int)
    pk.parallel_for(4, touch, flags=flags, own=own)
    print(flags, own)
