"""The forms of a launch, and what its arguments may be."""

import threading

import numpy as np
import pytest

import pk2cpp as pk


@pk.workunit
def axpy(i, a, x, y):
    y[i] += a * x[i]


@pk.workunit
def total(i, acc, x):
    acc += x[i]


def test_policies_labels_and_keyword_orders_agree():
    x, y = np.arange(6.0), np.zeros(6)
    pk.parallel_for(6, axpy, a=1.0, x=x, y=y)
    pk.parallel_for(np.int32(6), axpy, a=1.0, x=x, y=y)
    pk.parallel_for("labelled", pk.RangePolicy(0, 6), axpy, y=y, x=x, a=1.0)
    pk.parallel_for(None, pk.RangePolicy(pk.Default, 2, 4), axpy, a=10.0, x=x, y=y)
    pk.parallel_for(pk.RangePolicy(5, 1), axpy, a=10.0, x=x, y=y)
    pk.parallel_for(6, [axpy, axpy], args_0=dict(a=1.0, x=x, y=y), args_1=dict(a=-1.0, x=x, y=y))
    assert y.tolist() == [0, 3, 26, 39, 12, 15]


def test_a_strided_array_after_a_contiguous_one():
    values = np.arange(12.0)
    assert pk.parallel_reduce(12, total, x=values) == 66
    assert pk.parallel_reduce(4, total, x=values[::-3]) == 11 + 8 + 5 + 2
    assert pk.parallel_reduce(3, total, x=np.broadcast_to(2.0, 3)) == 6
    assert pk.parallel_reduce(12, total, x=values, initial_value=0.5) == 66.5
    assert pk.parallel_reduce(0, total, x=values[:0]) == 0


def test_overlapping_arguments_are_one_memory():
    def shift(i, left, right):
        for k in range(4):
            right[k] = left[k] + 1

    values = np.zeros(5)
    pk.parallel_for(1, shift, left=values[:-1], right=values[1:])
    assert values.tolist() == [0, 1, 2, 3, 4]


def test_a_box_over_either_layout():
    def number(i, j, grid):
        grid[i, j] = 10 * i + j

    for order in "CF":
        grid = np.zeros((3, 4), np.int16, order)
        pk.parallel_for(pk.MDRangePolicy([1, 0], [3, 3], [2, 2]), number, grid=grid)
        assert grid.tolist() == [[0, 0, 0, 0], [10, 11, 12, 0], [20, 21, 22, 0]]


def test_every_kind_of_argument():
    def cube(x):
        return x**3

    def mix(i, out, flag, small, wide, z, pair, weights, f, mode, whole: int, step=0.25):
        out[0] = small * 3 if flag else -1
        out[1] = wide >> 60
        out[2] = z.imag
        out[3] = pair[0] + pair[1]
        out[4] = weights[1][0]
        out[5] = f(2)
        out[6] = 1 if mode == "on" else 2
        out[7] = whole + step

    out = np.zeros(8)
    given = dict(small=np.uint8(100), wide=2**64 - 1, z=1 + 2j, pair=(1, 0.5), f=cube, mode="on")
    pk.parallel_for(1, mix, out=out, flag=True, weights=[[1, 2], [3, 4]], whole=2.9, **given)
    assert out.tolist() == [300 % 256, 15, 2, 1.5, 3, 8, 1, 2.25]


def test_reducers_give_python_numbers():
    def extremes(i, count: pk.Acc[int], peak: pk.Acc[float], x):
        count += 1
        if x[i] > peak.val:
            peak.val = x[i]
            peak.loc = i

    x = np.array([1.0, 7.0, 3.0, 7.0])
    count, peak = pk.parallel_reduce(4, extremes, reducer=(pk.Sum, pk.MaxLoc), x=x)
    assert (count, peak) == (4, (7.0, 1))
    assert type(count) is int


def test_a_scan_and_a_lambda_with_an_output():
    def running(i, acc: pk.Acc[int], final, x):
        acc += x[i]
        if final:
            x[i] = acc

    x = np.zeros(5, np.int64)
    pk.parallel_for(5, lambda i: i * i, x)
    assert pk.parallel_scan(5, running, x=x) == 30
    assert x.tolist() == [0, 1, 5, 14, 30]


@pk.workunit(scratch=[(float, lambda arguments: arguments.width)])
def reverse_rows(team, rows, width):
    copy = pk.ScratchView1D[float](team.team_scratch(0), width)

    def load(k):
        copy[k] = rows[team.league_rank(), k]

    def store(k):
        rows[team.league_rank(), k] = copy[width - 1 - k]

    pk.parallel_for(pk.TeamVectorRange(team, width), load)
    team.team_barrier()
    pk.parallel_for(pk.TeamVectorRange(team, width), store)


def test_declared_scratch_follows_the_arguments():
    for width in (3, 2000):
        rows = np.arange(2.0 * width).reshape(2, width)
        expected = rows[:, ::-1].copy()
        pk.parallel_for(pk.TeamPolicy(2, pk.AUTO, 4), reverse_rows, rows=rows, width=width)
        assert (rows == expected).all()
    with pytest.raises(ValueError, match="team size is 5000, but the limit"):
        pk.parallel_for(pk.TeamPolicy(2, 5000), reverse_rows, rows=rows, width=width)


def test_an_atomic_view_and_a_pool():
    def draw(i, counts, pool):
        counts[int(pk.rand(float) * 2)] += 1

    counts = pk.View([2], int, trait=pk.Atomic)
    pool = pk.Random_XorShift64_Pool(7, 2)
    for _ in range(2):
        pk.parallel_for(50_000, draw, counts=counts, pool=pool)
    assert counts[0] + counts[1] == 100_000
    assert 45_000 < counts[0] < 55_000


def test_real_follows_the_default_precision():
    def add(i, acc, x: pk.real):
        acc += x

    assert pk.parallel_reduce(1, add, x=2.5) == 2.5
    pk.set_default_precision(pk.int32)
    assert pk.parallel_reduce(1, add, x=2.5) == 2


def test_precompile_runs_nothing():
    y = np.zeros(1)
    pk.precompile(pk.parallel_for, 1, axpy, a=1.0, x=np.ones(1), y=y)
    assert y[0] == 0


def test_other_threads_run_and_launch_while_a_kernel_does():
    def wait(i, flags):
        pk.atomic_exchange(flags, [0], 1)
        while pk.atomic_fetch_add(flags, [1], 0) == 0:
            pass

    flags, y = np.zeros(2, np.int64), np.zeros(100)
    arguments = dict(a=1.0, x=np.ones(100), y=y)

    def release_then_launch():
        while flags[0] == 0:
            pass
        flags[1] = 1
        pk.parallel_for(100, axpy, **arguments)

    other = threading.Thread(target=release_then_launch)
    pk.precompile(pk.parallel_for, 1, wait, flags=flags)
    other.start()
    pk.parallel_for(1, wait, flags=flags)
    other.join()
    assert (y == 1).all()
