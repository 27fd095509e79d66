"""Which BLAS the compiled code loads."""

import functools
import importlib.util
import os
from pathlib import Path


@functools.cache
def locate() -> None:
    """Names the OpenBLAS that was installed with pk2cpp, unless the user has named another."""
    package = importlib.util.find_spec("scipy_openblas32")
    if package is not None and package.origin is not None:
        library = Path(package.origin).parent / "lib" / "libscipy_openblas.so"
        os.environ.setdefault("PK2CPP_BLAS", str(library))
