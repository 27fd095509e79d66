"""Builds the suite's C++ into one library, and calls it."""

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import PK2CPP, ROOT, compiler, libraries, output_of

from .workloads import Array

SUITE = Path(__file__).resolve().parent
EXAMPLES = ROOT / "examples"

# The parameters that these leave out are the indices of an MDRangePolicy.
SIGNATURES = {
    "workunits": ["stencil(new: Matrix, old: Matrix)", "transpose(flipped: Matrix, A: Matrix)"]
}


def translate(folder: Path) -> None:
    sources = [SUITE / "workunits.py", SUITE / "dataflow.py", EXAMPLES / "yax.py"]
    sources += [EXAMPLES / name / f"{name}.py" for name in ("gram_schmidt", "view_layouts")]
    for source in sources:
        flags = [f"--signature={signature}" for signature in SIGNATURES.get(source.stem, [])]
        output_of(PK2CPP, "--library", *flags, source, "-o", folder / f"{source.stem}.hpp")


def build(folder: Path) -> Path:
    translate(folder)
    command = [*compiler(), "-fPIC", f"-I{folder}", f"-I{EXAMPLES / 'gram_schmidt'}"]

    def compile_unit(name: str) -> Path:
        output_of(*command, "-c", SUITE / f"{name}.cpp", "-o", folder / f"{name}.o")
        return folder / f"{name}.o"

    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(compile_unit, ["generated", "by_hand", "limits"]))
    output_of(*command, "-shared", *objects, *libraries(), "-o", folder / "suite.so")
    return folder / "suite.so"


class Argument(ctypes.Structure):
    """A suite::Array."""

    _fields_ = [("data", ctypes.c_void_p), ("extents", ctypes.c_int64 * 3)]


class Library:
    def __init__(self, path: Path) -> None:
        self.functions = ctypes.CDLL(str(path))
        self.functions.suite_on_gpu.restype = ctypes.c_bool
        self.functions.suite_start()
        self.on_gpu: bool = self.functions.suite_on_gpu()

    def bind(self, name: str, *arrays: Array) -> Callable[[], float]:
        """The call waits for its kernels. The caller keeps the arrays alive."""
        arguments = (Argument * len(arrays))(
            *(
                Argument(array.data.ptr if self.on_gpu else array.ctypes.data, array.shape)
                for array in arrays
            )
        )
        function, fence = self.functions[name], self.functions.suite_fence
        result = ctypes.c_double()

        def call() -> float:
            function(arguments, ctypes.byref(result))
            fence()
            return result.value

        return call

    def kokkos_version(self) -> str:
        number = self.functions.suite_kokkos_version()
        return f"{number // 10000}.{number // 100 % 100}.{number % 100:02}"
