# pk2cpp: --checked
# Values at the very edge of each check do not stop the program.
import numpy as np
import pykokkos as pk


@pk.workunit
def edges(i, values, largest, out):
    assert 0 <= i < len(values)
    if i >= 0:
        last = values[len(values) - 1 - i]
    out[i, 0] = largest - i + i
    out[i, 1] = (-largest - 1) // (i + 1)
    out[i, 2] = last != 0 and 12 // last > 2
    out[i, -1] = values[i + 1] if i + 1 < len(values) else values[-3]


def main():
    out = np.zeros((3, 4), dtype=np.int64)
    pk.parallel_for(3, edges, values=np.array([5, 0, 3]), largest=9223372036854775807, out=out)
    for row in out:
        print(row[0], row[1], row[2], row[3])


if __name__ == "__main__":
    main()
