"""The peers of a race. Each knows every extent and number as a constant, and may regroup sums."""

import ast
import inspect
import math
import textwrap
import types
from collections.abc import Callable
from typing import Any

from .races import Call, Race

C_TYPES = {
    "float64": "double",
    "float32": "float",
    "int64": "long long",
    "int32": "int",
    "uint8": "unsigned char",
    "uint64": "unsigned long long",
}


def arrays_among(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if hasattr(value, "strides")}


class _Constants(ast.NodeTransformer):
    def __init__(self, arguments: dict[str, Any]) -> None:
        arrays = arrays_among(arguments)
        self.values = {name: value for name, value in arguments.items() if name not in arrays}
        for name, array in arrays.items():
            self.values[f"len({name})"] = len(array)
            self.values |= {f"{name}.shape[{axis}]": n for axis, n in enumerate(array.shape)}

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr) and ast.unparse(node) in self.values:
            return ast.Constant(self.values[ast.unparse(node)])
        return self.generic_visit(node)


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef:
    (tree,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(tree, ast.FunctionDef)
    return tree


def numba_peers(race: Race, arguments: dict[str, Any]) -> list[Call]:
    """With and without fastmath."""
    import numba

    arrays = arrays_among(arguments)
    function = race.numba or race.spelled_out or race.kernel
    statements = [_Constants(arguments).visit(each) for each in definition_of(function).body]
    body = "\n".join(map(ast.unparse, statements))
    if race.numba is None:
        loops = list(zip(race.index_names(), race.ranges, strict=True))
        for depth, (index, bounds) in reversed(list(enumerate(loops))):
            header = f"for {index} in {'range' if depth else 'prange'}{bounds}:\n"
            body = header + textwrap.indent(body, "    ")
        if race.reduces:
            total = list(inspect.signature(race.kernel).parameters)[len(loops)]
            body = f"{total} = 0.0\n{body}\nreturn {total}"
    source = f"def peer({', '.join(arrays)}):\n{textwrap.indent(body, '    ')}"

    def compiled(fastmath: bool) -> Call:
        options = {"fastmath": fastmath, "error_model": "numpy"}
        names = dict(function.__globals__, prange=numba.prange, workers=numba.get_num_threads())
        for name, value in list(names.items()):
            if isinstance(value, types.FunctionType) and value.__module__ == function.__module__:
                helper = types.FunctionType(value.__code__, names, name)
                names[name] = numba.njit(helper, forceinline=True, **options)
        exec(source, names)
        peer = numba.njit(names["peer"], parallel=True, **options)
        return lambda: peer(*arrays.values())

    return [compiled(False), compiled(True)]


def cuda_peers(race: Race, arguments: dict[str, Any]) -> list[Call]:
    """With blocks of 128 and of 256 threads."""
    import cupy

    arrays = arrays_among(arguments)
    result = cupy.zeros(1)
    lines = [
        f"constexpr auto {name} = {value!r};"
        for name, value in (arguments | race.constants).items()
        if name not in arrays
    ]
    parameters = ["double* result"]
    for name, array in arrays.items():
        qualifier = "" if name in race.outputs else "const "
        parameters.append(f"{qualifier}{C_TYPES[array.dtype.name]}* __restrict__ {name}_")
        axes = [f"a{axis}" for axis in range(array.ndim)]
        steps = [stride // array.itemsize for stride in array.strides]
        offset = " + ".join(f"({axis}) * {step}" for axis, step in zip(axes, steps, strict=True))
        lines.append(f"#define {name}({', '.join(axes)}) {name}_[{offset}]")
        lines += [f"constexpr int {name}_{axis} = {n};" for axis, n in enumerate(array.shape)]
    count = race.lanes
    indices = []
    for index, (start, stop) in reversed(list(zip(race.index_names(), race.ranges, strict=True))):
        indices.append(f"const int {index} = {start} + t / {count} % {stop - start};")
        count *= stop - start
    ending = ""
    if race.reduces:
        ending = """for (int d = 16; d > 0; d /= 2) total += __shfl_xor_sync(~0u, total, d);
            __shared__ double sum; if (threadIdx.x == 0) sum = 0; __syncthreads();
            if (threadIdx.x % 32 == 0) atomicAdd(&sum, total);
            __syncthreads(); if (threadIdx.x == 0) atomicAdd(result, sum);"""
    source = "\n".join(lines) + textwrap.dedent(f"""
        extern "C" __global__ void peer({", ".join(parameters)}) {{
          const int t = blockIdx.x * blockDim.x + threadIdx.x, lane = t % {race.lanes};
          double total = 0;
          if (t < {count}) {{ {" ".join(indices)} {race.cuda} }}
          {ending}
        }}""")
    kernel = cupy.RawKernel(source, "peer")

    def launch(block: int) -> Call:
        def call() -> float | None:
            if race.reduces:
                result.fill(0)
            kernel((math.ceil(count / block),), (block,), (result, *arrays.values()))
            return float(result[0]) if race.reduces else None

        return call

    return [launch(128), launch(256)]
