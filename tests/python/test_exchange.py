"""Sharing host memory with other libraries: wrapping, the buffer protocol and DLPack."""

import array

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pk2cpp as pk


class OnlyDLPack:
    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__
        self.__dlpack_device__ = source.__dlpack_device__


@pytest.mark.parametrize("wrap", [pk.array, pk.asarray, pk.from_numpy])
@pytest.mark.parametrize("disguise", [lambda source: source, memoryview, OnlyDLPack])
def test_wrapping_makes_no_copy(wrap, disguise):
    source = np.arange(12, dtype=np.int16).reshape(3, 4)[::2, 1:]
    view = wrap(disguise(source))
    assert (view.dtype, view.shape, view.trait) == (pk.int16, (2, 3), pk.Unmanaged)
    source[1, 0] = -1
    assert view[1][0] == -1
    assert np.shares_memory(view.data, source)


def test_wrapping_keeps_layout_booleans_and_protection():
    assert pk.array(np.zeros((2, 3), order="F")).layout is pk.LayoutLeft
    assert pk.array(np.zeros((2, 3))).layout is pk.LayoutRight
    flags = np.zeros(2, bool)
    pk.array(flags)[1] = True
    assert list(flags) == [False, True]
    numbers = array.array("f", [1, 2])
    pk.array(numbers).fill(3)
    assert list(numbers) == [3, 3]
    with pytest.raises(ValueError, match="read-only"):
        pk.array(np.broadcast_to(1.0, 3))[0] = 2
    with pytest.raises(TypeError, match="cannot hold"):
        pk.array(["text"])
    with pytest.raises(TypeError, match="cannot hold"):
        pk.array(np.zeros(1, np.dtype(float).newbyteorder()))


def test_asarray_copies_only_when_it_must():
    source = np.arange(3.0)
    assert np.shares_memory(pk.asarray(source, dtype=pk.double, copy=False), source)
    assert not np.shares_memory(pk.asarray(source, copy=True), source)
    assert pk.asarray(source, dtype=pk.int8).dtype is pk.int8
    assert float(pk.asarray(pk.pi)) == pk.pi
    with pytest.raises(ValueError, match="copy"):
        pk.asarray(source, dtype=pk.float, copy=False)
    with pytest.raises(ValueError, match="copy"):
        pk.asarray([1], copy=False)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, memoryview, pk.View.__array__])
def test_exports_alias_the_view_and_outlive_it(export):
    view = pk.View([3, 4], pk.int32)
    alias = np.asarray(export(view[1:, ::2]))
    view[2][2] = 5
    assert_array_equal(alias, [[0, 0], [0, 5]])
    view.resize(0, 100)
    del view
    assert_array_equal(alias, [[0, 0], [0, 5]])


def test_the_buffer_is_writable_and_describes_the_view():
    view = pk.View([2, 3], pk.float, layout=pk.LayoutLeft)
    buffer = memoryview(view)
    assert (buffer.format, buffer.shape, buffer.strides) == ("f", (2, 3), (4, 8))
    buffer[1, 2] = 1.5
    assert view[1][2] == 1.5
    assert not np.shares_memory(np.array(view), view.data)
    assert not hasattr(view, "__cuda_array_interface__")
    assert view.__dlpack_device__() == (1, 0)
