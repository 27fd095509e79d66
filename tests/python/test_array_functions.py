"""The whole-view functions and operators, against NumPy."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pk2cpp as pk
from pk2cpp.linalg.l3_blas import dgemm

UNARY = """negative positive abs sign conj reciprocal square sqrt exp exp2 log log2 log10 log1p sin
    cos tan tanh round trunc ceil floor isnan isinf isfinite logical_not transpose unique ravel"""
BINARY = """add subtract multiply divide true_divide floor_divide power fmod logaddexp logaddexp2
    fmin fmax greater equal logical_and logical_or logical_xor"""
GRID = np.array([[-2.5, 0.0, 1.5], [4.0, 0.25, 9.0]])


def check(result, expected):
    assert isinstance(result, pk.View)
    assert result.dtype.np_equiv is expected.dtype.type
    assert_array_equal(result, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_element_wise_functions(dtype):
    grid, row = GRID.astype(dtype), np.array([2, 0, 3], dtype)
    cases = [(name, [grid]) for name in UNARY.split()]
    cases += [(name, [grid, other]) for name in BINARY.split() for other in (row, 2)]
    for name, operands in cases:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(*operands)
        result = getattr(pk, name)(pk.array(grid), *operands[1:])
        check(result, expected)
        assert not np.shares_memory(result.data, grid), name
    assert_array_equal(grid, GRID.astype(dtype))


def test_numbers_give_numbers():
    assert (pk.sqrt(6.25), pk.fmax(1, 2.5), pk.log(0.0)) == (2.5, 2.5, -pk.inf)
    rounded = [function(-2.5) for function in (pk.floor, pk.ceil, pk.trunc, pk.round)]
    assert rounded == [-3, -2, -2, -2] and {type(each) for each in rounded} == {int}
    assert pk.sqrt(pk.array(np.array([4], np.uint8))).dtype is pk.float32


def test_reductions_and_searches():
    view = pk.array(GRID)
    for name in "sum mean var all any".split():
        assert getattr(pk, name)(view) == getattr(np, name)(GRID)
        check(getattr(pk, name)(view, axis=1), getattr(np, name)(GRID, axis=1))
    assert (pk.find_max(view), pk.argmax(view)) == (9, 5)
    check(pk.argmax(view, axis=0), np.array([1, 1, 1], np.int32))
    assert pk.searchsorted([1, 3, 5], 4) == 2
    assert pk.dot(view[0, :], view[1, :]) == 3.5
    found = pk.in1d(view[1, :], [9, 4])
    assert (found.dtype, found.data.dtype, list(found)) == (pk.bool, np.uint8, [1, 0, 1])


def test_creating_and_reshaping():
    view = pk.array(GRID)
    check(pk.zeros(2), np.zeros(2))
    check(pk.ones((1, 2), dtype=pk.uint8), np.ones((1, 2), np.uint8))
    check(pk.full([2], 1.5), np.full(2, 1.5))
    check(pk.zeros_like(view), np.zeros((2, 3)))
    check(pk.ones_like(view, dtype=int), np.ones((2, 3), np.int32))
    check(pk.full_like(view, 7), np.full((2, 3), 7.0))
    check(pk.linspace(0, 1, 5), np.linspace(0, 1, 5))
    check(pk.logspace(0, 3, 4, base=2), np.array([1.0, 2, 4, 8]))
    check(pk.reshape(view, (3, -1), order="F"), GRID.reshape(3, 2, order="F"))
    check(pk.expand_dims(view, axis=1), GRID[:, None])
    check(pk.hstack(view, view[:, :1]), np.hstack([GRID, GRID[:, :1]]))
    check(pk.index(view[1, :], pk.array([2, 0])), np.array([9.0, 4.0]))
    check(pk.col(view, 2), GRID[:, 2])
    check(pk.broadcast_view([1, 2, 3], view), np.array([[1.0, 2, 3]] * 2))
    check(pk.astype(view, pk.int64), GRID.astype(np.int64))
    check(pk.astype(view, pk.bool), GRID.astype(bool))
    target = pk.View([2, 3], int)
    pk.copyto(target, view[1, :])
    assert_array_equal(target, [[4, 0, 9]] * 2)


def test_operators():
    view = pk.array(GRID.copy())
    for name in "add sub mul truediv floordiv mod eq ne lt le gt ge".split():
        function = getattr(operator, name)
        check(function(view, 1.5), function(GRID, 1.5))
        check(function(3, view[1, :]), function(3, GRID[1]))
    check(-(abs(view) ** 2), -(GRID**2))
    check(~(view > 0) | (view > 5), (GRID <= 0) | (GRID > 5))
    assert str(view[0, :] == 0) == "[False  True False]"
    assert view not in (None, "text")
    same = view
    view -= view[0, :]
    assert view is same
    assert_array_equal(view, GRID - GRID[0])


def test_types():
    assert pk.result_type(pk.int8, pk.View([1], int)) is pk.int32
    assert pk.result_type(pk.float, pk.double) is pk.float64
    with pytest.raises(NotImplementedError, match="int8, uint64"):
        pk.result_type(pk.int8, pk.uint64)
    assert (pk.iinfo(pk.uint16).max, pk.finfo(pk.View([1], pk.float)).bits) == (65535, 32)


def test_matrix_products():
    a, b, c = pk.array(GRID), pk.array(GRID.T), pk.full((2, 2), 3.0)
    for product in (pk.matmul, pk.np_matmul):
        check(product(a, b), GRID @ GRID.T)
        check(product(a[0, :], b), GRID[0] @ GRID.T)
        with pytest.raises(RuntimeError, match="dimension"):
            product(a, a)
    assert_allclose(dgemm(2.0, a, b, 0.5, c), 2 * GRID @ GRID.T + 1.5)
    assert_array_equal(c, np.full((2, 2), 3.0))
    check(dgemm(1.0, [[1, 2]], [[3], [4]], 0.0, [[pk.nan]]), np.array([[11.0]]))
    with pytest.raises(ValueError, match="must agree"):
        dgemm(1.0, a, a)
    with pytest.raises(ValueError, match="c has the shape"):
        dgemm(1.0, a, b, 1.0, a)
