"""Heat spreads through a plate whose rows are shared out among MPI ranks, each with one device.

    mpirun -n 4 python examples/halo_exchange.py                         # on CPUs
    mpirun -n 4 python -m pk2cpp --space cuda examples/halo_exchange.py  # a GPU for each rank

Before each step a rank swaps its edge rows with its neighbours. Only those rows pass through host
memory, so the MPI library need not know about GPUs. The plate starts as one arch of a sine in each
direction, which fades at a known rate, so the program can check its own answer.
"""

import argparse
import hashlib
import math
import sys

import numpy as np
from mpi4py import MPI

import pk2cpp as pk

RATE = 0.2  # Diffusivity * time step / spacing**2. Above 0.25 the scheme is unstable.


def arch(i: int, n: int) -> float:
    """Is zero just outside 0 to n - 1, where the plate's edges are held."""
    return math.sin(math.pi * (i + 1) / (n + 1))


@pk.workunit
def warm(i: int, j: int, slab: pk.View2D[float], first_row: int, n: int) -> None:
    slab[i, j] = arch(first_row + i - 1, n) * arch(j - 1, n)


@pk.workunit
def pack(j: int, slab: pk.View2D[float], edges: pk.View2D[float]) -> None:
    edges[0, j] = slab[1, j]
    edges[1, j] = slab[-2, j]


@pk.workunit
def unpack(j: int, slab: pk.View2D[float], halos: pk.View2D[float]) -> None:
    slab[0, j] = halos[0, j]
    slab[-1, j] = halos[1, j]


@pk.workunit
def diffuse(i: int, j: int, old: pk.View2D[float], new: pk.View2D[float]) -> None:
    neighbours = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
    new[i, j] = old[i, j] + RATE * (neighbours - 4 * old[i, j])


def simulate(world: MPI.Intracomm, n: int, steps: int) -> np.ndarray:
    """Gives this rank's rows of the plate."""
    first_row, end_row = (n * rank // world.size for rank in (world.rank, world.rank + 1))
    rows, width = end_row - first_row, n + 2
    # At the plate's edge nothing arrives, so that halo stays at zero.
    above, below = world.Create_cart([world.size]).Shift(0, 1)

    slab, spare = (pk.View([rows + 2, width], float) for _ in range(2))
    edges, halos = (pk.View([2, width], float, layout=pk.LayoutRight) for _ in range(2))
    interior = pk.MDRangePolicy([1, 1], [rows + 1, n + 1])

    pk.parallel_for(interior, warm, slab=slab, first_row=first_row, n=n)
    for _ in range(steps):
        pk.parallel_for(width, pack, slab=slab, edges=edges)
        # `.data` is a NumPy array: it waits for the kernel, and copies from a GPU.
        world.Sendrecv(edges.data[0], dest=above, recvbuf=halos.data[1], source=below)
        world.Sendrecv(edges.data[1], dest=below, recvbuf=halos.data[0], source=above)
        pk.parallel_for(width, unpack, slab=slab, halos=halos)
        pk.parallel_for(interior, diffuse, old=slab, new=spare)
        slab, spare = spare, slab
    return np.ascontiguousarray(slab.data[1:-1, 1:-1])


def main() -> None:
    parser = argparse.ArgumentParser(description="Solves the heat equation over MPI ranks.")
    parser.add_argument("--size", type=int, default=256, help="cells along each side")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--devices", type=int, help="GPUs in a machine, if ranks must share them")
    options = parser.parse_args()
    world, n = MPI.COMM_WORLD, options.size
    if n < world.size:
        parser.error("each rank needs at least one row")

    machine = world.Split_type(MPI.COMM_TYPE_SHARED)
    pk.set_device_id(machine.rank % (options.devices or machine.size))

    parts = world.gather(simulate(world, n, options.steps))
    if parts is None:
        return
    plate = np.vstack(parts)
    start = np.array([arch(i, n) for i in range(n)])
    fading = (1 - 4 * RATE * (1 - math.cos(math.pi / (n + 1)))) ** options.steps
    left = plate.sum() / start.sum() ** 2
    print(f"After {options.steps} steps, a {n} x {n} plate keeps {left:.4%} of its heat.")
    print(f"Theory says {fading:.4%}.")
    print(f"Digest of the plate: {hashlib.sha256(plate.tobytes()).hexdigest()[:16]}")
    if np.abs(plate - fading * np.outer(start, start)).max() > 1e-9:
        sys.exit(1)


if __name__ == "__main__":
    main()
