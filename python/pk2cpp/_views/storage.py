"""Where a view's elements are: in host memory, mirrored on a device, or in a device array."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _core

Array = np.ndarray[Any, np.dtype[Any]]

# DLPack's device types.
CPU = 1
CUDA = 2
PINNED = 3


class HostStorage:
    """A NumPy array and no more. Its methods are those of every kind of storage."""

    __slots__ = ("array",)
    mirror: Any = None

    def __init__(self, array: Any) -> None:
        self.array = array

    def part(self, key: Any) -> HostStorage:
        """The storage of a slice, which shares this memory."""
        return HostStorage(self.array[key])

    def transposed(self) -> HostStorage:
        return HostStorage(self.array.T)

    def read(self) -> Array:
        """The current values on the host, to look at now and not to keep."""
        array: Array = self.array
        return array

    def element(self, key: Any) -> Any:
        """One element, or a copy of those that a mask or a list of indices picks."""
        return self.read()[key]

    def write(self, key: Any, value: Any) -> None:
        self.array[key] = value

    def can_alias_on_host(self) -> bool:
        return True

    def share(self) -> Array:
        """A NumPy array that the user may keep: an alias, or failing that a read-only copy."""
        array: Array = self.array
        return array

    def is_on_device(self) -> bool:
        """Whether work on all the elements is best done on the device."""
        return False

    def is_same_as(self, other: HostStorage) -> bool:
        """Whether both are the very same elements of one mirrored array."""
        if self.mirror is None or self.mirror is not other.mirror:
            return False
        return bool(self.array.__array_interface__ == other.array.__array_interface__)

    def _snapshot(self) -> Array:
        copy: Array = np.array(self.read())
        copy.flags.writeable = False
        return copy


class _HostLease:
    """The base of a NumPy alias: while it lives, launches keep the host's side up to date."""

    __slots__ = ("__array_struct__", "mirror")

    def __init__(self, mirror: _core.Mirror, array: Array) -> None:
        self.__array_struct__ = array.__array_struct__
        self.mirror = mirror
        mirror.host_leases += 1

    def __del__(self) -> None:
        try:
            self.mirror.to_host(True)  # The alias may have been written since the last launch.
        finally:
            self.mirror.host_leases -= 1


class _DeviceLease:
    """The owner of exported device memory: while it lives, the device's side is the truth."""

    __slots__ = ("mirror",)

    def __init__(self, mirror: _core.Mirror) -> None:
        self.mirror = mirror
        mirror.device_leases += 1

    def __del__(self) -> None:
        try:
            self.mirror.to_device(True, 0)
        finally:
            self.mirror.device_leases -= 1


class MirroredStorage(HostStorage):
    """Part of a NumPy array that has, or may get, a copy on a device.

    Writes through an alias cannot be seen, so only one side has aliases at a time.
    """

    __slots__ = ("mirror", "root")

    def __init__(self, array: Array, root: Array, mirror: _core.Mirror) -> None:
        self.array = array
        self.root = root
        self.mirror = mirror

    def part(self, key: Any) -> HostStorage:
        return MirroredStorage(self.array[key], self.root, self.mirror)

    def transposed(self) -> HostStorage:
        return MirroredStorage(self.array.T, self.root, self.mirror)

    def read(self) -> Array:
        self.mirror.to_host(False)
        array: Array = self.array
        return array

    def write(self, key: Any, value: Any) -> None:
        self.mirror.to_host(True)
        try:
            self.array[key] = value
        finally:
            if self.mirror.device_leases:
                self.mirror.to_device(False, 0)

    def can_alias_on_host(self) -> bool:
        return not self.mirror.device_leases

    def share(self) -> Array:
        if self.mirror.device_leases:
            return self._snapshot()
        self.mirror.to_host(True)
        return np.asarray(_HostLease(self.mirror, self.array))

    def is_on_device(self) -> bool:
        return bool(self.mirror.device >= 0 and not self.mirror.host_leases)

    def device_address(self, write: bool) -> int:
        """Where the first element is on the device, whose copy this brings up to date."""
        offset = self.array.ctypes.data - self.root.ctypes.data if self.array.size else 0
        address: int = self.mirror.to_device(write, offset)
        return address

    def lease_device(self) -> tuple[int, object]:
        """The device address, and an object that keeps it valid and current."""
        self.mirror.host_turn = None
        if self.mirror.host_leases:
            raise BufferError(
                "a view cannot be exported to the device while a NumPy array shares its host "
                "memory: first delete what came from .data, from a row or from np.asarray"
            )
        return self.device_address(True), _DeviceLease(self.mirror)

    def to_cupy(self, cupy: Any, write: bool) -> Any:
        """The device's side as a CuPy array, to use now and not to keep."""
        return cupy.from_dlpack(_Loan(self, self.device_address(write)))


class _Loan:
    """Shows device memory to a DLPack consumer without counting as an alias of it."""

    def __init__(self, storage: MirroredStorage, address: int) -> None:
        self.storage = storage
        self.address = address

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.storage.mirror.device

    def __dlpack__(self, *, stream: int | None = None, max_version: Any = None, **_: Any) -> Any:
        return export_device(self.storage, self.address, self.storage, stream, max_version)


def export_device(
    storage: MirroredStorage, address: int, owner: object, stream: int | None, max_version: Any
) -> Any:
    versioned = max_version is not None and max_version[0] >= 1
    device = storage.mirror.device
    return _core.export_device(address, storage.array, device, owner, stream, versioned)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_device_array(value: object) -> bool:
    """Whether this is a CuPy array or a PyTorch tensor on a GPU."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(value, cupy.ndarray):
        return True
    return is_tensor(value) and getattr(value, "is_cuda", False)


def download(array: Any) -> Array:
    """A host copy of a device array."""
    copy: Array = array.detach().cpu().numpy() if is_tensor(array) else array.get()
    return copy


class DeviceStorage(HostStorage):
    """A CuPy array or a CUDA tensor. It has no host side: each access is a transfer."""

    __slots__ = ()

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(str(self.array.dtype).removeprefix("torch."))

    def part(self, key: Any) -> HostStorage:
        return DeviceStorage(self.array[key])

    def transposed(self) -> HostStorage:
        return DeviceStorage(self.array.T)

    def read(self) -> Array:
        return download(self.array)

    def element(self, key: Any) -> Any:
        return download(self.array[key])[()]

    def write(self, key: Any, value: Any) -> None:
        if not is_device_array(value):
            value = np.array(value, self.dtype)
        if is_tensor(self.array):
            torch = sys.modules["torch"]
            self.array[key] = torch.as_tensor(value, device=self.array.device)
        else:
            with self.array.device:
                self.array[key] = sys.modules["cupy"].asarray(value)

    def can_alias_on_host(self) -> bool:
        return False

    def share(self) -> Array:
        return self._snapshot()

    def is_on_device(self) -> bool:
        return True

    def to_cupy(self, cupy: Any, write: bool) -> Any:
        return cupy.from_dlpack(self.array.detach()) if is_tensor(self.array) else self.array


def own(array: Array, zero: bool = False) -> HostStorage:
    """The storage for a contiguous array that nothing else refers to."""
    if not _core.has_device():
        return HostStorage(array)
    return MirroredStorage(array, array, _core.Mirror(array, zero))


def bare(array: Any) -> tuple[Any, str | None]:
    """An array that means just what its memory holds, and why no store may go there, if so.

    Where there is no such array, this gives None and the reason.
    """
    if is_tensor(array):
        if array.is_conj():
            return None, "its conjugation is pending; pass .resolve_conj()"
        if array.is_neg():
            return None, "its negation is pending; pass .resolve_neg()"
        if array.requires_grad:
            is_watched = sys.modules["torch"].is_grad_enabled()
            reason = "requires a gradient; pass .detach(), or launch under torch.no_grad()"
            return array.detach(), reason if is_watched else None
    elif isinstance(array, np.ndarray) and "numpy.ma" in sys.modules and np.ma.is_masked(array):
        return None, "it has masked elements; pass .filled(value), or .data and .mask"
    return array, None


def storage_of(source: Any) -> HostStorage | None:
    """The memory of an array from any library, or None for a list or a number."""
    plain, reason = bare(source)
    if plain is None and reason:
        raise TypeError(f"cannot make a view of this array: {reason}")
    if isinstance(source, np.ndarray):
        # A new array object, so that reshaping the source in place cannot reshape the view.
        return HostStorage(source.view(np.ndarray))
    if is_tensor(source) and source.is_cuda:
        return DeviceStorage(source if reason else plain)
    if is_tensor(source):
        array = plain.numpy()
        if reason:
            array.flags.writeable = False
        return HostStorage(array)
    if is_device_array(source):
        return DeviceStorage(source)
    has_dlpack = hasattr(source, "__dlpack__")
    if has_dlpack and source.__dlpack_device__()[0] in (CPU, PINNED):
        return HostStorage(_core.import_on_host(source))
    if has_dlpack or hasattr(source, "__cuda_array_interface__"):
        import cupy

        return DeviceStorage(cupy.from_dlpack(source) if has_dlpack else cupy.asarray(source))
    if isinstance(source, list | tuple | range | int | float | complex | np.generic):
        return None
    return HostStorage(np.asarray(source))
