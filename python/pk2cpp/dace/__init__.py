"""DaCe's explicit-dataflow dialect. `python -m pk2cpp` serves this package as `dace`."""

from ._programs import SDFG, program
from ._scopes import DYNAMIC, define_local, define_local_scalar, map, mapscope, reduce, tasklet
from ._symbols import symbol
from ._types import (
    bool,
    complex64,
    complex128,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    ndarray,
    typeclass,
    uint8,
    uint16,
    uint32,
    uint64,
)

__all__ = [
    "DYNAMIC", "SDFG", "bool", "complex64", "complex128", "define_local", "define_local_scalar",
    "float32", "float64", "int8", "int16", "int32", "int64", "map", "mapscope", "ndarray",
    "program", "reduce", "symbol", "tasklet", "typeclass", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip
