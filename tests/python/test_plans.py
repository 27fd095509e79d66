"""Planned launches, at the sizes and overlaps that choose between their schedules."""

import numpy as np
import pytest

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
