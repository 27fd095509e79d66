# Python's operators on every combination of signs, and the values of and, or and chains.
import numpy as np
import pykokkos as pk


@pk.workunit
def on_integers(i, j, left, right, out):
    a, b = left[i], right[j]
    quotient, remainder = divmod(a, b)
    row = out[i, j, :]
    row[0] = a // b
    row[1] = a % b
    row[2] = 100 * quotient + remainder
    row[3] = a ** abs(b) - (-2) ** j
    row[4] = (a << j) + (a >> j) + (a ^ b & 6 | ~a & 1)
    row[5] = (a and b) * 10 + (a or b)
    row[6] = (-4 < a <= b != 3) + 2 * ((a > 0 or b > 0) and not a)
    row[7] = min(a, b, 1) * max(a, b) if a != 7 else round(a / b)


@pk.workunit
def on_floats(i, x, out):
    v = x[i]
    out[i, 0] = v // 0.75
    out[i, 1] = v % -2
    out[i, 2] = round(v) + int(v) / 8
    out[i, 3] = round(v / 3, 2)
    v **= 2
    v /= 4
    out[i, 4] = v or -1.0


@pk.workunit
def by_zero(i, divisors, out):
    out[i] = 17 // divisors[i] * 100 + 17 % divisors[i]


def main():
    left = np.array([-7, -3, 0, 2, 7])
    right = np.array([-2, 3, 5])
    table = np.zeros((5, 3, 8), dtype=np.int64)
    pk.parallel_for(pk.MDRangePolicy([0, 0], [5, 3]), on_integers, left=left, right=right, out=table)
    print(table)

    x = np.array([-2.5, -0.5, 0.0, 1.5, 2.5, 7.25])
    results = np.zeros((6, 5))
    pk.parallel_for(6, on_floats, x=x, out=results)
    for row in results:
        print(row[0], row[1], row[2], row[3], row[4])

    quotients = np.zeros(5, dtype=np.int64)
    pk.parallel_for(5, by_zero, divisors=left, out=quotients)
    print(quotients)


if __name__ == "__main__":
    main()
