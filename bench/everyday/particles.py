"""Particles on grids and in neighbour lists."""

import math
from typing import Any

import numpy as np

import pk2cpp as pk

from .races import Machine, Race, workload

Vector = pk.View1D[float]
Table = pk.View2D[float]
prange: Any = range
workers = 1


@pk.workunit
def deposit(p: int, rho: Table, x: Vector, y: Vector, charge: Vector) -> None:
    i, j = int(x[p]), int(y[p])
    u, v = x[p] - i, y[p] - j
    pk.atomic_add(rho, [i, j], charge[p] * (1 - u) * (1 - v))
    pk.atomic_add(rho, [i, j + 1], charge[p] * (1 - u) * v)
    pk.atomic_add(rho, [i + 1, j], charge[p] * u * (1 - v))
    pk.atomic_add(rho, [i + 1, j + 1], charge[p] * u * v)


def deposit_in_copies(rho: Any, x: Any, y: Any, charge: Any) -> None:
    copies = np.zeros((workers, rho.shape[0], rho.shape[1]))
    for w in prange(workers):
        own = copies[w]
        for p in range(w * len(x) // workers, (w + 1) * len(x) // workers):
            i, j = int(x[p]), int(y[p])
            u, v = x[p] - i, y[p] - j
            own[i, j] += charge[p] * (1 - u) * (1 - v)
            own[i, j + 1] += charge[p] * (1 - u) * v
            own[i + 1, j] += charge[p] * u * (1 - v)
            own[i + 1, j + 1] += charge[p] * u * v
    for w in range(workers):
        rho += copies[w]


@workload
def cloud_in_cell(machine: Machine) -> Race:
    count, n = machine.size(6_000_000, 40_000_000), 256
    arguments = {"rho": machine.zeros(n + 1, n + 1), "charge": machine.floats(count)}
    arguments |= {"x": machine.floats(count) * n, "y": machine.floats(count) * n}
    cuda = """const int i = x(p), j = y(p); const double u = x(p) - i, v = y(p) - j, q = charge(p);
        atomicAdd(&rho(i, j), q * (1 - u) * (1 - v)); atomicAdd(&rho(i, j + 1), q * (1 - u) * v);
        atomicAdd(&rho(i + 1, j), q * u * (1 - v)); atomicAdd(&rho(i + 1, j + 1), q * u * v);"""
    return Race(deposit, [(0, count)], arguments, ["rho"], cuda, numba=deposit_in_copies)


def spline(q: float) -> float:
    if q >= 2:
        return 0.0
    if q >= 1:
        return 0.25 * (2 - q) * (2 - q) * (2 - q)
    return 1 - 1.5 * q * q * (1 - 0.5 * q)


@pk.workunit
def smooth(
    i: int,
    density: Vector,
    position: Table,
    mass: Vector,
    neighbours: pk.View2D[pk.int32],
    counts: pk.View1D[pk.int32],
    reach: float,
) -> None:
    density[i] = 0.0
    for n in range(counts[i]):
        j = neighbours[i, n]
        squared = 0.0
        for d in range(position.shape[1]):
            squared += (position[i, d] - position[j, d]) ** 2
        density[i] += mass[j] * spline(math.sqrt(squared) / reach)


@workload
def sph_density(machine: Machine) -> Race:
    n = machine.size(150_000, 2_000_000)
    arguments = {"density": machine.zeros(n), "position": machine.floats(n, 3), "reach": 0.4}
    arguments |= {"mass": machine.floats(n), "neighbours": machine.near(n, 64, 300)}
    arguments["counts"] = machine.integers(25, n) + 40
    cuda = """const double x = position(i, 0), y = position(i, 1), z = position(i, 2);
        for (int n = lane; n < counts(i); n += 8) {
          const int j = neighbours(i, n);
          const double a = x - position(j, 0), b = y - position(j, 1), c = z - position(j, 2);
          const double q = sqrt(a * a + b * b + c * c) / reach, r = 2 - q;
          total += mass(j) *
                   (q >= 2 ? 0 : q >= 1 ? 0.25 * r * r * r : 1 - 1.5 * q * q * (1 - 0.5 * q));
        }
        for (int d = 4; d > 0; d /= 2) total += __shfl_xor_sync(~0u, total, d);
        if (lane == 0) density(i) = total;"""
    return Race(smooth, [(0, n)], arguments, ["density"], cuda, lanes=8)


def blend(a: float, b: float, part: float) -> float:
    return a + part * (b - a)


@pk.workunit
def sample(p: int, found: Vector, field: pk.View3D[float], position: Table) -> None:
    i, j, k = int(position[p, 0]), int(position[p, 1]), int(position[p, 2])
    u, v, w = position[p, 0] - i, position[p, 1] - j, position[p, 2] - k
    value = 0.0
    for a in range(2):
        near = blend(field[i + a, j, k], field[i + a, j, k + 1], w)
        far = blend(field[i + a, j + 1, k], field[i + a, j + 1, k + 1], w)
        value += (u if a == 1 else 1 - u) * blend(near, far, v)
    found[p] = value


@workload
def trilinear(machine: Machine) -> Race:
    n = machine.size(3_000_000, 30_000_000)
    arrays = {"found": machine.zeros(n), "field": machine.floats(97, 97, 97)}
    arrays["position"] = machine.floats(n, 3) * 96
    cuda = """const int i = position(p, 0), j = position(p, 1), k = position(p, 2);
        const double u = position(p, 0) - i, v = position(p, 1) - j, w = position(p, 2) - k;
        const auto blend = [](double a, double b, double part) { return a + part * (b - a); };
        for (int a = 0; a < 2; ++a)
          total += (a ? u : 1 - u) * blend(blend(field(i + a, j, k), field(i + a, j, k + 1), w),
                                   blend(field(i + a, j + 1, k), field(i + a, j + 1, k + 1), w), v);
        found(p) = total;"""
    return Race(sample, [(0, n)], arrays, ["found"], cuda)


@pk.workunit
def repel(i: int, force: Table, x: Table, starts: pk.View1D[pk.int32], side: int) -> None:
    row, column = int(x[i, 0]), int(x[i, 1])
    for r in range(max(row - 1, 0), min(row + 2, side)):
        first, last = r * side + max(column - 1, 0), r * side + min(column + 2, side)
        for j in range(starts[first], starts[last]):
            dx, dy = x[i, 0] - x[j, 0], x[i, 1] - x[j, 1]
            squared = dx * dx + dy * dy
            if j != i and squared < 1:
                push = 1 / math.sqrt(squared + 0.01) - 1
                force[i, 0] += push * dx
                force[i, 1] += push * dy


@workload
def cell_list(machine: Machine) -> Race:
    """Soft discs, sorted by cell."""
    xp, side = machine.xp, machine.size(120, 500, 4)
    n = 12 * side * side
    x = machine.floats(n, 2) * side
    cells = x[:, 0].astype(int) * side + x[:, 1].astype(int)
    order = xp.argsort(cells)
    starts = xp.searchsorted(cells[order], xp.arange(side * side + 1)).astype("int32")
    arguments = {"force": machine.zeros(n, 2), "x": x[order], "starts": starts, "side": side}
    cuda = """const double a = x(i, 0), b = x(i, 1); const int row = a, column = b;
        double fx = force(i, 0), fy = force(i, 1);
        for (int r = max(row - 1, 0); r < min(row + 2, side); ++r)
          for (int j = starts(r * side + max(column - 1, 0)),
                   stop = starts(r * side + min(column + 2, side)); j < stop; ++j) {
            const double dx = a - x(j, 0), dy = b - x(j, 1), squared = dx * dx + dy * dy;
            if (j != i && squared < 1) {
              const double push = 1 / sqrt(squared + 0.01) - 1; fx += push * dx; fy += push * dy;
            }
          }
        force(i, 0) = fx; force(i, 1) = fy;"""
    return Race(repel, [(0, n)], arguments, ["force"], cuda)


@pk.workunit
def gyrate(p: int, position: Table, velocity: Table, field: Table, dt: float) -> None:
    v, b = velocity[p, :], field[p, :]
    turn = dt / (1 + 0.25 * dt * dt * (b[0] ** 2 + b[1] ** 2 + b[2] ** 2))
    push = [v[1] * b[2] - v[2] * b[1], v[2] * b[0] - v[0] * b[2], v[0] * b[1] - v[1] * b[0]]
    for d in range(3):
        v[d] += turn * push[d]
        position[p, d] += dt * v[d]


def gyrate_without_lists(position: Any, velocity: Any, field: Any, dt: float = 0) -> None:
    for p in prange(len(position)):
        x, y, z = velocity[p, 0], velocity[p, 1], velocity[p, 2]
        a, b, c = field[p, 0], field[p, 1], field[p, 2]
        turn = dt / (1 + 0.25 * dt * dt * (a * a + b * b + c * c))
        velocity[p, 0] = x + turn * (y * c - z * b)
        velocity[p, 1] = y + turn * (z * a - x * c)
        velocity[p, 2] = z + turn * (x * b - y * a)
        for d in range(3):
            position[p, d] += dt * velocity[p, d]


@workload
def magnetic_push(machine: Machine) -> Race:
    n = machine.size(2_000_000, 20_000_000)
    arguments = {name: machine.floats(n, 3) for name in ("position", "velocity", "field")}
    cuda = """const double x = velocity(p, 0), y = velocity(p, 1), z = velocity(p, 2);
        const double a = field(p, 0), b = field(p, 1), c = field(p, 2);
        const double turn = dt / (1 + 0.25 * dt * dt * (a * a + b * b + c * c));
        const double v[] = {x + turn * (y * c - z * b), y + turn * (z * a - x * c),
                            z + turn * (x * b - y * a)};
        for (int d = 0; d < 3; ++d) { velocity(p, d) = v[d]; position(p, d) += dt * v[d]; }"""
    outputs = ["position", "velocity"]
    return Race(
        gyrate, [(0, n)], arguments | {"dt": 0.01}, outputs, cuda, numba=gyrate_without_lists
    )


@pk.workunit
def pull_ends(b: int, force: Table, x: Table, ends: pk.View2D[pk.int32], rest: Vector) -> None:
    i, j = ends[b, 0], ends[b, 1]
    way = x[j] - x[i]
    pull = (1 - rest[b] / (np.linalg.norm(way) + 0.01)) * way
    force[i] += pull
    force[j] -= pull


def pull_in_copies(force: Any, x: Any, ends: Any, rest: Any) -> None:
    copies = np.zeros((workers, len(force), 3))
    for w in prange(workers):
        for b in range(w * len(ends) // workers, (w + 1) * len(ends) // workers):
            i, j = ends[b, 0], ends[b, 1]
            way = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]
            scale = 1 - rest[b] / (math.sqrt(way[0] ** 2 + way[1] ** 2 + way[2] ** 2) + 0.01)
            for d in range(3):
                copies[w, i, d] += scale * way[d]
                copies[w, j, d] -= scale * way[d]
    for i in prange(len(force)):
        for w in range(workers):
            for d in range(3):
                force[i, d] += copies[w, i, d]


@workload
def springs(machine: Machine) -> Race:
    n = machine.size(2_000_000, 20_000_000, 80)
    arrays = {"force": machine.zeros(n // 8, 3), "x": machine.floats(n // 8, 3)}
    arrays |= {"ends": machine.near(n, 2, 4000) // 8, "rest": machine.floats(n)}
    cuda = """const int i = ends(b, 0), j = ends(b, 1); double way[3];
        for (int d = 0; d < 3; ++d) { way[d] = x(j, d) - x(i, d); total += way[d] * way[d]; }
        const double scale = 1 - rest(b) / (sqrt(total) + 0.01);
        for (int d = 0; d < 3; ++d) {
          atomicAdd(&force(i, d), scale * way[d]); atomicAdd(&force(j, d), -scale * way[d]); }"""
    return Race(pull_ends, [(0, n)], arrays, ["force"], cuda, numba=pull_in_copies)


@pk.workunit
def scatter_waves(q: int, strength: Vector, waves: Table, x: Table) -> None:
    re = im = 0.0
    for atom in range(len(x)):
        phase = waves[q, 0] * x[atom, 0] + waves[q, 1] * x[atom, 1] + waves[q, 2] * x[atom, 2]
        re += math.cos(phase)
        im += math.sin(phase)
    strength[q] = (re * re + im * im) / len(x)


@workload
def structure_factor(machine: Machine) -> Race:
    n = machine.size(1500, 400_000)
    arrays = {"strength": machine.zeros(n), "waves": 9 * machine.floats(n, 3)}
    arrays["x"] = machine.floats(1000, 3)
    cuda = """double re = 0, im = 0, s, c;
        for (int a = 0; a < x_0; ++a) {
          sincos(waves(q, 0) * x(a, 0) + waves(q, 1) * x(a, 1) + waves(q, 2) * x(a, 2), &s, &c);
          re += c; im += s;
        }
        strength(q) = (re * re + im * im) / x_0;"""
    return Race(scatter_waves, [(0, n)], arrays, ["strength"], cuda)


@pk.workunit
def leap(p: int, x: Table, v: Table, force: Table, mass: Vector, dt: float, box: float) -> None:
    for d in range(3):
        v[d, p] += dt * force[d, p] / mass[p]
        x[d, p] = (x[d, p] + dt * v[d, p]) % box


@workload
def leapfrog(machine: Machine) -> Race:
    n = machine.size(1_500_000, 20_000_000)
    arguments = {name: machine.floats(3, n, low=-0.5) for name in ("x", "v", "force")}
    arguments |= {"mass": machine.floats(n, low=1), "dt": 0.01, "box": 0.7}
    cuda = """for (int d = 0; d < 3; ++d) {
          const double moved = x(d, p) + dt * (v(d, p) += dt * force(d, p) / mass(p));
          x(d, p) = moved - box * floor(moved / box);
        }"""
    return Race(leap, [(0, n)], arguments, ["x", "v"], cuda)


@pk.workunit
def count_pairs(i: int, counts: pk.View1D[pk.int32], x: Table, others: Table) -> None:
    for j in range(len(others)):
        squared = 0.0
        for d in range(3):
            squared += (x[i, d] - others[j, d]) ** 2
        if squared < 1:
            counts[int(math.sqrt(squared) * len(counts))] += 1


def count_in_copies(counts: Any, x: Any, others: Any) -> None:
    copies = np.zeros((workers, len(counts)), np.int32)
    for w in prange(workers):
        for i in range(w * len(x) // workers, (w + 1) * len(x) // workers):
            for j in range(len(others)):
                squared = 0.0
                for d in range(3):
                    squared += (x[i, d] - others[j, d]) ** 2
                if squared < 1:
                    copies[w, int(math.sqrt(squared) * len(counts))] += 1
    for w in range(workers):
        counts += copies[w]


@workload
def pair_counts(machine: Machine) -> Race:
    n = machine.size(4096, 1 << 19, 256)
    arrays = {"counts": machine.zeros(200, dtype="int32"), "x": machine.floats(n, 3)}
    arrays["others"] = machine.floats(1000, 3)
    cuda = """__shared__ int own[counts_0];
        for (int b = threadIdx.x; b < counts_0; b += blockDim.x) own[b] = 0;
        __syncthreads();
        const double p[] = {x(i, 0), x(i, 1), x(i, 2)};
        for (int j = 0; j < others_0; ++j) {
          double s = 0;
          for (int d = 0; d < 3; ++d) s += (p[d] - others(j, d)) * (p[d] - others(j, d));
          if (s < 1) atomicAdd(&own[int(sqrt(s) * counts_0)], 1);
        }
        __syncthreads();
        for (int b = threadIdx.x; b < counts_0; b += blockDim.x) atomicAdd(&counts(b), own[b]);"""
    return Race(count_pairs, [(0, n)], arrays, ["counts"], cuda, numba=count_in_copies)


@pk.workunit
def bind(i: int, energy: Vector, x: Table, neighbours: pk.View2D[pk.int32]) -> None:
    own = 0.0
    for n in range(len(neighbours)):
        j = neighbours[n, i]
        r = math.sqrt(
            (x[i, 0] - x[j, 0]) ** 2 + (x[i, 1] - x[j, 1]) ** 2 + (x[i, 2] - x[j, 2]) ** 2
        )
        if r < 0.9:
            own += (1 - math.exp(-2 * (r - 0.5))) ** 2 - 1
    energy[i] = own


@workload
def morse(machine: Machine) -> Race:
    n = machine.size(40_000, 2_500_000)
    arrays = {"energy": machine.zeros(n), "x": machine.floats(n, 3)}
    arrays["neighbours"] = machine.near(n, 48, 200).T.copy()
    cuda = """const double a = x(i, 0), b = x(i, 1), c = x(i, 2);
        for (int n = 0; n < neighbours_0; ++n) {
          const int j = neighbours(n, i);
          const double p = a - x(j, 0), q = b - x(j, 1), s = c - x(j, 2);
          const double r = sqrt(p * p + q * q + s * s);
          if (r < 0.9) { const double e = 1 - exp(-2 * (r - 0.5)); total += e * e - 1; }
        }
        energy(i) = total;"""
    return Race(bind, [(0, n)], arrays, ["energy"], cuda)


def spread_bits(cell: int) -> int:
    cell = (cell | cell << 16) & 0x030000FF
    cell = (cell | cell << 8) & 0x0300F00F
    cell = (cell | cell << 4) & 0x030C30C3
    return (cell | cell << 2) & 0x09249249


@pk.workunit
def encode(p: int, keys: pk.View1D[pk.int32], x: Table) -> None:
    key = 0
    for d in range(3):
        key |= spread_bits(int(x[p, d] * 1024)) << d
    keys[p] = key


@workload
def morton_keys(machine: Machine) -> Race:
    n = machine.size(4_000_000, 60_000_000)
    arrays = {"keys": machine.zeros(n, dtype="int32"), "x": machine.floats(n, 3)}
    cuda = """int key = 0;
        for (int d = 0; d < 3; ++d) {
          unsigned c = x(p, d) * 1024;
          c = (c | c << 16) & 0x030000FF; c = (c | c << 8) & 0x0300F00F;
          c = (c | c << 4) & 0x030C30C3; key |= ((c | c << 2) & 0x09249249) << d;
        }
        keys(p) = key;"""
    return Race(encode, [(0, n)], arrays, ["keys"], cuda)
