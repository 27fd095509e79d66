"""Numbers and views, which behave one way in kernels and another on the host."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class State:
    in_kernel: bool = False
    pool: Any = None  # The random pool of the functor that is running.
    last_locals: dict[str, Any] = field(default_factory=dict)  # Of the function that last ended.


state = State()


@contextlib.contextmanager
def kernel_code() -> Iterator[None]:
    outer, state.in_kernel = state.in_kernel, True
    try:
        yield
    finally:
        state.in_kernel = outer


def stored(dtype: np.dtype[Any], value: Any) -> Any:
    """Converts as C++ does: floats truncate, and integers wrap."""
    if dtype.kind in "iu":
        return np.uint64(int(value) % 2**64).astype(dtype)
    return dtype.type(value)


def loaded(value: Any) -> Any:
    """Signed arithmetic is done in 64 bits, and booleans are Python's."""
    if isinstance(value, np.bool_):
        return bool(value)
    return np.int64(value) if isinstance(value, np.signedinteger) else value


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


class Dtype:
    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)

    def __call__(self, *parts: Any) -> Any:
        return loaded(stored(self.dtype, complex(*parts) if self.dtype.kind == "c" else parts[0]))


def element_type(dtype: Any) -> np.dtype[Any]:
    return np.dtype(np.int32 if dtype is int else dtype)


class View:
    def __init__(self, shape: Any, dtype: Any = float, *_: Any, **__: Any) -> None:
        self.data: Any = np.zeros(shape, element_type(dtype))

    @staticmethod
    def of(array: Any, dtype: Any = None, **_: Any) -> "View":
        view = View([])
        view.data = np.asarray(array, None if dtype is None else element_type(dtype))
        return view

    def __getitem__(self, index: Any) -> Any:
        item = self.data[index]
        if isinstance(item, np.ndarray):
            return View.of(item)
        return loaded(item) if state.in_kernel else item

    def __setitem__(self, index: Any, value: Any) -> None:
        self.data[index] = stored(self.data.dtype, value) if state.in_kernel else value

    def __getattr__(self, name: str) -> Any:
        return getattr(self.data, name)

    def __len__(self) -> int:
        return len(self.data)

    def __str__(self) -> str:
        return str(self.data)

    def rank(self) -> int:
        return int(self.data.ndim)

    def extent(self, axis: int) -> int:
        return int(self.data.shape[axis])

    def resize(self, axis: int, extent: int) -> None:
        old = self.data
        self.data = np.zeros((*old.shape[:axis], extent, *old.shape[axis + 1 :]), old.dtype)
        common = (*[slice(None)] * axis, slice(min(extent, old.shape[axis])))
        self.data[common] = old[common]


@dataclass
class Scratch:
    """Scratch memory that takes its element type from the annotation of its variable."""

    shape: tuple[int, ...]


@dataclass
class ViewType:
    """`View2D[T]`, `ScratchView1D[T]` and their like."""

    item: Any = None

    def __getitem__(self, item: Any) -> "ViewType":
        return ViewType(item)

    def __call__(self, _memory: None, *shape: int) -> Any:
        return Scratch(shape) if self.item is None else View(shape, self.item)

    def shmem_size(self, *shape: int) -> int:
        return int(View(shape, self.item).nbytes)


class Acc:
    def __class_getitem__(cls, item: Any) -> Any:
        return item


def convert(annotation: Any, value: Any) -> Any:
    """What a variable with this annotation holds after `value` is assigned to it."""
    if isinstance(value, Scratch):
        return View(value.shape, annotation.item)
    if not state.in_kernel:
        return value
    if isinstance(value, list) and getattr(annotation, "__origin__", None) is list:
        value[:] = [convert(annotation.__args__[0], item) for item in value]
    is_scalar = isinstance(annotation, Dtype) or annotation in (bool, int, float, complex)
    is_number = isinstance(value, int | float | complex | np.generic)
    return annotation(value) if is_scalar and is_number else value
