"""BinSort under CPython. The first two cases are those of tests/golden/bin_sort.py."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pk2cpp as pk


def permuted(keys, bin_op, sort_within_bins=False):
    sorter = pk.BinSort(keys, bin_op, sort_within_bins)
    sorter.create_permute_vector()
    return sorter


def test_one_dimension():
    keys = pk.array([(i**3 + 3) % 11 + 0.25 for i in range(11)])
    sorter = permuted(keys, pk.BinOp1D(keys, 4, 0.0, 12.0), True)
    assert list(sorter.get_permute_vector()) == [2, 4, 10, 0, 1, 7, 9, 5, 3, 8, 6]
    assert list(sorter.get_bin_offsets()) == [0, 3, 6, 9, 11]
    assert sorter.get_bin_count().dtype is pk.int32
    sorter.sort(keys)
    assert_array_equal(keys, np.arange(11) + 0.25)


def test_three_dimensions_descend_within_a_bin():
    points = pk.array([[(i * k + i // 3) % 4 + 0.5 for k in (2, 3, 4)] for i in range(11)])
    rows = sorted(points.data.tolist(), reverse=True)
    rows.sort(key=lambda row: (row[0] // 2, row[2] // 2))
    sorter = permuted(points, pk.BinOp3D(points, [2, 1, 2], [0] * 3, [4] * 3), True)
    assert list(sorter.get_bin_count()) == [3, 2, 3, 3]
    sorter.sort(points)
    assert_array_equal(points, rows)


def test_integer_keys_in_a_slice():
    table = pk.array([[3, 0], [1, 1], [3, 2], [0, 3], [9, 4]])
    keys = table[:4, 0]
    sorter = permuted(keys, pk.BinOp1D(keys, 5, 0, 3))
    assert list(sorter.get_bin_count()) == [1, 1, 0, 2, 0, 0]
    sorter.sort(table)
    assert_array_equal(table, [[0, 3], [1, 1], [3, 0], [3, 2], [9, 4]])


def test_mistakes_raise():
    keys = pk.array([0.5, 7.0, pk.nan])
    with pytest.raises(ValueError, match="2 of the keys are outside"):
        permuted(keys, pk.BinOp1D(keys, 2, 0, 1))
    with pytest.raises(ValueError, match="number of bins"):
        pk.BinOp1D(keys, 0, 0, 1)
    with pytest.raises(TypeError, match="rank 2"):
        pk.BinOp3D(keys, [1] * 3, [0] * 3, [1] * 3)
    sorter = pk.BinSort(keys[:2], pk.BinOp1D(keys, 2, 0, 8))
    with pytest.raises(ValueError, match="create_permute_vector"):
        sorter.sort(keys[:2])
    sorter.create_permute_vector()
    with pytest.raises(ValueError, match="1 values by 2 keys"):
        sorter.sort(keys[:1])
