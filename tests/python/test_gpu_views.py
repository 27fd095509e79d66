"""Views on a real GPU, alone and shared with CuPy and PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pk2cpp as pk
from pk2cpp.linalg.l3_blas import dgemm

START = np.arange(12.0).reshape(3, 4)


@pk.workunit
def increment(i, grid):
    for j in range(grid.extent(1)):
        grid[i][j] += 1


def launch(grid):
    pk.parallel_for(grid.shape[0], increment, grid=grid)


@pytest.fixture
def view(gpu):
    result = pk.View([3, 4])
    result[:] = START
    return result


def test_host_and_device_take_turns(view):
    assert (view.space, view.layout) == (pk.CudaSpace, pk.LayoutLeft)
    expected = START + 1
    launch(view)
    view[1][2] = expected[1, 2] = -5
    launch(view[1:, ::2])
    expected[1:, ::2] += 1
    assert view[1, 2] == -4
    view.data *= 2
    view.resize(0, 4)
    launch(view)
    assert_array_equal(view, np.vstack([2 * expected, np.zeros(4)]) + 1)
    view.data = np.ones((4, 4))
    launch(view)
    assert_array_equal(view, np.full((4, 4), 2))


def test_host_aliases_follow_launches(view):
    row, buffer = view[2], memoryview(view)
    launch(view)
    assert (row[0], buffer[0, 1]) == (9, 2)
    row[0] = 100
    launch(view)
    row[1] = 200
    del row, buffer
    launch(view)
    assert list(view[2]) == [102, 201, 13, 14]


def test_a_wrapped_numpy_array_gets_the_result(gpu):
    source = START.copy()
    launch(pk.array(source))
    assert_array_equal(source, START + 1)


def check_device_alias(view, alias, to_list):
    launch(view)
    pk.fence()
    assert to_list(alias) == (START + 1)[:, 1:].tolist()
    alias *= 2
    assert view[1, 1] == 12
    view[0][1] = -1
    assert to_list(alias[0]) == [-1, 6, 8]


@pytest.mark.parametrize("protocol", ["from_dlpack", "asarray"])
def test_export_to_cupy(view, cupy, protocol):
    check_device_alias(view, getattr(cupy, protocol)(view[:, 1:]), lambda alias: alias.tolist())


def test_export_to_torch(view, torch):
    check_device_alias(view, torch.from_dlpack(view[:, 1:]), lambda alias: alias.tolist())


def test_the_last_write_through_a_device_alias_is_kept(view, cupy):
    alias = cupy.from_dlpack(view)
    assert view[0, 0] == 0
    alias[0, 0] = 9
    del alias
    view.data[0, 1] = 7
    launch(view)
    assert list(view[0]) == [10, 8, 3, 4]


def check_wrapped(source):
    view = pk.array(source)
    assert (view.dtype, view.shape, view.space) == (pk.double, (3, 4), pk.CudaSpace)
    launch(view)
    view[0][1] = 50
    view[2, :] = [1, 2, 3, 4]
    launch(view[1:, :])
    pk.fence()
    expected = [[1, 50, 3, 4], [6, 7, 8, 9], [2, 3, 4, 5]]
    assert source.tolist() == expected
    assert view[1][0] == 6 and str(view[2, :]) == "[2. 3. 4. 5.]"
    assert_array_equal(view, expected)
    view += 1
    assert pk.sum(view) == float(source.sum()) == 114


def test_wrap_a_cupy_array(cupy):
    check_wrapped(cupy.asarray(START))


def test_wrap_a_tensor(torch):
    check_wrapped(torch.tensor(START, device="cuda"))
    on_host = torch.zeros(2)
    pk.array(on_host)[1] = 3
    assert on_host.tolist() == [0, 3]


def test_functions_run_on_the_device(view, cupy):
    launch(view)
    values = START + 1
    roots = pk.sqrt(pk.multiply(view, [1, 2, 3, 4]))
    assert roots._storage.is_on_device()
    launch(roots)
    assert_allclose(roots, np.sqrt(values * [1, 2, 3, 4]) + 1)
    assert_allclose(dgemm(2.0, view, pk.transpose(view)), 2 * values @ values.T)
    assert_array_equal(pk.greater(view[::-1, :], 6), values[::-1] > 6)
    assert_array_equal(pk.argmax(view, axis=1), [3, 3, 3])
    assert (pk.mean(view), pk.searchsorted(view[0, :], 2.5)) == (6.5, 2)
    pk.copyto(view[:1, :], cupy.zeros(4))
    assert pk.sum(view) == 68
    view[1:, :].fill(2)
    view[0, :] = view[1, :]
    launch(view)
    assert_array_equal(view, np.full((3, 4), 3))
