"""Runs Python kernels as Kokkos C++, on a CPU or a GPU. `import pk2cpp as pk` stands in for
`import pykokkos as pk`; docs/python-api.md lists the names.
"""

# ruff: noqa: F405, I001
# fmt: off
import importlib as _importlib
import typing as _typing
from math import e, inf, nan, pi, tau

from . import _publishing, linalg
from ._language.annotations import (
    Acc, ScratchView, ScratchView1D, ScratchView2D, ScratchView3D, ScratchView4D, ScratchView5D,
    ScratchView6D, ScratchView7D, ScratchView8D, TeamMember, View1D, View2D, View3D, View4D, View5D,
    View6D, View7D, View8D, cpp_auto,
)
from ._language.decorators import (
    ViewTypeInfo, callback, classtype, function, functor, main, workload, workunit,
)
from ._language.philox import Philox
from ._language.policies import (
    AUTO, ExecutionPolicy, Iterate, MDRangePolicy, PerTeam, PerThread, RangePolicy, Rank,
    TeamPolicy,
)
from ._language.pools import Random_XorShift64_Pool, Random_XorShift1024_Pool, RandomPool
from ._language.printing import printf
from ._language.reducers import (
    BAnd, BOr, LAnd, LOr, Max, MaxLoc, Min, MinLoc, MinMax, MinMaxLoc, Prod, Reducer, Sum,
)
from ._launching.dispatch import parallel_for, parallel_reduce, parallel_scan, precompile
from ._launching.jit import jit
from ._runtime.errors import KernelError, KernelWarning, ToolchainError, TranslationError
from ._runtime.lifetime import Timer, fence, finalize, flush, initialize
from ._runtime.spaces import (
    DeviceExecutionSpace, ExecutionSpace, ExecutionSpaceInstance, HostParallelExecutionSpace,
    HostSerialExecutionSpace, Layout, MemorySpace, Trait, disable_uvm, enable_uvm,
    get_default_layout, get_default_memory_space, get_default_space, is_host_execution_space,
    is_uvm_enabled, set_default_space, set_device_id,
)
from ._views.creation import (
    array, asarray, astype, from_cupy, from_numpy, full, full_like, linspace, logspace, ones,
    ones_like, zeros, zeros_like,
)
from ._views.dtypes import (
    DataType, DataTypeClass, bool, complex64, complex128, double, float, float32, float64,
    get_default_precision, int, int8, int16, int32, int64, real, set_default_precision, uint8,
    uint16, uint32, uint64,
)
from ._views.functions import (
    abs, add, all, any, argmax, broadcast_view, ceil, col, conj, copyto, cos, divide, dot, equal,
    exp, exp2, expand_dims, find_max, finfo, floor, floor_divide, fmax, fmin, fmod, greater, hstack,
    iinfo, in1d, index, isfinite, isinf, isnan, log, log1p, log2, log10, logaddexp, logaddexp2,
    logical_and, logical_not, logical_or, logical_xor, matmul, mean, multiply, negative, np_matmul,
    positive, power, ravel, reciprocal, reshape, result_type, round, searchsorted, sign, sin, sqrt,
    square, subtract, sum, tan, tanh, transpose, true_divide, trunc, unique, var,
)
# Not in __all__, where they would hide a program's own max, sort or inspect.
from ._views.functions import (
    argmin as argmin, argsort as argsort, max as max, min as min, sort as sort,
)
from ._launching.inspection import Inspection as Inspection, inspect as inspect
from ._runtime.profiling import (
    KernelProfile as KernelProfile, Profile as Profile, profile as profile,
)
from ._runtime.settings import options as options
from ._views.sorting import BinOp, BinOp1D, BinOp3D, BinSort
from ._views.view import Subview, View, ViewType, _unpickle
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

__all__ = [
    "AUTO", "Acc", "Atomic", "BAnd", "BOr", "BinOp", "BinOp1D", "BinOp3D", "BinSort", "Cuda",
    "CudaSpace", "CudaUVMSpace", "DataType", "DataTypeClass", "Debug", "DebugCuda", "DebugHIP",
    "DebugOpenMP", "Default", "DeviceExecutionSpace", "ExecutionPolicy", "ExecutionSpace",
    "ExecutionSpaceInstance", "HIP", "HIPManagedSpace", "HIPSpace", "HostParallelExecutionSpace",
    "HostSerialExecutionSpace", "HostSpace", "Iterate", "KernelError", "KernelWarning", "LAnd",
    "LOr", "Layout", "LayoutDefault", "LayoutLeft", "LayoutRight", "MDRangePolicy", "Max", "MaxLoc",
    "MemorySpace", "MemorySpaceDefault", "Min", "MinLoc", "MinMax", "MinMaxLoc", "OpenMP",
    "OpenMPTargetSpace", "PerTeam", "PerThread", "Philox", "Prod", "RandomAccess", "RandomPool",
    "Random_XorShift1024_Pool", "Random_XorShift64_Pool", "RangePolicy", "Rank", "Reducer",
    "Restrict", "SYCL", "ScratchView", "ScratchView1D", "ScratchView2D", "ScratchView3D",
    "ScratchView4D", "ScratchView5D", "ScratchView6D", "ScratchView7D", "ScratchView8D", "Serial",
    "Subview", "Sum", "TeamMember", "TeamPolicy", "TeamThreadMDRange", "TeamThreadRange",
    "TeamVectorRange", "ThreadVectorRange", "Threads", "Timer", "ToolchainError", "Trait",
    "TraitDefault", "TranslationError", "Unmanaged", "View", "View1D", "View2D", "View3D", "View4D",
    "View5D", "View6D", "View7D", "View8D", "ViewType", "ViewTypeInfo", "abs", "acos", "acosh",
    "add", "all", "any", "argmax", "array", "asarray", "asin", "asinh", "astype", "atan", "atan2",
    "atanh", "atomic_add", "atomic_and", "atomic_compare_exchange", "atomic_decrement",
    "atomic_div", "atomic_exchange", "atomic_fetch_add", "atomic_fetch_and", "atomic_fetch_div",
    "atomic_fetch_lshift", "atomic_fetch_max", "atomic_fetch_min", "atomic_fetch_mod",
    "atomic_fetch_mul", "atomic_fetch_or", "atomic_fetch_rshift", "atomic_fetch_sub",
    "atomic_fetch_xor", "atomic_increment", "atomic_lshift", "atomic_max", "atomic_min",
    "atomic_mod", "atomic_mul", "atomic_or", "atomic_rshift", "atomic_sub", "atomic_xor", "bool",
    "broadcast_view", "callback", "cbrt", "ceil", "classtype", "col", "compile_into_module",
    "complex128", "complex64", "conj", "copysign", "copyto", "cos", "cosh", "cpp_auto",
    "cyl_bessel_j0", "cyl_bessel_j1", "degrees", "disable_uvm", "divide", "dot", "double", "e",
    "enable_uvm", "equal", "erf", "erfc", "execute", "exp", "exp2", "expand_dims", "expm1", "fabs",
    "fence", "finalize", "find_max", "finfo", "float", "float32", "float64", "floor",
    "floor_divide", "flush", "fmax", "fmin", "fmod", "from_cupy", "from_numpy", "full", "full_like",
    "function", "functor", "get_default_layout", "get_default_memory_space",
    "get_default_precision", "get_default_space", "greater", "hstack", "hypot", "iinfo", "in1d",
    "include", "inclusive_scan", "index", "inf", "initialize", "int", "int16", "int32", "int64",
    "int8", "is_host_execution_space", "is_uvm_enabled", "isfinite", "isinf", "isnan", "jit",
    "kokkos_manager", "lgamma", "linalg", "linspace", "log", "log10", "log1p", "log2", "logaddexp",
    "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor", "logspace",
    "lower_bound", "main", "matmul", "mean", "modf", "multiply", "nan", "negative", "np_matmul",
    "ones", "ones_like", "parallel_for", "parallel_reduce", "parallel_scan", "pi", "positive",
    "pow", "power", "precompile", "printf", "radians", "rand", "ravel", "real", "reciprocal",
    "remainder", "reshape", "result_type", "rint", "round", "rsqrt", "searchsorted",
    "set_default_precision", "set_default_space", "set_device_id", "sign", "sin", "single", "sinh",
    "sqrt", "square", "subtract", "sum", "tan", "tanh", "tau", "tgamma", "transpose", "true_divide",
    "trunc", "uint16", "uint32", "uint64", "uint8", "unique", "upper_bound", "var", "workload",
    "workunit", "zeros", "zeros_like",
]  # fmt: skip

_publishing.publish(__name__, _unpickle, *map(globals().get, __all__))
_publishing.publish(__name__, Inspection, KernelProfile, Profile, inspect, options, profile)
_publishing.answer_for(
    __name__, "_arrays", "_debug", "_debug.kernel_names", "_dispatch", "_extensions", "_functions",
    "_host", "_include", "_policies", "_reducers", "_sorting", "_spaces", "_view",
    "_workloads",
)  # fmt: skip
_publishing.publish_privately(__name__, "_annotations", type(cpp_auto))
_publishing.publish_privately(__name__, "_decorators", type(workunit))
_publishing.publish_privately(__name__, "_dtypes", type(DataType))

# Most programs never reach these from Python, so their modules load on first use.
if _typing.TYPE_CHECKING:
    from ._interpreter.pykokkos.kernel_names import *  # noqa: F403
    from ._runtime.extensions import compile_into_module
    from ._language.include import include
    from . import kokkos_manager
    from ._launching.workloads import execute

    _math: _typing.Callable[..., _typing.Any] = abs
    asin = acos = atan = atan2 = sinh = cosh = asinh = acosh = atanh = expm1 = pow = rsqrt = _math
    cbrt = rint = hypot = fabs = remainder = modf = copysign = erf = erfc = lgamma = tgamma = _math
    degrees = radians = cyl_bessel_j0 = cyl_bessel_j1 = _math
else:
    _MODULES = {
        "compile_into_module": "._runtime.extensions",
        "execute": "._launching.workloads",
        "include": "._language.include",
    }

    def __getattr__(name: str) -> _typing.Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "kokkos_manager":
            return _importlib.import_module(f".{name}", __name__)
        path = _MODULES.get(name, "._interpreter.pykokkos.kernel_names")
        module = _importlib.import_module(path, __name__)
        if name in _MODULES or name in module.__all__:
            value = getattr(module, name)
        else:
            value = _importlib.import_module("._interpreter.mathematics", __name__).FUNCTIONS[name]
        _publishing.publish(__name__, value)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
