"""Packs kernels into one program, which prints a line for each kernel and each of its rows.

A launch costs far more compile time than a function, so two workunits call nearly all kernels.
"""

from kernels import HELPERS, INPUTS, Kernel, Shape, annotation
from reference import BOUNDS, ROWS, TABLE, Result

Case = tuple[Kernel, dict[int, Result]]

NAMES = ", ".join(INPUTS)
COLUMNS = ", ".join(f"all_{name}" for name in INPUTS)
ARRAYS = f"{COLUMNS}, table, masks, integers, floats"
PASS_ARRAYS = ", ".join(f"{name}={name}" for name in ARRAYS.split(", "))

TEMPLATE = """\
import math

import numpy as np
import pykokkos as pk

{helpers}

{kernels}


@pk.workunit
def call_functions(case, {arrays}):
    slot, row = divmod(case, {rows})
    if not masks[slot] >> row & 1:
        return
    {load}
    log = integers[slot, row, 1:]
{functions}
    integers[slot, row, 0], floats[slot, row, 0], floats[slot, row, 1] = result


@pk.workunit
def call_vector_reductions(team, {arrays}):
    slot, row = divmod(team.league_rank(), {rows})
    if not masks[slot] >> row & 1:
        return
    {load}
{vectors}

    def publish():
        integers[slot, row, 0], floats[slot, row, 0], floats[slot, row, 1] = result

    pk.single(pk.PerTeam(team), publish)


def main():
    {columns}
    table = np.array({table}, dtype=np.int32)
    seeds = np.array({seeds})
    masks = np.array({masks})
    bounds = np.array({bounds})
    integers = np.zeros((len(masks), {rows}, 2), dtype=np.int64)
    floats = np.zeros((len(masks), {rows}, 2))
    pk.parallel_for(len(masks) * {rows}, call_functions, {pass_arrays})
    pk.parallel_for(pk.TeamPolicy(len(masks) * {rows}, 1, 8), call_vector_reductions, {pass_arrays})
    for row in range({rows}):
        policy = pk.RangePolicy(bounds[row, 0], bounds[row, 1])
{launches}
    for slot in range(len(masks)):
        for row in range({rows}):
            if masks[slot] >> row & 1:
                whole, real = integers[slot, row, :], floats[slot, row, :]
                print(seeds[slot], row, whole[0], real[0], real[1], whole[1])


if __name__ == "__main__":
    main()
"""


def dispatch(kernels: list[Kernel], shape: Shape, arguments: str) -> str:
    lines: list[str] = []
    for slot, kernel in enumerate(kernels):
        if kernel.shape is shape:
            keyword = "elif" if lines else "if"
            lines += [
                f"    {keyword} slot == {slot}:",
                f"        result = {kernel.name}({arguments})",
            ]
    if not lines:
        return "    result = (0, 0.0, 0.0)\n    return"
    return "\n".join([*lines, "    else:", "        return"])


def launch(slot: int, kernel: Kernel) -> str:
    place = f"{'integers' if kernel.accumulator == 'int' else 'floats'}[{slot}, row, 0]"
    numbers = ", ".join(f"{name}=all_{name}[row]" for name in INPUTS)
    return (
        f"        if masks[{slot}] >> row & 1:\n"
        f"            {place} = pk.parallel_reduce(policy, {kernel.name}, {numbers}, table=table, "
        f"reducer=pk.{kernel.reducer})"
    )


def column(name: str, values: tuple[float, ...]) -> str:
    kind = INPUTS[name]
    if kind == "uint64":  # Host integers are signed, so the upper half is reached by wrapping.
        signed = [value - 2**64 * (value >= 2**63) for value in values]
        return f"all_{name} = np.array(np.array({signed}), dtype=np.uint64)"
    return f"all_{name} = np.array({list(values)}, dtype={annotation(kind).replace('pk.', 'np.')})"


def assemble(cases: list[Case]) -> str:
    kernels = [kernel for kernel, _ in cases]
    return TEMPLATE.format(
        helpers=HELPERS,
        kernels="\n\n\n".join(kernel.source for kernel in kernels),
        arrays=ARRAYS,
        pass_arrays=PASS_ARRAYS,
        rows=len(ROWS),
        load="\n    ".join(f"{name} = all_{name}[row]" for name in INPUTS),
        functions=dispatch(kernels, Shape.FUNCTION, f"{NAMES}, table, log"),
        vectors=dispatch(kernels, Shape.VECTOR, f"team, {NAMES}, table"),
        columns="\n    ".join(map(column, INPUTS, zip(*ROWS, strict=True))),
        table=TABLE,
        seeds=[kernel.seed for kernel in kernels],
        masks=[sum(1 << row for row in results) for _, results in cases],
        bounds=[list(pair) for pair in BOUNDS],
        launches="\n".join(
            launch(slot, k) for slot, k in enumerate(kernels) if k.shape is Shape.LAUNCH
        ),
    )


def expected_lines(kernel: Kernel, results: dict[int, Result]) -> list[str]:
    return [" ".join(map(str, (kernel.seed, row, *result))) for row, result in results.items()]
