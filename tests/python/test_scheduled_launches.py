"""Launches, at the sizes and overlaps that choose between their schedules."""

import math

import numpy as np
import pytest
from agreement import assert_agrees

import pk2cpp as pk

PAST_THE_CACHES = 2**22 + 4099  # Of doubles.


@pytest.fixture(params=["cpu", "gpu"])
def xp(request):
    return np if request.param == "cpu" else request.getfixturevalue("cupy")


def randoms(xp, *shape):
    return xp.asarray(np.random.default_rng(shape).random(shape))


def assert_same(found, expected):
    assert found.shape == expected.shape
    assert bool((found == expected).all())


def split(i, halves, signs, x):
    halves[i] = x[i] / 2
    signs[i] = x[i] > 0.5


@pytest.mark.parametrize("offset", [0, 1, 5])
def test_large_outputs_of_any_alignment(xp, offset):
    n = PAST_THE_CACHES
    x, halves, signs = randoms(xp, n), xp.full(n + 8, -1.0), xp.full(n + 8, -1, np.int8)
    pk.parallel_for(pk.RangePolicy(3, n), split, halves=halves[offset:], signs=signs, x=x)
    assert_same(halves[offset + 3 : offset + n], x[3:] / 2)
    assert_same(signs[3:n], x[3:] > 0.5)
    assert int((halves == -1).sum()) == int((signs == -1).sum()) == 11


def flip(i, j, flipped, a):
    flipped[i, j] = a[j, i]


@pytest.mark.parametrize("shape", [(5, 3), (130, 70), (4201, 1003)])
def test_transposes(xp, shape):
    a, flipped = randoms(xp, *shape[::-1]), xp.zeros(shape)
    pk.parallel_for(pk.MDRangePolicy([1, 1], [n - 1 for n in shape]), flip, flipped=flipped, a=a)
    expected = xp.zeros(shape)
    expected[1:-1, 1:-1] = a.T[1:-1, 1:-1]
    assert_same(flipped, expected)


def test_an_output_that_is_also_an_input(xp):
    def twice(i, total: pk.Acc[int], out, same):
        out[i] = 1
        out[i] += same[i]
        total += same[i]

    n = 100_003
    values, other = xp.full(n, 7), xp.full(n, 7)
    assert pk.parallel_reduce(n, twice, out=values, same=values) == 2 * n
    assert pk.parallel_reduce(n, twice, out=values, same=other) == 7 * n
    assert_same(values, other + 1)


def add_row(i, sums, a, steps):
    for j in range(steps):
        sums[i] += a[i, j]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 5), (45, 1031), (4500, 67)])
def test_each_sum_keeps_its_order(xp, shape, order):
    a = np.asarray((randoms(np, *shape) - 0.5) * 1e16 ** randoms(np, *shape[::-1]).T, order=order)
    sums = xp.zeros(len(a))
    pk.parallel_for(len(a), add_row, sums=sums, a=xp.asarray(a), steps=shape[1])
    assert_same(sums, xp.asarray(np.cumsum(a, axis=1)[:, -1]))


def test_an_element_that_no_step_touches_need_not_exist(xp):
    guarded = xp.full(64, -0.0)
    pk.parallel_for(2**24, add_row, sums=guarded[:2], a=xp.ones((2, 2)), steps=0)
    assert bool(xp.signbit(guarded).all())


def test_a_recurrence_in_many_iterations(xp):
    def collatz(i, ends, steps):
        n = i
        for _ in range(steps):
            n = n // 2 if n % 2 == 0 else 3 * n + 1
        ends[i] = n

    ends, n = xp.zeros(2**21 + 77, np.int64), xp.arange(2**21 + 77)
    pk.parallel_for(len(ends), collatz, ends=ends, steps=5)
    for _ in range(5):
        n = xp.where(n % 2 == 0, n // 2, 3 * n + 1)
    assert_same(ends, n)


def test_the_first_of_equal_extremes(xp):
    def least(i, best, x):
        if x[i] < best.val:
            best.val = x[i]
            best.loc = i

    x = xp.ones(200_001)
    x[[70_019, 70_020, 70_033, 150_000]] = 0
    assert tuple(pk.parallel_reduce(len(x), least, x=x, reducer=pk.MinLoc)) == (0, 70_019)


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
@pytest.mark.parametrize("n", [0, 1, 2049, 1_300_003])
def test_scans_in_place(xp, n, dtype):
    def before(i, total: pk.Acc[dtype], final, x):
        value = x[i]
        if final:
            x[i] = total
        total += value

    x = (randoms(xp, n + 2) * 7 - 4).astype(int).astype(dtype)
    sums, first = xp.cumsum(x[2:]), x[:2].copy()
    expected = xp.concatenate([first, sums - x[2:]])
    assert pk.parallel_scan(pk.RangePolicy(2, n + 2), before, x=x) == (sums[-1] if n else 0)
    assert_same(x, expected)


@pytest.mark.parametrize(("bins", "n"), [(1, 0), (7, 5), (7, 300_007), (2**21, 300_007)])
def test_tallies(xp, bins, n):
    def count(i, counts, keys):
        pk.atomic_add(counts, [keys[i]], 1)
        if i % 3 == 0:
            pk.atomic_add(counts, [0], 2)

    def highest(i, tops, keys):
        pk.atomic_fetch_max(tops, [keys[i]], -i)

    keys = np.random.default_rng(0).integers(0, bins, n)
    counts, tops = np.full(2 * bins, 5), np.full(bins, -(2**20), np.int32)
    found = [xp.array(counts), xp.array(tops)]
    pk.parallel_for(n, count, counts=found[0][::2], keys=xp.asarray(keys))
    pk.parallel_for(n, highest, tops=found[1], keys=xp.asarray(keys))
    np.add.at(counts[::2], keys, 1)
    counts[0] += 2 * len(range(0, n, 3))
    np.maximum.at(tops, keys, -np.arange(n))
    assert_same(found[0], xp.asarray(counts))
    assert_same(found[1], xp.asarray(tops))


def test_a_tally_that_is_read_under_another_name():
    def double(i, counts, same):
        pk.atomic_add(counts, [0], same[0])

    counts = np.ones(1, np.int64)
    pk.parallel_for(pk.RangePolicy(pk.Serial, 0, 40), double, counts=counts, same=counts)
    assert counts[0] == 2**40


def test_serial_keeps_the_order_of_iterations_that_depend_on_each_other():
    def pass_down(i, a):
        for j in range(1, a.extent(1) - 1):
            a[i, j] = a[i - 1, j + 1] + 1

    a, expected = np.zeros((40, 50), order="F"), np.zeros((40, 50))
    pk.parallel_for(pk.RangePolicy(pk.Serial, 1, 40), pass_down, a=a)
    for i in range(1, 40):
        expected[i, 1:-1] = expected[i - 1, 2:] + 1
    assert_same(a, expected)


def test_a_large_output_with_two_spellings_of_one_element():
    def mark(i, out, x, n):
        out[i + n // 2] = x[i]
        j = i + n // 2
        if x[i] > 0.5:
            out[j] = -1.0

    x, out = randoms(np, PAST_THE_CACHES), np.zeros(PAST_THE_CACHES + 4)
    pk.parallel_for(len(x), mark, out=out, x=x, n=8)
    assert_same(out[4:], np.where(x > 0.5, -1, x))


def test_loops_that_change_what_they_started_from(xp):
    def run_on(i, sums, marks, n):
        position = i
        for j in range(position, n):
            sums[i] += j
            position += 1
        marks[i] = n - 2
        for j in range(marks[i], n):
            marks[i] += j

    sums, marks = xp.zeros(40, np.int64), xp.zeros(40, np.int64)
    pk.parallel_for(40, run_on, sums=sums, marks=marks, n=40)
    assert sums.tolist() == [sum(range(i, 40)) for i in range(40)]
    assert marks.tolist() == [38 + 38 + 39] * 40


def test_partial_results_that_are_used_on_both_sides_of_a_loop():
    def heaviest(i, top: pk.Acc[float], a, weights, sums):
        if weights[i] > top:
            for j in range(len(a)):
                sums[i] += a[j, i]
            top = weights[i]

    def least(i, best, a, weights):
        if weights[i] < best.val:
            best.val, best.loc = weights[i], i
        total = 0.0
        for j in range(len(a)):
            total += a[j, i]
        if total < best.val:
            best.val, best.loc = total, i

    given, serial = (
        dict(a=np.zeros((9, 8)), weights=7 - np.arange(8.0)),
        pk.RangePolicy(pk.Serial, 0, 8),
    )
    assert pk.parallel_reduce(serial, heaviest, sums=np.zeros(8), reducer=pk.Max, **given) == 7
    assert tuple(pk.parallel_reduce(serial, least, reducer=pk.MinLoc, **given)) == (0, 0)


def test_one_kernel_for_small_sizes_that_change(xp):
    for steps in [3, 3, 4, 0, 7, 5, 3, 40]:
        a, sums = randoms(xp, 20_000, 41), xp.zeros(20_000)
        pk.parallel_for(len(a), add_row, sums=sums, a=a, steps=steps)
        assert bool(xp.allclose(sums, a[:, :steps].sum(axis=1)))


@pytest.mark.parametrize("shape", [(1, 1, 1), (70, 9, 33), (1100, 203, 1050)])
def test_products(xp, shape):
    def multiply(i, j, c, a, b):
        for k in range(a.shape[1]):
            c[i, j] += a[i, k] * b[k, j]

    n, depth, m = shape
    a, b, c = randoms(xp, n, depth), randoms(xp, depth, m), xp.ones((n, m))
    pk.parallel_for(pk.MDRangePolicy([0, 0], [n, m]), multiply, c=c, a=a, b=b)
    assert bool(xp.allclose(c, a @ b + 1, rtol=1e-13, atol=0))


def excess(a, b):
    return a * b - 1


def test_strict_fp_rounds_every_product(xp):
    @pk.workunit(strict_fp=True)
    def subtract(i, out, a, b):
        product = a[i]
        product *= b[i]
        out[i] = abs(product - 1) + abs(excess(a[i], b[i])) + abs(b[i] ** 2 - (1 - 2.0**-29))

    # The exact products are off by 2 ** -60, which only a fused operation can see.
    out = xp.ones(99)
    pk.parallel_for(99, subtract, out=out, a=xp.full(99, 1 + 2.0**-30), b=xp.full(99, 1 - 2.0**-30))
    assert not out.any()


def test_fastmath_stays_close(xp):
    @pk.workunit(fastmath=True)
    def partition(i, out, a):
        total = 0.0
        for j in range(a.shape[1]):
            total += math.exp(-a[i, j]) * a[i, j] ** 3
        out[i] = total

    a, out = randoms(xp, 50, 333), xp.zeros(50)
    pk.parallel_for(50, partition, out=out, a=a)
    assert bool(xp.allclose(out, (xp.exp(-a) * a**3).sum(axis=1), rtol=1e-13, atol=0))


def test_a_kernel_cannot_be_both_fast_and_strict():
    @pk.workunit(fastmath=True, strict_fp=True)
    def torn(i, out):
        out[i] = 1

    with pytest.raises(pk.TranslationError, match="contradict"):
        pk.parallel_for(1, torn, out=np.zeros(1))


@pytest.mark.parametrize("lowest", [-(2**63), 4, 2**63 - 1])
def test_an_index_is_compared_with_a_sentinel(lowest):
    def above(i, out, shift, lowest):
        out[i] = 1 if i + shift >= lowest and i + 2 > lowest else 0

    out = np.full(9, -1)
    pk.parallel_for(9, above, out=out, shift=5, lowest=lowest)
    assert out.tolist() == [i + 2 > lowest for i in range(9)]


@pytest.mark.usefixtures("xp")
def test_arithmetic_between_mathematical_functions():
    def turn(i, out, x):
        angle = x[i] / (1 + x[i]) + 3 / (2 + x[i])
        out[i, 0] = math.sin(angle) / (2 + math.cos(angle)) / (1 + angle)
        angle += out[i, 0] / 7
        out[i, 1] = math.cos(angle) / (3 + angle) if x[i] > 0.5 else math.sin(angle) / 5
        out[i, 2] = math.exp(math.sin(angle) / (1 + angle)) / (4 + x[i]) / 3

    def settle(i, out, x):
        level = x[i]
        for _ in range(3):
            level = math.exp(-level / (1 + level)) / (1 + level / (2 + x[i]))
            out[i] += level

    assert_agrees(turn, 101, out=np.zeros((101, 3)), x=randoms(np, 101))
    assert_agrees(settle, 101, out=randoms(np, 101), x=randoms(np, 101))


@pytest.mark.usefixtures("xp")
def test_loads_follow_the_stores_that_change_them():
    def mix(i, a, b, which):
        a[i, 0] += b[i]
        b[i] += a[i, 1]
        a[i, which[i]] = 5
        a[i, 1] += a[i, 0] + b[i]
        a[i, 2] -= a[i, 1]

    assert_agrees(mix, 90, a=randoms(np, 90, 3), b=randoms(np, 90), which=np.arange(90) % 3)


@pytest.mark.usefixtures("xp")
def test_the_limits_of_a_while_loop():
    def climb(i, out, limits, where):
        n = 0
        while n < limits[i] and n < limits[where[i]] and n < 9 - out[i]:
            n += 1
            out[i] += limits[i] % 2

    limits = np.arange(60) % 7
    where = np.where(limits == 0, 1 << 40, np.arange(60) * 5 % 60)  # Never read if it is so far.
    assert_agrees(climb, 60, out=np.zeros(60, int), limits=limits, where=where)


@pytest.mark.usefixtures("xp")
def test_a_small_matrix_for_each_iteration():
    def square(e, out, a):
        for row in range(3):
            for column in range(4):
                out[e, row, column] = sum(a[e, row, k] * a[e, k, column] for k in range(3))

    assert_agrees(square, 77, out=np.zeros((80, 3, 4)), a=randoms(np, 80, 3, 4))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
def test_rows_at_any_alignment(xp, dtype):
    def turn(i, out, rows):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = rows[i, 3], rows[i, 0], rows[i, 1], rows[i, 2]

    for width, first in [(8, 0), (8, 2), (8, 1), (5, 0)]:
        rows = xp.arange(50 * width, dtype=dtype).reshape(50, width)[:, first : first + 4]
        out = xp.zeros((50, width), dtype)[:, first : first + 4]
        pk.parallel_for(50, turn, out=out, rows=rows)
        assert out.tolist() == xp.roll(rows, 1, axis=1).tolist()


@pytest.mark.parametrize("order", "CF")
def test_teams_that_leave_their_lanes_open(xp, order):
    def add_rows(team, sums, a):
        def add_row(row):
            def add(k, total):
                total += a[team.league_rank(), row, k]

            sums[team.league_rank(), row] = pk.parallel_reduce(pk.ThreadVectorRange(team, 70), add)

        pk.parallel_for(pk.TeamThreadRange(team, 9), add_row)

    a, sums = xp.asarray(randoms(xp, 5, 9, 70), order=order), xp.zeros((5, 9))
    pk.parallel_for(pk.TeamPolicy(5, pk.AUTO, pk.AUTO), add_rows, sums=sums, a=a)
    assert bool(xp.allclose(sums, a.sum(axis=2)))
