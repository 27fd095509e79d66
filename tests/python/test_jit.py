"""Whole functions under pk.jit give what NumPy gives."""

import dataclasses
import gc

import numpy as np
import pytest
from agreement import assert_jit_agrees, assert_same, random

import pk2cpp as pk


def slices(a, v):
    a[1:-1, ::2] += a[2:, ::-2] * v[None, ::2]
    return a[..., -1], a[::-1].T, v[100:], a[None, 2, 1:3]


def masks(a, v):
    a[a < 0] *= -2
    v[v > 1] = 0
    return a[a > 1], a[:, v > 0], a[a > 0.5].mean(), np.nonzero(a > 1), np.where(a > 1, a, v)


def index_arrays(a, v):
    k = np.array([3, -1, 0, 3])
    a[k, k] += 1
    np.add.at(v, k, 1.0)
    return a[k], a[:, k], a[k[:, None], k], v.take(k)


def reductions(a, v):
    return (
        a.sum(axis=0),
        a.max(axis=1, keepdims=True),
        a.argmin(axis=1),
        np.argmax(a),
        a.std(axis=0),
        np.prod(v),
        (a > 2).any(axis=1),
    )


def running_totals(a, v):
    return np.cumsum(v), a.cumsum(axis=1), np.cumprod(a, 0), np.diff(a, axis=0)


def counts(a, v):
    k = (np.abs(v) * 3).astype(np.int32)
    return np.bincount(k), np.bincount(k, v), np.histogram(a, 5), np.searchsorted(np.cumsum(k), v)


def products(a, v):
    return a @ v, a.T @ a, v @ v, np.outer(v, v), np.einsum("ij,kj,j->ki", a, a, v)


def linear_algebra(a, v):
    m = a.T @ a + np.eye(len(v))
    return np.linalg.solve(m, v), np.linalg.det(m), np.linalg.cholesky(m), np.linalg.norm(a)


def shapes(a, v):
    flat = a.reshape(-1)
    flat[::5] = 0
    return a.reshape(2, -1), np.concatenate((a, v[None])), np.stack([v, -v], 1), np.roll(a, 2, 1)


def statistics(a, v):
    weighted = np.average(a, 1, np.abs(v)), np.average(a, weights=a * a)
    place = np.unravel_index(a.argmax(), a.shape)
    a[a > 1] = np.nan
    return weighted, place, np.nansum(a), np.nanmean(a, axis=0), max(v), np.array_equal(v, v[1:])


def convolutions(a, v):
    longer = np.append(a[0], a[1, 0])
    return (
        np.convolve(longer, v),
        np.convolve(v[:4], longer, "same"),
        np.convolve(a[:, 0], v, "valid"),
    )


def mixed_types(a, v):
    single, whole = a.astype(np.float32), (v * 10).astype(np.int16)
    return single * 2.5, single + whole, whole // 3, whole / 2, whole.sum(), np.exp(1j * single)


def narrow_scalars(a, v):
    x = (v * 9000).astype(np.int16)
    spread = x[0] // 2 - x.min() // 2
    return x * spread, x[1:] - -x[0] // 2, x.astype(np.float32) / (x[1] + 1), np.ptp(x // 4)


def python_integers_do_not_wrap(a, v):
    x = (np.abs(v) * 1000 + 60000).astype(np.int32)
    capped, chosen = min(x[0], 50000), 50000
    if v[0] > 100:
        chosen = x[1]
    flags = (v > 0).astype(np.int8)
    return capped * capped, chosen * chosen, x * np.abs(x[0] - x[1]), np.where(flags, 1000, 0)


def sums_follow_their_generator(a, v):
    def scaled(k):
        return np.multiply(a[0], k, out=v)

    return sum((scaled(k) for k in (1, 2, 3)), v * 5)


def lists_of_indices(a, v):
    k = np.arange(2)
    rows = [k * step for step in range(3)]
    return a[rows], a[[k, k + 1]], a[k, k + 1]


def single_elements(a, v):
    return v @ v[:, None]


def choices(a, v):
    chosen = a * 2 if v[0] > 0 else a[::-1]
    row, first = (a[1], 1.0) if v[1] > 0 else (v + 1, v[0])
    row += 1
    return chosen, first, (v if v[0] < 0 else v[1:]).sum()


def comprehensions(a, v):
    shifted = np.stack([v[i : len(v) - 2 + i] for i in range(3)])
    around = sum(np.roll(a, (i, -j), axis=(0, 1)) for i, j in ((1, 0), (0, 1), (2, 3)))
    sums = [a.sum(axis=axis) for axis in (0, 1)]
    return shifted, around, np.concatenate(sums), sum([v, v * v], 2), sum(v[i] for i in range(3))


def named_selections(a, v):
    before, high = a[a > 0], v[v > 0] * 2
    a[:] = 1
    for i in range(2):
        part = a[i][v > i]
        v[i] = part.sum()
    alias = (named := a[a > 0])
    alias[0] = 100
    return before.mean(), np.sum(high) + high.sum(), named.sum()


def tuples_are_added_up(a, v):
    return sum(part.sum() for part in (a, v)) * v


def updates_by_a_helper(a, v):
    v[np.arange(4)] += np.repeat(a[0, :2], 2)


def paddings(a, v):
    return (
        np.pad(a, 1),
        np.pad(v, (9, 2), "reflect"),
        np.pad(v, 8, mode="symmetric"),
        np.pad(a, ((1, 0), (2, 3)), "wrap"),
        np.pad(a[None], 1, "edge"),
        np.pad(v, (0, 2), constant_values=5),
        np.pad(a, ((1, 2),), constant_values=(7, 9)),
        np.pad(np.arange(200.0), np.int8(3)),
    )


def rarer_arguments(a, v):
    return (
        np.diff(a, 3),
        np.diff(a, axis=0, prepend=0, append=a[:1]),
        np.histogram(v, 4, density=True),
        np.linalg.norm(a, "fro"),
        np.maximum.accumulate(a),
        np.minimum.accumulate(v),
        np.squeeze(a[:1, None]),
        np.cov(a[:, :1], rowvar=False),
        np.corrcoef(v[None]),
    )


def views_share_memory(a, v):
    row = a[1]
    before = row * 1
    row += v
    v[1:] = v[:-1]
    a[:6] = a[:6].T
    return before, row


def rebinding(a, v):
    old, new = v.copy(), np.empty_like(v)
    for _ in range(3):
        new[:] = old[::-1] + 1
        old, new = new, old
    while a.size > 8:
        a = a[1:] * 2
    return old, new, a


def tuples_hold_arrays(a, v):
    pair = (v * 2, v * 3)
    v[0] = 9
    x = pair[0]
    for _ in range(2):
        x[1:] = pair[0][:-1]
        x = x + 1
    a[0], a[1] = a[1] * 2, a[0] * 2
    return x, pair


def copies_and_views(a, v):
    v[::2].ravel()[0] = -1
    a[2].ravel()[0] = -1
    np.ascontiguousarray(a[:, 1])[0] = -1
    return np.concatenate((a, v), axis=None), np.linspace(v, 2 * v, 3), np.take(a, [2, 0], 1)


def numpys_types(a, v):
    single, small = v.astype(np.float32), (np.abs(v) * 50).astype(np.uint8)
    np.subtract.at(v, [0, 1], small[:2])
    return (
        single * np.sqrt(2.0),
        np.dot(single, 2.0),
        small * (v * 100).astype(np.int16) * 300 // 7,
        np.linspace(-5, 5, 4, dtype=np.int64),
    )


def halved(x):
    if x.ndim == 1:
        return x / 2
    x /= 2
    return x[0]


def helpers(a, v):
    return halved(v) + halved(a)


@pytest.mark.parametrize(
    "function",
    [
        slices,
        masks,
        index_arrays,
        reductions,
        running_totals,
        counts,
        products,
        linear_algebra,
        shapes,
        statistics,
        convolutions,
        mixed_types,
        narrow_scalars,
        python_integers_do_not_wrap,
        sums_follow_their_generator,
        lists_of_indices,
        single_elements,
        choices,
        comprehensions,
        named_selections,
        tuples_are_added_up,
        updates_by_a_helper,
        paddings,
        rarer_arguments,
        views_share_memory,
        rebinding,
        tuples_hold_arrays,
        copies_and_views,
        numpys_types,
        helpers,
    ],
)
def test_agrees_with_numpy(function):
    assert_jit_agrees(function, random(7, 6), random(6))


@pytest.mark.parametrize("count", [0, 1, 1024, 5000])
def test_long_selections_and_running_totals_keep_their_order(count):
    def scans(v):
        return v[v > 1], np.flatnonzero(v > 3), np.cumsum(v), np.cumsum(v[::-2] > 0)

    assert_jit_agrees(scans, random(count))


def test_an_extreme_is_nan_if_any_element_is():
    def extremes(v):
        return v.max(), v.argmin()

    assert_jit_agrees(extremes, np.array([1, np.nan, -np.inf, np.nan]))
    assert_jit_agrees(extremes, np.array([1, np.inf, -np.inf, 0]))


def resampling(a, v):
    holes = np.where(a > 0.5, np.nan, a)
    return (
        np.tile(v, 2),
        np.tile(a, (2, 3)),
        np.kron(a[:2], a[2:5, :2]),
        np.interp(a, np.arange(len(v)) / 4 - 1, v),
        np.polyval(v, a),
        np.trapezoid(a, v),
        np.corrcoef(a),
        np.nanmax(holes, 0),
        np.nanmin(holes),
        a[1:2, 1].item(),
        a.sum().astype(np.int32).item(),
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_hypotenuse_neither_overflows_nor_underflows(dtype):
    info = np.finfo(dtype)
    sizes = np.geomspace(info.smallest_subnormal, info.max / 2, 301).astype(dtype)
    x = np.append(sizes, np.array([0, -3, np.inf, np.nan], dtype))

    def lengths(x):
        return np.hypot(x[:, None], x)

    np.testing.assert_array_max_ulp(np.nan_to_num(pk.jit(lengths)(x)), np.nan_to_num(lengths(x)), 2)


def test_stacks_of_large_products_agree_with_numpy():
    def layer(x, w):
        return np.maximum(x @ w, 0) @ x.transpose(0, 2, 1)

    assert_jit_agrees(layer, random(3, 70, 96), random(96, 96))


def test_resampling_functions_agree_with_numpy():
    assert_jit_agrees(resampling, random(7, 6), random(6))


def test_a_shape_is_assigned_only_where_nothing_else_sees_it():
    def flattened(a):
        b = a + 1
        b.shape = a.size
        return b

    def shared(a):
        b = a + 1
        c = b
        b.shape = a.size
        return c

    assert_jit_agrees(flattened, random(3, 4))
    with pytest.raises(pk.TranslationError, match="use reshape"):
        pk.jit(shared)(random(3, 4))


def test_arguments_may_overlap():
    def shift(to, source):
        to[:] = 2 * source

    found, expected = random(2000), random(2000)
    pk.jit(shift)(found[:1000], found[1000:])
    shift(expected[:1000], expected[1000:])
    pk.jit(shift)(found[1:], found[:-1])
    shift(expected[1:], expected[:-1])
    np.testing.assert_array_equal(found, expected)


def test_a_result_that_is_part_of_an_argument_shares_its_memory():
    @pk.jit
    def parts(a):
        return a, a[1:, 0]

    a = random(3, 3)
    whole, column = parts(a)
    assert whole is a
    column[:] = 7
    assert a[2, 0] == 7


def test_results_outlive_later_calls():
    @pk.jit
    def doubled(v):
        return 2 * v

    results = [doubled(np.full(100, float(i))) for i in range(4)]
    gc.collect()
    assert [result[-1] for result in results] == [0, 2, 4, 6]


def test_parameters_come_from_objects_defaults_and_keywords(any_space):
    @dataclasses.dataclass
    class Model:
        weights: np.ndarray
        bias: float

    @pk.jit
    def predict(model, x, scale=2.0, *, shift=0):
        return scale * (x @ model.weights + model.bias) + shift

    model, x = Model(random(3), 0.5), random(4, 3)
    assert_same(predict(model, x, shift=1), 2 * (x @ model.weights + 0.5) + 1)
    model.bias = 1.5
    assert_same(predict(x=x, model=model, scale=1.0), x @ model.weights + 1.5)


def test_a_tuple_of_arrays_is_unpacked():
    def combined(parts):
        first, second = parts
        first += parts[1]
        return sum(part.sum() for part in parts) * second

    assert_jit_agrees(combined, (random(3), random(3, seed=1)))


def test_launches_are_statements(any_space):
    @pk.workunit
    def square(i, out, x):
        out[i] = x[i] * x[i]

    @pk.workunit
    def total(i, acc: pk.Acc[float], x):
        acc += x[i]

    @pk.jit
    def normalised_squares(x):
        squares = np.empty_like(x)
        pk.parallel_for(len(x), square, out=squares, x=x + 1)
        return squares / pk.parallel_reduce(len(x), total, x=squares)

    x = random(50)
    assert_same(normalised_squares(x), (x + 1) ** 2 / ((x + 1) ** 2).sum())


def test_shapes_that_do_not_fit_raise_before_the_store():
    @pk.jit
    def add(a, b):
        a[0] = 1
        a += b

    a = np.zeros((2, 3))
    with pytest.raises(ValueError, match=r"\(4,\) and \(2, 3\)") as raised:
        add(a, np.ones(4))
    assert str(raised.traceback[-1].statement).strip() == "a += b"
    assert a.tolist() == [[1, 1, 1], [0, 0, 0]]


def test_a_singular_matrix_raises():
    @pk.jit
    def inverse(a):
        return np.linalg.inv(a)

    assert_same(inverse(2 * np.eye(3)), np.eye(3) / 2)
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        inverse(np.ones((3, 3)))


def test_what_is_not_supported_is_refused_at_its_line():
    @pk.jit
    def spectrum(v):
        return np.fft.fft(v)

    with pytest.raises(pk.TranslationError, match=r"test_jit.py:\d+:16: error: .*fft.*np.convolve"):
        spectrum(random(4))


def test_results_stay_on_the_device(cupy):
    found = pk.jit(products)(cupy.asarray(random(7, 6)), cupy.asarray(random(6)))
    assert isinstance(found[0], cupy.ndarray)
    assert_same(found[1].get(), products(random(7, 6), random(6))[1])


def test_a_list_of_index_arrays_stays_a_list():
    def pick(a, rows):
        return a[rows]

    def chosen(a, i, j, flag):
        rows = [i, j] if flag else [j, i]
        return a[rows], pick(a, [i, j])

    assert_jit_agrees(chosen, random(3, 3), np.array([0, 2]), np.array([1, 1]), True)


@pytest.mark.parametrize("kind", [bool, np.int64])
def test_a_bad_index_array_is_blamed_where_it_is_used(kind):
    @pk.jit
    def select(a, b):
        index = (b + 5).astype(kind)
        return a[index]

    with pytest.raises(IndexError) as raised:
        select(random(3), np.zeros(4))
    assert str(raised.traceback[-1].statement).strip() == "return a[index]"


def test_a_mask_is_counted_again_after_a_kernel_changes_its_rows():
    @pk.jit
    def twice(x, mask):
        def clear(i: int):
            row = mask[i]
            row[0] = False

        first = x[mask]
        pk.parallel_for(len(mask), clear)
        return first, x[mask]

    x = random(2, 3)
    assert_same(twice(x, np.ones((2, 3), bool)), (x.ravel(), x[:, 1:].ravel()))


def test_progressions_and_bins_are_numpys_to_the_bit():
    def binned(x, step):
        return *np.histogram(x, 7), np.linspace(x[0], x[-1], 50), np.arange(x[0], 9, step)

    x = np.arange(1, 9) / 10
    for found, expected in zip(pk.jit(binned)(x, 0.07), binned(x, 0.07), strict=True):
        np.testing.assert_array_equal(found, expected)
    with pytest.raises(ValueError, match="too many bins"):
        pk.jit(binned)(np.array([1, 1 + 2e-16]), 0.07)


def test_covariance_of_two_samples():
    def related(x, y):
        return np.cov(x, y[0], bias=True), np.corrcoef(y.T, x, rowvar=False)

    assert_jit_agrees(related, random(9), random(2, 9))


def test_a_change_of_type_in_a_loop_names_both_types():
    @pk.jit
    def widen(u, dt):
        for _ in range(5):
            u = u + np.float64(dt) * u
        return u

    with pytest.raises(pk.TranslationError, match="both.*float32.* and .*float64"):
        widen(np.ones(3, np.float32), 0.1)
