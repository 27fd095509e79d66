"""pk.View in host code, and what kernels see of it."""

import copy
import gc
import pickle
import tracemalloc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pk2cpp as pk


class Points(pk.View):
    def __init__(self, count=0, unit="m"):
        super().__init__([count, 3], pk.float, layout=pk.LayoutLeft)
        self.unit = unit


def counting(*shape, dtype=pk.int32):
    view = pk.View(shape, dtype)
    view[:] = np.arange(view.size).reshape(shape)
    return view


@pk.workunit
def add_row_number(i, grid):
    for j in range(grid.extent(1)):
        grid[i][j] += i + 1


@pytest.mark.parametrize(
    ("given", "reported", "stored"),
    [
        (int, pk.int32, np.int32),
        (pk.int, pk.int32, np.int32),
        (float, pk.float64, np.float64),
        (pk.float, pk.float32, np.float32),
        (pk.real, pk.double, np.float64),
        (bool, pk.bool, np.uint8),
        (complex, pk.complex128, np.complex128),
        (pk.DataType.uint16, pk.uint16, np.uint16),
        (np.int8, pk.int8, np.int8),
    ],
)
def test_a_new_view_is_zeros_of_its_type(given, reported, stored):
    view = pk.View([2, 3], given)
    assert view.dtype is reported
    assert (view.shape, view.size, view.ndim, view.rank(), len(view)) == ((2, 3), 6, 2, 2, 2)
    assert_array_equal(view.data, np.zeros((2, 3), stored), strict=True)


def test_real_follows_the_default_precision():
    pk.set_default_precision(pk.float)
    assert pk.View([1]).dtype is pk.float32
    assert pk.real(0.1) == np.float32(0.1)


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (ValueError, ([-1],)),
        (ValueError, ([1] * 9,)),
        (TypeError, ([1.5],)),
        (TypeError, ([1], str)),
        (TypeError, ([1], np.float16)),
        (TypeError, ([1], int, pk.LayoutRight)),
    ],
)
def test_bad_arguments_raise(error, arguments):
    with pytest.raises(error):
        pk.View(*arguments)


def test_elements_follow_numpy():
    view = counting(2, 3)
    view[0][1] = 7.9
    view[-1, -1] += 10
    view[np.int64(1)][0] = -2
    assert [list(row) for row in view] == [[0, 7, 2], [-2, 4, 15]]
    assert view[1, 2] == 15 and type(view[1, 2]) is np.int32
    assert 15 in view and 16 not in view
    assert_array_equal(view[view > 4], [7, 15])
    assert_array_equal(view[pk.greater(view, 4)], [7, 15])
    assert_array_equal(view[[1, 0], 0], [-2, 0])
    with pytest.raises(IndexError):
        view[2]
    with pytest.raises(OverflowError):
        view[0, 0] = 2**40


def test_slices_share_memory():
    view = counting(3, 4)
    corner = view[1:, ::-2]
    assert isinstance(corner, pk.Subview) and corner.shape == (2, 2)
    corner[0, :].fill(-1)
    view[2:] += 100
    assert_array_equal(view, [[0, 1, 2, 3], [4, -1, 6, -1], [108, 109, 110, 111]])
    assert view[3:, :].shape == (0, 4)
    with pytest.raises(TypeError, match="subview"):
        corner.resize(0, 5)
    with pytest.raises(TypeError, match="subview"):
        corner.data = np.zeros(7)


def test_rank_zero():
    view = pk.View([], int)
    view[:] = 5
    view[0] += 1
    assert (view.shape, view.extent(0), view[()], int(view), float(view)) == ((), 0, 6, 6, 6.0)
    assert "abcdefg"[view] == "g" and f"{view:03d}" == "006"
    view.resize(0, 2)
    assert_array_equal(view, [6, 0])
    with pytest.raises(TypeError):
        int(view)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(view)


def test_resize_keeps_the_common_part_and_leaves_old_slices_alone():
    view = counting(2, 3)
    row = view[0, :]
    view.resize(0, 3)
    view.resize(1, 2)
    view[0][0] = 9
    assert_array_equal(view, [[9, 1], [3, 4], [0, 0]])
    assert_array_equal(row, [0, 1, 2])
    with pytest.raises(ValueError, match="no dimension 2"):
        view.resize(2, 1)
    with pytest.raises(ValueError, match="negative"):
        view.resize(0, -1)
    assert view.shape == (3, 2)


def test_set_precision_converts():
    view = pk.array([0.5, 256.0, 0.0])
    view.set_precision(int)
    assert_array_equal(view.data, np.array([0, 256, 0], np.int32), strict=True)
    view.set_precision(pk.bool)
    assert view.dtype is pk.bool and list(view) == [0, 1, 0]


def test_printing_is_numpys():
    view = counting(2, 2, dtype=float)
    assert str(view) == f"{view}" == "[[0. 1.]\n [2. 3.]]"
    assert repr(view) == "View([[0., 1.],\n      [2., 3.]], dtype=float64)"


def test_a_subclass_survives_resizing_copying_and_pickling():
    points = Points(unit="km")
    points.resize(0, 2)
    assert points.data.flags.f_contiguous and points.layout is pk.LayoutLeft
    assert copy.deepcopy(points) is points
    handle = copy.copy(points)
    handle[1][2] = 4
    restored = pickle.loads(pickle.dumps(points))
    restored[0][0] = 1
    assert (type(handle), type(restored), restored.unit) == (Points, Points, "km")
    assert_array_equal(restored, [[1, 0, 0], [0, 0, 4]])
    assert points[0][0] == 0
    assert {points: 1}[points] == 1


def test_kernels_see_every_change_of_a_view():
    view = counting(2, 2)
    pk.parallel_for(2, add_row_number, grid=view)
    assert_array_equal(view, [[1, 2], [4, 5]])

    view.data *= 2
    view.resize(0, 3)
    pk.parallel_for(3, add_row_number, grid=view)
    assert_array_equal(view, [[3, 5], [10, 12], [3, 3]])

    view.data = np.full((1, 3), 1.9)
    pk.parallel_for(1, add_row_number, grid=view)
    pk.parallel_for(1, add_row_number, grid=view[:, ::2])
    assert_array_equal(view.data, np.array([[3, 2, 3]], np.int32), strict=True)


def test_short_lived_views_are_freed_without_the_collector():
    def churn(count):
        for _ in range(count):
            view = pk.View([4, 4])
            view[1:, :][0][0] = memoryview(view).nbytes
        return weakref.ref(view)

    gc.disable()
    tracemalloc.start()
    try:
        churn(100)
        before = tracemalloc.get_traced_memory()[0]
        last = churn(5000)
        growth = tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()
        gc.enable()
    assert last() is None
    assert growth < 20_000
