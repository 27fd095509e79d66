"""PyKokkos's module paths, for programs that import from them. The names are pk2cpp's own."""

from typing import Any

import pk2cpp


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(pk2cpp, name)
