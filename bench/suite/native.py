"""Builds the suite's C++ into one library, and calls it."""

import ctypes
import shlex
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .workloads import Array

SUITE = Path(__file__).resolve().parent
EXAMPLES = SUITE.parent.parent / "examples"
YAX = EXAMPLES / "yax.py"

# The parameters that these leave out are the indices of an MDRangePolicy.
SIGNATURES = {
    "workunits": ["stencil(new: Matrix, old: Matrix)", "transpose(flipped: Matrix, A: Matrix)"]
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def translate(pk2cpp: Path, yax: Path, folder: Path) -> None:
    sources = [
        SUITE / "workunits.py",
        SUITE / "dataflow.py",
        Path(shutil.copy(yax, folder / "yax.py")),
    ]
    sources += [EXAMPLES / name / f"{name}.py" for name in ("gram_schmidt", "view_layouts")]
    for source in sources:
        flags = [f"--signature={signature}" for signature in SIGNATURES.get(source.stem, [])]
        output_of(pk2cpp, "--library", *flags, source, "-o", folder / f"{source.stem}.hpp")


def build(pk2cpp: Path, yax: Path, folder: Path) -> Path:
    translate(pk2cpp, yax, folder)
    compiler = shlex.split(output_of(pk2cpp, "config", "--cxx", "--cxxflags"))
    compiler += ["-fPIC", f"-I{folder}", f"-I{EXAMPLES / 'gram_schmidt'}"]

    def compile_unit(name: str) -> Path:
        output_of(*compiler, "-c", SUITE / f"{name}.cpp", "-o", folder / f"{name}.o")
        return folder / f"{name}.o"

    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(compile_unit, ["generated", "by_hand", "limits"]))
    libraries = shlex.split(output_of(pk2cpp, "config", "--ldflags"))
    output_of(*compiler, "-shared", *objects, *libraries, "-o", folder / "suite.so")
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
