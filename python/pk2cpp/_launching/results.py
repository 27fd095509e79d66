"""Gives the arrays that an array function returns the kind of its arguments."""

import sys
from typing import Any

import numpy as np

from .. import _core
from .._views.creation import array as as_view
from .._views.view import View

Axes = tuple[int, ...]


def _library_of(model: Any) -> str:
    homes = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    return next((name for name in ("cupy", "torch", "jax") if name in homes), "numpy")


class _Memory:
    """Describes memory to an array library, and keeps its owner alive for that."""

    def __init__(
        self, owner: Any, address: int, shape: Axes, strides: Axes, dtype: Any, locked: bool = False
    ) -> None:
        self.owner = owner
        self.__array_interface__ = self.__cuda_array_interface__ = {
            "data": (address, locked),
            "shape": shape,
            "strides": strides,
            "typestr": np.dtype(dtype).str,
            "version": 3,
        }


def window_on(array: Any, offset: int, shape: Axes, strides: Axes) -> Any:
    """Other elements in the memory of an argument. The offset and the strides are in bytes."""
    library = _library_of(array)
    if library == "cupy":
        return type(array)(shape, array.dtype, array.data + offset, strides)
    if library == "torch":
        size = array.element_size()
        start = array.storage_offset() + offset // size
        return array.as_strided(shape, [stride // size for stride in strides], start)
    if library != "numpy":
        raise TypeError(f"cannot return a part of a {library} array; return a .copy() of it")
    host = np.asarray(array)
    address, locked = host.__array_interface__["data"]
    memory = _Memory(host, address + offset, shape, strides, host.dtype, locked)
    return from_host(array, np.asarray(memory))


def from_host(model: Any, array: np.ndarray) -> Any:
    library = _library_of(model)
    if library == "torch":
        return sys.modules["torch"].from_numpy(array if min(array.strides) >= 0 else array.copy())
    if library == "jax":
        return sys.modules["jax.numpy"].asarray(array)
    return as_view(array) if isinstance(model, View) else array


def _download(address: int, shape: Axes, strides: Axes, dtype: str, device: int) -> np.ndarray:
    if 0 in shape:
        return np.empty(shape, dtype)
    reaches = [stride * (extent - 1) for extent, stride in zip(shape, strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    size = np.dtype(dtype).itemsize
    memory = np.empty(sum(map(abs, reaches)) // size + 1, dtype)
    _core.download(device, memory.ctypes.data, address - before, memory.nbytes)
    return np.ndarray(shape, dtype, memory, before, strides)


def from_device(
    model: Any, address: int, shape: Axes, strides: Axes, dtype: str, device: int, owner: Any
) -> Any:
    library = _library_of(model)
    if library == "cupy":
        cupy = sys.modules["cupy"]
        memory = cupy.cuda.UnownedMemory(address, 0, owner, device)
        return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0), strides)
    if library == "torch" and model.is_cuda and min(strides) >= 0:
        memory = _Memory(owner, address, shape, strides, dtype)
        return sys.modules["torch"].as_tensor(memory, device=model.device)
    array = from_host(model, _download(address, shape, strides, dtype, device))
    return array.to(model.device) if library == "torch" else array
