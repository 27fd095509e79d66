"""NumPy's arrays inside kernels: small ones in registers, and rows of any length."""

import numpy as np
import pytest
from agreement import assert_agrees, random

import pk2cpp as pk

WEIGHTS = np.array([4, 1, 1, 1, 1]) / 8
STEPS = [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]]


def test_making_and_arithmetic(any_space):
    def kernel(i, x, out):
        a = np.array([i, 2.5, -1])
        m = np.eye(3) * 2 + np.ones((3, 1)) * a
        whole = (x[i] * 10).astype(int) % 7
        first, *rest = a.copy()
        out[i, 0] = -a + x[i] / (1 + abs(whole)) - (1, 2, 3)
        out[i, 1] = m[1] * m[:, 2] + m.T[0] + first + rest[1]
        out[i, 2] = np.where(x[i] > 0, np.sqrt(np.abs(x[i])), np.clip(a, 0, 2))
        out[i, 3] = np.full(3, 2) ** np.arange(3) + np.zeros_like(a) + (whole == 3)
        out[i, 4] = np.concatenate([a[1:], x[i, :1]]) + (a[:, None] * x[i]).sum(axis=0)
        out[i, 5] = np.diag(m) + np.diag(a).ravel()[::4] + m.reshape(-1)[2:5] + len(a) + m.size

    assert_agrees(kernel, 5, x=random(5, 3), out=np.zeros((5, 6, 3)))


def test_reductions_and_products(any_space):
    def kernel(i, x, m, out):
        a, b = x[i], m[i] @ x[i]
        out[i, 0] = a.sum(), b.min(), np.max(a), b.prod()
        out[i, 1] = a.argmin(), np.argmax(m[i]), (a > 0).any(), np.all(b < 1)
        out[i, 2] = a @ b, np.dot(a, a), np.trace(m[i] @ m[i].T), np.linalg.norm(b)
        out[i, 3] = m[i].mean(axis=1) + np.outer(a, b).max(axis=0) + a @ m[i]
        out[i, 4, :3] = np.cross(a[:3], b[1:])
        out[i, 4, 3] = np.linalg.norm(a, 1) + np.linalg.norm(b, np.inf) + np.count_nonzero(a > 0)

    assert_agrees(kernel, 6, x=random(6, 4), m=random(6, 4, 4), out=np.zeros((6, 5, 4)))


@pytest.mark.parametrize("size", [1, 2, 3, 5])
def test_linear_algebra(size):
    def kernel(i, m, b, inverse, both):
        inverse[i] = np.linalg.inv(m[i]) * np.linalg.det(m[i])
        b[i] = np.linalg.solve(m[i], b[i])
        both[i] = np.linalg.solve(m[i].T, m[i] + 1)

    m = random(8, size, size)
    m[0] = np.eye(size)[::-1]  # It needs a pivot.
    assert_agrees(kernel, 8, 1e-9, m=m, b=random(8, size), inverse=0 * m, both=0 * m)


def test_a_singular_matrix_gives_no_finite_number():
    def kernel(i, out):
        m = np.ones((3, 3))
        out[0], out[1], out[2] = (
            np.linalg.inv(m)[0, 0],
            np.linalg.solve(m, m[0])[2],
            np.linalg.det(m),
        )

    out = np.ones(3)
    pk.parallel_for(1, kernel, out=out)
    assert np.isfinite(out).tolist() == [False, False, True]


def test_nan_wins_as_in_numpy():
    def kernel(i, x, out):
        out[i] = x[i].min(), x[i].argmax(), np.maximum(x[i, 1], 0), np.sign(x[i, 1]), x[i].argmin()

    x = np.array([[1, np.nan, 3], [2, 2, 1], [np.nan, 1, np.nan]])
    assert_agrees(kernel, 3, x=x, out=np.zeros((3, 5)))


def test_arrays_too_large_to_write_out():
    def kernel(i, f, out):
        m = np.outer(f[i], f[i, :5]) + 1
        g = f[i] - 0.5 * m.sum(axis=1)
        g[::2] *= 2
        out[i] = g / np.linalg.norm(g) + g.argmax() + m[i, i % 5]

    assert_agrees(kernel, 4, f=random(4, 19), out=np.zeros((4, 19)))


def test_a_kernel_follows_the_lengths_that_it_needs():
    def kernel(i, x, v, dt):
        step = np.zeros(x.shape[1])
        for axis in range(len(step)):
            step[axis] = axis
        x[i] += dt * v[i] + step

    for count, dimensions in (4, 3), (70, 3), (4, 2):
        assert_agrees(
            kernel, count, x=random(count, dimensions), v=random(count, dimensions, seed=1), dt=0.1
        )


def test_tables_windows_and_gathers(any_space):
    def kernel(i, u, corners, points, out):
        window = 2 * u[i : i + 5]
        out[i, 0] = window @ WEIGHTS
        out[i, 1] = sum(WEIGHTS[k] * np.dot(STEPS[k], points[i]) for k in range(5))
        out[i, 2:] = points[corners[i]].mean(axis=0) + sum(points[k] for k in corners[i])

    corners = np.array([[0, 1, 2], [2, -1, 0], [1, 1, 3]])
    assert_agrees(
        kernel, 3, u=random(100), corners=corners, points=random(70, 2), out=np.zeros((3, 4))
    )


def test_rows_of_any_length(any_space):
    def kernel(i, a, b, out):
        out[i] = a[i].sum(), np.dot(a[i], b[i]), np.sqrt(((a[i] - b[i]) ** 2).sum()), b[i].argmin()
        a[i] += 2 * b[i] * a[i].max()
        b[i, 1:] = b[i, :-1]
        a[i, :-2] = a[i, 2:] + 1
        b[i, :5] = 0

    assert_agrees(kernel, 3, a=random(3, 100), b=random(3, 100, seed=1), out=np.zeros((3, 4)))


def test_rows_that_do_not_fit_stop_the_launch():
    def copy(i, a, b):
        a[i] = b[i]

    def reverse(i, a):
        a[i] = a[i, ::-1]

    assert_agrees(copy, 2, a=np.zeros((2, 100)), b=random(2, 100))
    assert_agrees(copy, 2, a=np.zeros((2, 100)), b=random(2, 1))
    with pytest.raises(ValueError, match="length 90 meets one of length 100"):
        pk.parallel_for(2, copy, a=np.zeros((2, 100)), b=np.zeros((2, 90)))
    assert_agrees(reverse, 2, a=random(2, 7))
    with pytest.raises(pk.KernelError, match="overlaps what it reads"):
        pk.parallel_for(2, reverse, a=np.zeros((2, 100)))


def test_shared_rows_get_the_sequential_sum():
    def kernel(i, pairs, force, total):
        push = np.array([1.0, 2.0])
        force[pairs[i, 0]] += push
        np.subtract.at(total, pairs[i], push)

    pairs = np.random.default_rng(0).integers(0, 3, (100_000, 2))
    assert_agrees(kernel, len(pairs), pairs=pairs, force=np.zeros((3, 2)), total=np.zeros(3))


def test_second_names(any_space):
    def scale(v, by):
        v *= by
        return v

    def settle(x):
        for _ in range(3):
            x = 0.5 * (x + 2 / x)
        return x

    def kernel(i, x, out):
        m = np.ones((2, 3))
        row, column = m[i % 2], m[:, 1]
        row += x[i]
        column[0] = 7
        same = m
        scale(same, 2)
        a = b = np.zeros(3)
        b[1] = 1
        old, new = x[i].copy(), x[i] + 1
        for _ in range(3):
            old, new = new, old + new
        walker = x[i]
        while walker[0] < 3:
            walker = walker + 1
        out[i] = m[0] + m[1] + row + a + old * new + walker + settle(new * new)

    assert_agrees(kernel, 4, x=random(4, 3), out=np.zeros((4, 3)))


def test_an_array_as_the_accumulator(any_space):
    def moments(i, total, x):
        total += np.outer(x[i], x[i])

    def highest(i, most, x):
        most = np.maximum(most, x[i])

    def tally(i, counts, x):
        counts[int(x[i, 0] > 0)] += 1

    x = random(1000, 3)
    found = pk.parallel_reduce(1000, moments, initial_value=np.eye(3), x=x)
    np.testing.assert_allclose(found, np.eye(3) + x.T @ x)
    found = pk.parallel_reduce(
        1000, highest, initial_value=np.full(3, -np.inf), reducer=pk.Max, x=x
    )
    assert found.tolist() == x.max(axis=0).tolist()
    found = pk.parallel_reduce(1000, tally, initial_value=np.zeros(2, int), x=x)
    assert found.tolist() == np.bincount(x[:, 0] > 0).tolist()


def test_in_teams(any_space):
    def kernel(team, x, out):
        i = team.league_rank()

        def add(j, total):
            total += x[i, j] * 2

        centre = pk.parallel_reduce(pk.TeamThreadRange(team, 70), add, initial_value=np.ones(2))

        def store():
            out[i] = centre

        pk.single(pk.PerTeam(team), store)

    x, out = random(3, 70, 2), np.zeros((3, 2))
    pk.parallel_for(pk.TeamPolicy(3, 2), kernel, x=x, out=out)
    np.testing.assert_allclose(out, 1 + 2 * x.sum(axis=1))


def test_float16_rounds_at_each_step(any_space):
    def kernel(i, a, out, wide):
        out[i] = a[i] * a[i] / 3 + 0.1
        wide[i] = a[i] * np.float32(3.3)

    a = np.arange(0, 2**15, 7, np.uint16).view(np.float16)
    a = np.concatenate([a, -a])
    with np.errstate(all="ignore"):
        assert_agrees(kernel, len(a), 0, a=a, out=np.zeros_like(a), wide=np.zeros(len(a)))


def lengths_differ(i, x):
    x[i] += np.zeros(4)


def size_from_data(i, x):
    x[i, 0] = np.zeros(int(x[i, 0]))[0]


def too_large(i, x):
    x[i, 0] = np.zeros((40, 40))[i, i]


def loses_fractions(i, x):
    whole = np.zeros(3, int)
    whole += x[i]


def copy_would_show(i, x):
    a, b = np.zeros(3), np.ones(3)
    chosen = a if i else b
    chosen[0] = 5
    x[i] = a + b


def row_changes(i, x):
    best = x[i] if i else x[i] * 2
    x[i, 0] = 1
    x[i, 1] = best[0]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lengths_differ, r"shapes \(4,\) and \(3,\) do not broadcast"),
        (size_from_data, "must be a constant"),
        (too_large, r"1024 elements, but this has the shape \(40, 40\)"),
        (loses_fractions, "gives float64, which an array of int64 cannot take"),
        (copy_would_show, "Python would share this array"),
        (row_changes, "Python would share this array"),
    ],
)
def test_refusals(kernel, message):
    with pytest.raises(
        pk.TranslationError, match=rf"test_small_arrays.py:\d+:\d+: error: .*{message}"
    ):
        pk.parallel_for(2, kernel, x=np.zeros((2, 3)))


def test_a_store_into_a_copy_leaves_its_source():
    @pk.workunit
    def kernel(i, m, chosen):
        m[i][chosen][0] = 77
        m[i][chosen].fill(77)
        m[i].copy()[:] = 77
        m[i].flatten()[1:3] = 77
        np.array([m[i, 0], m[i, 1]])[:] = 77
        same = m[i, 2].real
        same[0] = 9

    assert_agrees(kernel, 2, m=random(2, 3, 3), chosen=np.array([2, 0]))


def test_a_matrix_whose_cofactors_cancel():
    @pk.workunit
    def kernel(i, determinants, inverses, m):
        determinants[i] = np.linalg.det(m[i])
        inverses[i] = np.linalg.inv(m[i])

    m = np.array([offset + 1.1 * np.eye(3) for offset in (1, 1e4, 1e8)])
    assert_agrees(kernel, 3, rtol=1e-6, determinants=np.zeros(3), inverses=0 * m, m=m)


def test_the_mean_of_halves_does_not_overflow():
    @pk.workunit
    def kernel(i, out, x):
        out[i] = np.mean(x[i])

    assert_agrees(kernel, 1, out=np.zeros(1), x=np.full((1, 2), 60000, np.float16))


@pk.workunit
def holds_integers_or_floats(i, m):
    a = np.array([1, 2, 3])
    if i > 5:
        a = a * 0.5
    a[0] = 1.75
    m[i, 0] = a


@pk.workunit
def stores_into_what_may_be_a_copy(i, m):
    flat = m[i, :, :2].reshape(6)
    flat[0] = 50


@pk.workunit
def changes_what_may_have_been_copied(i, m):
    flat = m[i].T.ravel()
    m[i, 0, 0] = 9
    m[i, 1, 1] = flat[0]


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        (holds_integers_or_floats, "type-conflict"),
        (stores_into_what_may_be_a_copy, "aliasing"),
        (changes_what_may_have_been_copied, "aliasing"),
    ],
)
def test_what_only_the_run_would_tell_is_refused(kernel, name):
    with pytest.raises(pk.TranslationError, match=name):
        pk.parallel_for(2, kernel, m=random(2, 3, 3))


@pk.workunit
def adds_atomically(i, x):
    pk.atomic_add(x, [0], 1)


@pk.workunit
def searches(i, x):
    x[i] = pk.lower_bound(x, 2, 1)


@pytest.mark.parametrize("kernel", [adds_atomically, searches])
def test_what_would_take_a_half_for_its_bits_is_refused(kernel):
    with pytest.raises(pk.TranslationError, match="float16"):
        pk.parallel_for(1, kernel, x=np.zeros(2, np.float16))


def test_complex_matrices(any_space):
    def kernel(i, out, a, b):
        out[i] = np.linalg.solve(a[i], b[i]) + np.linalg.det(a[i]) * np.linalg.inv(a[i])[0]

    a = random(4, 3, 3) + 1j * random(4, 3, 3, seed=1)
    assert_agrees(kernel, 4, out=np.zeros((4, 3), complex), a=a, b=random(4, 3))


def test_an_annotation_makes_the_accumulator_an_array(any_space):
    def kernel(i, j, most: pk.Acc[pk.View1D[float, 3]], x):
        most = np.maximum(most, x[i, j])

    x = random(300, 70, 3)
    found = pk.parallel_reduce((300, 70), kernel, x=x, reducer=pk.Max)
    np.testing.assert_array_equal(found, x.max(axis=(0, 1)), strict=True)
