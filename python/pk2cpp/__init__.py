"""Runs Python kernels as Kokkos C++, on a CPU or a GPU. `import pk2cpp as pk` stands in for
`import pykokkos as pk`; docs/python-api.md lists the names.
"""

# ruff: noqa: F401, I001
# fmt: off
import importlib as _importlib
import typing as _typing
from math import e, inf, nan, pi, tau

from . import linalg
from ._annotations import (
    Acc, ScratchView, ScratchView1D, ScratchView2D, ScratchView3D, ScratchView4D, ScratchView5D,
    ScratchView6D, ScratchView7D, ScratchView8D, TeamMember, View1D, View2D, View3D, View4D, View5D,
    View6D, View7D, View8D, cpp_auto,
)
from ._arrays import (
    array, asarray, astype, from_cupy, from_numpy, full, full_like, linspace, logspace, ones,
    ones_like, zeros, zeros_like,
)
from ._decorators import (
    ViewTypeInfo, callback, classtype, function, functor, main, workload, workunit,
)
from ._dispatch import (
    fence, finalize, flush, initialize, parallel_for, parallel_reduce, parallel_scan, precompile,
)
from ._dtypes import (
    DataType, DataTypeClass, bool, complex64, complex128, double, float, float32, float64,
    get_default_precision, int, int8, int16, int32, int64, real, set_default_precision, uint8,
    uint16, uint32, uint64,
)
from ._errors import KernelError, KernelWarning, ToolchainError, TranslationError
from ._functions import (
    abs, add, all, any, argmax, broadcast_view, ceil, col, conj, copyto, cos, divide, dot, equal,
    exp, exp2, expand_dims, find_max, finfo, floor, floor_divide, fmax, fmin, fmod, greater, hstack,
    iinfo, in1d, index, isfinite, isinf, isnan, log, log1p, log2, log10, logaddexp, logaddexp2,
    logical_and, logical_not, logical_or, logical_xor, matmul, mean, multiply, negative, np_matmul,
    positive, power, ravel, reciprocal, reshape, result_type, round, searchsorted, sign, sin, sqrt,
    square, subtract, sum, tan, tanh, transpose, true_divide, trunc, unique, var,
)
from ._host import Random_XorShift64_Pool, Random_XorShift1024_Pool, RandomPool, Timer, printf
from ._policies import (
    AUTO, Iterate, MDRangePolicy, PerTeam, PerThread, RangePolicy, Rank, TeamPolicy,
)
from ._reducers import BAnd, BOr, LAnd, LOr, Max, MaxLoc, Min, MinLoc, MinMax, MinMaxLoc, Prod, Sum
from ._sorting import BinOp, BinOp1D, BinOp3D, BinSort
from ._spaces import (
    ExecutionSpace, ExecutionSpaceInstance, Layout, MemorySpace, Trait, disable_uvm, enable_uvm,
    get_default_layout, get_default_memory_space, get_default_space, is_host_execution_space,
    is_uvm_enabled, set_default_space, set_device_id,
)
from ._view import Subview, View, ViewType
# fmt: on

Default = ExecutionSpace.Default
Serial = ExecutionSpace.Serial
OpenMP = ExecutionSpace.OpenMP
Threads = ExecutionSpace.Threads
Cuda = ExecutionSpace.Cuda
HIP = ExecutionSpace.HIP
SYCL = ExecutionSpace.SYCL
Debug = ExecutionSpace.Debug
DebugOpenMP = ExecutionSpace.DebugOpenMP
DebugCuda = ExecutionSpace.DebugCuda
DebugHIP = ExecutionSpace.DebugHIP

MemorySpaceDefault = MemorySpace.MemorySpaceDefault
HostSpace = MemorySpace.HostSpace
CudaSpace = MemorySpace.CudaSpace
CudaUVMSpace = MemorySpace.CudaUVMSpace
HIPSpace = MemorySpace.HIPSpace
HIPManagedSpace = MemorySpace.HIPManagedSpace
OpenMPTargetSpace = MemorySpace.OpenMPTargetSpace

LayoutDefault = Layout.LayoutDefault
LayoutLeft = Layout.LayoutLeft
LayoutRight = Layout.LayoutRight

TraitDefault = Trait.TraitDefault
Atomic = Trait.Atomic
RandomAccess = Trait.RandomAccess
Restrict = Trait.Restrict
Unmanaged = Trait.Unmanaged

# Most programs never reach these from Python, so their modules load on first use.
if _typing.TYPE_CHECKING:
    from ._debug.kernel_names import *  # noqa: F403
    from ._extensions import compile_into_module as compile_into_module
    from ._include import include as include
    from ._workloads import execute as execute

    _math: _typing.Callable[..., _typing.Any] = abs
    asin = acos = atan = atan2 = sinh = cosh = asinh = acosh = atanh = expm1 = pow = rsqrt = _math
    cbrt = rint = hypot = fabs = remainder = modf = copysign = erf = erfc = lgamma = tgamma = _math
    degrees = radians = cyl_bessel_j0 = cyl_bessel_j1 = _math
else:
    _ATOMIC_OPERATIONS = "add sub mul div mod min max and or xor lshift rshift".split()
    _KERNEL_NAMES = [
        *(f"atomic_{form}{name}" for form in ("", "fetch_") for name in _ATOMIC_OPERATIONS),
        *"atomic_increment atomic_decrement atomic_exchange atomic_compare_exchange".split(),
        *"TeamThreadRange ThreadVectorRange TeamVectorRange TeamThreadMDRange single".split(),
        *"rand inclusive_scan lower_bound upper_bound".split(),
    ]
    _MATH_NAMES = """asin acos atan atan2 sinh cosh asinh acosh atanh expm1 pow rsqrt cbrt rint
        hypot fabs remainder modf copysign erf erfc lgamma tgamma degrees radians
        cyl_bessel_j0 cyl_bessel_j1""".split()
    _MODULE_OF = {
        "compile_into_module": "._extensions",
        "execute": "._workloads",
        "include": "._include",
        **dict.fromkeys(_KERNEL_NAMES, "._debug.kernel_names"),
        **dict.fromkeys(_MATH_NAMES, "._debug.mathematics"),
    }

    __all__ = sorted(name for name in [*globals(), *_MODULE_OF] if not name.startswith("_"))

    def __getattr__(name: str) -> _typing.Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = _importlib.import_module(_MODULE_OF[name], __name__)
        value = module.FUNCTIONS[name] if name in _MATH_NAMES else getattr(module, name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
