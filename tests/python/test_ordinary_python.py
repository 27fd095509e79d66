"""Functions of numbers, iterators, exceptions, and launches as people write them."""

import functools
import itertools
import math
import traceback

import numpy as np
import pytest
from agreement import assert_agrees, random

import pk2cpp as pk


def test_numpys_functions_of_numbers(any_space):
    def kernel(i, x, out):
        a, b = x[i, 0], x[i, 1]
        out[i, :4] = np.sign(a), np.minimum(a, b), np.clip(a, -0.5, None), np.square(a)
        out[i, 4:8] = np.round(a * 9), np.round(a, 2), np.heaviside(a, 0.5), np.sinc(a)
        out[i, 8:12] = np.logaddexp(a, b), np.isclose(a, b), np.signbit(a), np.deg2rad(a)
        out[i, 12:] = np.logical_xor(a > 0, b), np.sign(i - 2), np.angle(a + 1j), x.dtype.type(i)

    x = np.vstack([random(4, 2), [[0, 0], [-0.0, 1], [2.5, 2.5]]])
    assert_agrees(kernel, len(x), x=x, out=np.zeros((len(x), 16)))


def test_the_rest_of_math(any_space):
    def kernel(i, x, real, whole):
        fraction, exponent = math.frexp(x[i])
        real[i, :3] = fraction, math.ldexp(x[i], i - 3), math.nextafter(x[i], 9) - x[i]
        real[i, 3:] = (
            math.ulp(x[i]) * 1e16,
            math.dist((x[i], 1), (2, i)),
            math.prod(x[k] for k in range(i)),
        )
        whole[i, :4] = exponent, math.factorial(i * 4), math.comb(60, i * 7), math.perm(9, i)
        whole[i, 4:8] = (
            math.lcm(i, 4, 6),
            math.gcd(i * 6, 4, 8),
            (-i).bit_count(),
            (i * 9).bit_length(),
        )
        whole[i, 8:] = pow(i - 9, 2**40, 2**61 - 1), pow(i + 1, -1, 7), pow(i, 3, -5)

    x = random(6)
    real, whole = np.zeros((6, 6)), np.zeros((6, 11), int)
    assert_agrees(kernel, 6, x=x, real=real, whole=whole)


@functools.cache
def weight(k):
    return k * k + 1


def test_products_and_cached_helpers(any_space):
    def kernel(i, out):
        for a, b, c in itertools.product(range(i), (-1, 0, 1), (5, 2)):
            if a * b + c == 7:
                break
            if b == 0:
                continue
            out[i] += weight(a) * c + b
        else:
            out[i] += 0.5
        out[i] += sum(k * a - b for k, (a, b) in enumerate(itertools.product(range(2), repeat=2)))

    assert_agrees(kernel, 5, out=np.zeros(5))


class BlowUpError(ArithmeticError):
    pass


@pytest.mark.parametrize("kind", [ValueError, BlowUpError])
def test_raise(any_space, kind):
    def checked(x):
        if x >= 0:
            return x
        raise kind(f"{{negative}}: {x:.1f}")

    def kernel(i, total, x):
        total += checked(x[i])

    assert pk.parallel_reduce(3, kernel, x=np.ones(3)) == 3
    with pytest.raises(kind, match=r"^\{negative\}: -2.0$") as caught:
        pk.parallel_reduce(3, kernel, x=np.array([1, -2.0, 1]))
    assert traceback.extract_tb(caught.tb)[-1].line.startswith("raise kind(")


@pytest.mark.parametrize("count", [5, 100_000])
def test_scans_with_other_reducers(any_space, count):
    def record(i, most: pk.Acc[float], final, x, out):
        most = max(most, x[i])
        if final:
            out[i] = most

    x, out = random(count) - 9, np.zeros(count)
    assert pk.parallel_scan(count, record, x, out, reducer=pk.Max) == x.max()
    assert np.array_equal(out, np.maximum.accumulate(x))


def test_a_scan_over_a_teams_vector_range(any_space):
    def kernel(team, x, out):
        row = team.league_rank()

        def step(j, product: pk.Acc[int], final):
            product *= x[row, j]
            if final:
                out[row, j] = product

        pk.parallel_scan(pk.TeamVectorRange(team, 9), step, reducer=pk.Prod)

    x = np.arange(1, 19).reshape(2, 9)
    out = np.zeros_like(x)
    pk.parallel_for(pk.TeamPolicy(2, 2), kernel, x, out)
    assert np.array_equal(out, x.cumprod(axis=1))


def test_repeated_launches_keep_their_positional_arguments_apart():
    def assign(i, y, x, a=1.0, b=0.0):
        y[i] = a * x[i] + b

    def total(i, acc, x):
        acc += x[i]

    x, y = np.arange(4.0), np.zeros(4)
    for a in 2.0, 3.0, 4.0:
        pk.parallel_for(4, assign, y, x, a)
        assert y.tolist() == [0, a, 2 * a, 3 * a]
        pk.parallel_for("label", range(1, 3), assign, y, x, b=a)
        assert y.tolist() == [0, 1 + a, 2 + a, 3 * a]
        pk.parallel_for(4, assign, y, b=a, x=x)
        assert y[3] == 3 + a
        assert (pk.parallel_reduce(4, total, x), pk.parallel_reduce(4, total, a, x=x)) == (6, 6 + a)


def test_shapes_ranges_and_positional_arguments(any_space):
    def fill(i, j, grid, value=1):
        grid[i, j] = value * (10 * i + j)

    def add(i, total, x):
        total += x[i]

    grid = np.zeros((2, 3))
    for value in 1, 2:
        pk.parallel_for(grid.shape, fill, grid, value)
        pk.parallel_for(grid.shape, fill, grid=grid, value=value)
    assert grid.tolist() == [[0, 2, 4], [20, 22, 24]]
    assert pk.parallel_reduce(range(1, 3), add, grid[1]) == 46
    assert pk.parallel_reduce(grid[1].shape, add, 100, x=grid[1]) == 166
    with pytest.raises(ValueError, match="step of 1"):
        pk.parallel_for(range(0, 4, 2), fill, grid)
    with pytest.raises(TypeError, match="no parameter left"):
        pk.parallel_for(grid.shape, fill, grid, 1, 2)


def test_the_methods_of_views():
    values = random(3, 4)
    view = pk.array(values.copy())
    twin = view.copy()
    view.T[1, 0] = values[0, 1] = 5
    assert twin[0, 1] != 5
    assert view.dtype == np.float64
    assert view.dtype == values.dtype != pk.float32
    assert view.astype(np.int32).tolist() == values.astype(np.int32).tolist()
    assert (view.sum(), pk.max(view), np.min(view)) == (values.sum(), 5, values.min())
    assert pk.linalg.norm(view) == np.linalg.norm(values)
    assert np.array_equal(view.dot(view.T), values.dot(values.T))
    assert np.array_equal(view.mean(axis=0), values.mean(axis=0))
    assert np.array_equal(pk.sort(view), np.sort(values))
    assert np.array_equal(pk.argsort(view, axis=0), np.argsort(values, axis=0))


def test_a_pattern_that_fails_binds_nothing():
    @pk.workunit
    def kernel(i, out):
        kept = 50
        match i + 1, i % 2:
            case kept, 1:
                out[i] = -kept
            case other, 0 if other > 2:
                out[i] = other + kept
            case _:
                out[i] = kept

    assert_agrees(kernel, 4, out=np.zeros(4))


def test_an_exact_sum_is_rounded_once():
    def kernel(i, out, terms):
        out[i] = math.fsum(terms[i])

    chance = np.random.default_rng(0)
    scales = chance.integers(-1080, 960, (400, 1)) + chance.integers(0, 60, (400, 9))
    terms = np.ldexp(chance.normal(size=(400, 9)), scales)
    terms[::2, 0] = -terms[::2, 1:].sum(axis=1)
    terms[:4] = 0
    terms[1:4, :3] = [1, 2**-53, 2**-200], [-1, -(2**-53), 0], [1, np.inf, 2]
    out = np.zeros(400)
    pk.parallel_for(400, kernel, out=out, terms=terms)
    assert out.tolist() == [math.fsum(row) for row in terms]
