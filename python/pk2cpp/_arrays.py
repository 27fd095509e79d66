"""Views of other libraries' arrays, and new views of given values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _dtypes, _storage
from ._spaces import Layout, MemorySpace, Trait
from ._storage import DeviceStorage, HostStorage
from ._view import View, host_values

Shape = int | Sequence[int]


def _storage_of(source: Any) -> HostStorage | None:
    """The memory of an array from any library, or None for a list or a number."""
    if isinstance(source, np.ndarray):
        # A new array object, so that reshaping the source in place cannot reshape the view.
        return HostStorage(source.view(np.ndarray))
    if _storage.is_tensor(source):
        tensor = source.detach()
        return DeviceStorage(tensor) if tensor.is_cuda else HostStorage(tensor.numpy())
    if _storage.is_device_array(source):
        return DeviceStorage(source)
    has_dlpack = hasattr(source, "__dlpack__")
    if has_dlpack and source.__dlpack_device__()[0] == _storage.CPU:
        return HostStorage(np.from_dlpack(source))
    if has_dlpack or hasattr(source, "__cuda_array_interface__"):
        import cupy

        return DeviceStorage(cupy.from_dlpack(source) if has_dlpack else cupy.asarray(source))
    if isinstance(source, list | tuple | range | int | float | complex | np.generic):
        return None
    return HostStorage(np.asarray(source))


def _layout_of(array: Any) -> Layout:
    strides = array.stride() if _storage.is_tensor(array) else array.strides
    steps = [abs(step) for step, extent in zip(strides, array.shape, strict=True) if extent > 1]
    return Layout.LayoutLeft if len(steps) > 1 and steps[0] < steps[-1] else Layout.LayoutRight


def owning(values: Any, dtype: Any = None) -> View:
    """A view that takes over a NumPy array which nothing else refers to."""
    if not (values.flags.forc and values.flags.writeable):
        values = values.copy()
    dtype = _dtypes.element_type(values.dtype if dtype is None else dtype)
    space, trait = MemorySpace.MemorySpaceDefault, Trait.TraitDefault
    return View._over(_storage.own(values), dtype, space, _layout_of(values), trait)


def array(source: Any, space: MemorySpace | None = None, layout: Layout | None = None) -> View:
    """A view that shares the memory of an array, or holds a copy of a list or a number.

    An array keeps its own space and layout, whatever is asked for.
    """
    if isinstance(source, View):
        return source
    storage = _storage_of(source)
    if storage is None:
        values = np.asarray(source)
        view = View(
            values.shape,
            values.dtype,
            space or MemorySpace.MemorySpaceDefault,
            layout or Layout.LayoutDefault,
        )
        view[...] = values
        return view
    if isinstance(storage, DeviceStorage):
        dtype, space = storage.dtype, MemorySpace.CudaSpace
    else:
        dtype, space = storage.array.dtype, MemorySpace.HostSpace
    return View._over(storage, dtype, space, _layout_of(storage.array), Trait.Unmanaged)


from_numpy = from_cupy = array


def asarray(
    source: Any, /, *, dtype: Any = None, device: None = None, copy: bool | None = None
) -> View:
    """As `array`, but with a copy if `copy` is true or `dtype` is not that of the source."""
    view = array(source)
    converts = dtype is not None and _dtypes.element_type(dtype) is not view.dtype
    is_copy = view is not source and view.trait is not Trait.Unmanaged
    if copy is False and (converts or is_copy):
        raise ValueError("asarray cannot avoid a copy of this source")
    if converts or (copy and not is_copy):
        return astype(view, view.dtype if dtype is None else dtype)
    return view


def astype(view: Any, dtype: Any) -> View:
    """A copy whose elements are converted to `dtype`."""
    values = host_values(view)
    return full(np.shape(values), values, dtype=dtype)


def zeros(shape: Shape, dtype: Any = None, *, device: None = None) -> View:
    return View(shape, _dtypes.float64 if dtype is None else dtype)


def ones(shape: Shape, dtype: Any = None, *, device: None = None) -> View:
    return full(shape, 1, _dtypes.float64 if dtype is None else dtype)


def full(shape: Shape, fill_value: Any, dtype: Any = None, *, device: None = None) -> View:
    values = host_values(fill_value)
    view = View(shape, np.asarray(values).dtype if dtype is None else dtype)
    view[...] = np.asarray(values, bool) if view.dtype is _dtypes.bool else values
    return view


def zeros_like(view: Any, dtype: Any = None, *, device: None = None) -> View:
    like = array(view)
    return zeros(like.shape, like.dtype if dtype is None else dtype)


def ones_like(view: Any, dtype: Any = None, *, device: None = None) -> View:
    return full_like(view, 1, dtype)


def full_like(view: Any, fill_value: Any, dtype: Any = None, *, device: None = None) -> View:
    like = array(view)
    return full(like.shape, fill_value, like.dtype if dtype is None else dtype)


def linspace(start: float, stop: float, num: int = 50) -> View:
    return owning(np.linspace(start, stop, num))


def logspace(start: float, stop: float, num: int = 50, base: float = 10) -> View:
    return owning(np.logspace(start, stop, num, base=base))
