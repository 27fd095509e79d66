"""Finite volumes and finite elements."""

import math
from typing import Any

import numpy as np

import pk2cpp as pk

from .races import Machine, Race, workload

Vector = pk.View1D[float]
Grid = pk.View2D[float]
Links = pk.View2D[pk.int32]
Fields = pk.View4D[pk.float32]
prange: Any = range
workers = 1


def water_flux(
    h: float, p: float, q: float, h2: float, p2: float, q2: float
) -> tuple[float, float, float]:
    u, u2 = p / h, p2 / h2
    speed = max(abs(u) + math.sqrt(9.81 * h), abs(u2) + math.sqrt(9.81 * h2))
    push = p * u + p2 * u2 + 4.905 * (h * h + h2 * h2)
    return (
        0.5 * (p + p2 - speed * (h2 - h)),
        0.5 * (push - speed * (p2 - p)),
        0.5 * (q * u + q2 * u2 - speed * (q2 - q)),
    )


@pk.workunit
def flow(i: int, j: int, new: pk.View3D[float], h: Grid, p: Grid, q: Grid, dt: float) -> None:
    west = water_flux(h[i - 1, j], p[i - 1, j], q[i - 1, j], h[i, j], p[i, j], q[i, j])
    east = water_flux(h[i, j], p[i, j], q[i, j], h[i + 1, j], p[i + 1, j], q[i + 1, j])
    south = water_flux(h[i, j - 1], q[i, j - 1], p[i, j - 1], h[i, j], q[i, j], p[i, j])
    north = water_flux(h[i, j], q[i, j], p[i, j], h[i, j + 1], q[i, j + 1], p[i, j + 1])
    new[0, i, j] = h[i, j] - dt * (east[0] - west[0] + north[0] - south[0])
    new[1, i, j] = p[i, j] - dt * (east[1] - west[1] + north[2] - south[2])
    new[2, i, j] = q[i, j] - dt * (east[2] - west[2] + north[1] - south[1])


@workload
def shallow_water(machine: Machine) -> Race:
    """Rusanov fluxes from a helper that returns a tuple."""
    n = machine.size(1800, 6000)
    arguments = {"new": machine.zeros(3, n, n), "h": machine.floats(n, n, low=1), "dt": 0.01}
    arguments |= {"p": machine.floats(n, n), "q": machine.floats(n, n)}
    cuda = """const auto flux = [](double a, double b, double c, double a2, double b2, double c2) {
          const double u = b / a, u2 = b2 / a2;
          const double s = fmax(fabs(u) + sqrt(9.81 * a), fabs(u2) + sqrt(9.81 * a2));
          return make_double3(0.5 * (b + b2 - s * (a2 - a)),
                              0.5 * (b * u + b2 * u2 + 4.905 * (a * a + a2 * a2) - s * (b2 - b)),
                              0.5 * (c * u + c2 * u2 - s * (c2 - c)));
        };
        const auto w = flux(h(i - 1, j), p(i - 1, j), q(i - 1, j), h(i, j), p(i, j), q(i, j));
        const auto e = flux(h(i, j), p(i, j), q(i, j), h(i + 1, j), p(i + 1, j), q(i + 1, j));
        const auto s = flux(h(i, j - 1), q(i, j - 1), p(i, j - 1), h(i, j), q(i, j), p(i, j));
        const auto n = flux(h(i, j), q(i, j), p(i, j), h(i, j + 1), q(i, j + 1), p(i, j + 1));
        new(0, i, j) = h(i, j) - dt * (e.x - w.x + n.x - s.x);
        new(1, i, j) = p(i, j) - dt * (e.y - w.y + n.z - s.z);
        new(2, i, j) = q(i, j) - dt * (e.z - w.z + n.y - s.y);"""
    return Race(flow, [(1, n - 1), (1, n - 1)], arguments, ["new"], cuda)


@pk.workunit
def apply_elements(
    e: int, y: Vector, stiffness: pk.View3D[float], nodes: pk.View2D[pk.int32], x: Vector
) -> None:
    for a in range(nodes.shape[1]):
        force = 0.0
        for b in range(nodes.shape[1]):
            force += stiffness[e, a, b] * x[nodes[e, b]]
        pk.atomic_add(y, [nodes[e, a]], force)


def apply_in_copies(y: Any, stiffness: Any, nodes: Any, x: Any) -> None:
    copies = np.zeros((workers, len(y)))
    for w in prange(workers):
        for e in range(w * len(nodes) // workers, (w + 1) * len(nodes) // workers):
            for a in range(nodes.shape[1]):
                force = 0.0
                for b in range(nodes.shape[1]):
                    force += stiffness[e, a, b] * x[nodes[e, b]]
                copies[w, nodes[e, a]] += force
    for node in prange(len(y)):
        for w in range(workers):
            y[node] += copies[w, node]


@workload
def element_operator(machine: Machine) -> Race:
    """The matrix of each tetrahedron, applied and scattered to its nodes."""
    count = machine.size(1_200_000, 12_000_000, 60)
    arguments = {"y": machine.zeros(count // 6), "stiffness": machine.floats(count, 4, 4)}
    arguments |= {"nodes": machine.near(count, 4, 3000) // 6, "x": machine.floats(count // 6)}
    cuda = """double own[4];
        for (int b = 0; b < 4; ++b) own[b] = x(nodes(e, b));
        for (int a = 0; a < 4; ++a) {
          double force = 0;
          for (int b = 0; b < 4; ++b) force += stiffness(e, a, b) * own[b];
          atomicAdd(&y(nodes(e, a)), force);
        }"""
    return Race(apply_elements, [(0, count)], arguments, ["y"], cuda, numba=apply_in_copies)


@pk.workunit
def ripple(i: int, j: int, before: Grid, u: Grid, speed: Grid) -> None:
    n, m = u.shape[0], u.shape[1]
    around = u[(i - 1) % n, j] + u[(i + 1) % n, j] + u[i, (j - 1) % m] + u[i, (j + 1) % m]
    before[i, j] = 2 * u[i, j] - before[i, j] + speed[i, j] * (around - 4 * u[i, j])


@workload
def periodic_wave(machine: Machine) -> Race:
    n = machine.size(2600, 9000)
    arrays = {name: machine.floats(n, n) for name in ("before", "u", "speed")}
    cuda = """const double around = u(i ? i - 1 : u_0 - 1, j) + u(i + 1 < u_0 ? i + 1 : 0, j) +
                              u(i, j ? j - 1 : u_1 - 1) + u(i, j + 1 < u_1 ? j + 1 : 0);
        before(i, j) = 2 * u(i, j) - before(i, j) + speed(i, j) * (around - 4 * u(i, j));"""
    return Race(ripple, [(0, n), (0, n)], arrays, ["before"], cuda)


@pk.workunit
def differentiate(e: int, slope: Grid, u: Grid, matrix: Grid, jacobian: Vector) -> None:
    for a in range(matrix.shape[0]):
        value = 0.0
        for b in range(matrix.shape[1]):
            value += matrix[a, b] * u[e, b]
        slope[e, a] = value / jacobian[e]


@workload
def galerkin_derivative(machine: Machine) -> Race:
    """One small matrix times the nodal values of each element."""
    n = machine.size(300_000, 4_000_000)
    arrays = {"slope": machine.zeros(n, 20), "u": machine.floats(n, 20)}
    arrays |= {"matrix": machine.floats(20, 20), "jacobian": machine.floats(n, low=1)}
    cuda = """for (int b = 0; b < 20; ++b) total += matrix(lane, b) * u(e, b);
        slope(e, lane) = total / jacobian(e);"""
    return Race(differentiate, [(0, n)], arrays, ["slope"], cuda, lanes=20)


@pk.workunit
def dissipate(i: int, j: int, k: int, total: pk.Acc[float], u: pk.View3D[float]) -> None:
    along = u[i + 1, j, k] - u[i, j, k], u[i, j + 1, k] - u[i, j, k], u[i, j, k + 1] - u[i, j, k]
    total += along[0] ** 2 + along[1] ** 2 + along[2] ** 2


@workload
def dissipation(machine: Machine) -> Race:
    n = machine.size(260, 560, 12)
    cuda = """const double c = u(i, j, k), x = u(i + 1, j, k) - c, y = u(i, j + 1, k) - c,
                     z = u(i, j, k + 1) - c;
        total += x * x + y * y + z * z;"""
    arrays = {"u": machine.floats(n, n, n)}
    return Race(dissipate, [(0, n - 1)] * 3, arrays, [], cuda, reduces=True)


def minmod(a: float, b: float) -> float:
    if a * b <= 0:
        return 0.0
    return a if abs(a) < abs(b) else b


@pk.workunit
def advect(i: int, new: Vector, u: Vector, courant: float) -> None:
    left = u[i - 1] + 0.5 * (1 - courant) * minmod(u[i - 1] - u[i - 2], u[i] - u[i - 1])
    right = u[i] + 0.5 * (1 - courant) * minmod(u[i] - u[i - 1], u[i + 1] - u[i])
    new[i] = u[i] - courant * (right - left)


@workload
def limited_advection(machine: Machine) -> Race:
    n = machine.size(10_000_000, 120_000_000)
    arguments = {"new": machine.zeros(n), "u": machine.floats(n), "courant": 0.4}
    cuda = """const auto minmod = [](double a, double b) {
          return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b;
        };
        const double w = u(i - 1), c = u(i), part = 0.5 * (1 - courant);
        new(i) = c - courant * (c + part * minmod(c - w, u(i + 1) - c) -
                                (w + part * minmod(w - u(i - 2), c - w)));"""
    return Race(advect, [(2, n - 1)], arguments, ["new"], cuda)


@pk.workunit
def incline(e: int, slope: Grid, corners: pk.View2D[pk.int32], points: Grid, u: Vector) -> None:
    a, b, c = corners[e, 0], corners[e, 1], corners[e, 2]
    x1, y1 = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    x2, y2 = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    area = abs(x1 * y2 - x2 * y1) + 0.1
    slope[e, 0] = ((u[b] - u[a]) * y2 - (u[c] - u[a]) * y1) / area
    slope[e, 1] = ((u[c] - u[a]) * x1 - (u[b] - u[a]) * x2) / area


@workload
def triangle_gradients(machine: Machine) -> Race:
    n = machine.size(3_000_000, 40_000_000)
    arrays = {"slope": machine.zeros(n, 2), "corners": machine.near(n, 3, 1000) // 2}
    arrays |= {"points": machine.floats(n // 2, 2), "u": machine.floats(n // 2)}
    cuda = """const int a = corners(e, 0), b = corners(e, 1), c = corners(e, 2);
        const double x1 = points(b, 0) - points(a, 0), y1 = points(b, 1) - points(a, 1);
        const double x2 = points(c, 0) - points(a, 0), y2 = points(c, 1) - points(a, 1);
        const double area = fabs(x1 * y2 - x2 * y1) + 0.1, p = u(b) - u(a), q = u(c) - u(a);
        slope(e, 0) = (p * y2 - q * y1) / area; slope(e, 1) = (q * x1 - p * x2) / area;"""
    return Race(incline, [(0, n)], arrays, ["slope"], cuda)


@pk.workunit
def stretch(e: int, strain: pk.View3D[float], gradient: pk.View3D[float]) -> None:
    for a in range(3):
        for b in range(3):
            value = 0.0
            for c in range(3):
                value += gradient[e, c, a] * gradient[e, c, b]
            strain[e, a, b] = 0.5 * (value - (1 if a == b else 0))


@workload
def green_strain(machine: Machine) -> Race:
    n = machine.size(1_200_000, 14_000_000)
    arrays = {"strain": machine.zeros(n, 3, 3), "gradient": machine.floats(n, 3, 3)}
    cuda = """const int a = lane / 3, b = lane % 3;
        for (int c = 0; c < 3; ++c) total += gradient(e, c, a) * gradient(e, c, b);
        strain(e, a, b) = 0.5 * (total - (a == b));"""
    return Race(stretch, [(0, n)], arrays, ["strain"], cuda, lanes=9)


@pk.workunit
def carry(
    cell: int, new: Vector, q: Vector, wind: Grid, normals: pk.View3D[float], beside: Links
) -> None:
    out = 0.0
    for face in range(beside.shape[1]):
        other = beside[cell, face]
        speed = 0.0
        for d in range(2):
            speed += 0.5 * (wind[cell, d] + wind[other, d]) * normals[cell, face, d]
        out += speed * (q[cell] if speed > 0 else q[other])
    new[cell] = q[cell] - 0.1 * out


@workload
def upwind_cells(machine: Machine) -> Race:
    n = machine.size(1_000_000, 16_000_000)
    arrays = {"new": machine.zeros(n), "q": machine.floats(n), "wind": machine.floats(n, 2)}
    arrays |= {"normals": machine.floats(n, 4, 2, low=-0.5), "beside": machine.near(n, 4, 200)}
    cuda = """for (int f = 0; f < 4; ++f) {
          const int o = beside(cell, f);
          const double s = 0.5 * (wind(cell, 0) + wind(o, 0)) * normals(cell, f, 0) +
                           0.5 * (wind(cell, 1) + wind(o, 1)) * normals(cell, f, 1);
          total += s * q(s > 0 ? cell : o);
        }
        new(cell) = q(cell) - 0.1 * total;"""
    return Race(carry, [(0, n)], arrays, ["new"], cuda)


@pk.workunit
def induce(i: int, j: int, k: int, h: Fields, e: Fields, ease: pk.View3D[pk.float32]) -> None:
    c = ease[i, j, k]
    h[0, i, j, k] -= c * (e[2, i, j + 1, k] - e[2, i, j, k] - e[1, i, j, k + 1] + e[1, i, j, k])
    h[1, i, j, k] -= c * (e[0, i, j, k + 1] - e[0, i, j, k] - e[2, i + 1, j, k] + e[2, i, j, k])
    h[2, i, j, k] -= c * (e[1, i + 1, j, k] - e[1, i, j, k] - e[0, i, j + 1, k] + e[0, i, j, k])


@workload
def yee_step(machine: Machine) -> Race:
    n = machine.size(180, 400, 12)
    arrays = {name: machine.floats(3, n, n, n, dtype="float32") for name in "he"}
    arrays["ease"] = machine.floats(n, n, n, dtype="float32")
    cuda = """const float c = ease(i, j, k);
        const float x = e(0, i, j, k), y = e(1, i, j, k), z = e(2, i, j, k);
        h(0, i, j, k) -= c * (e(2, i, j + 1, k) - z - e(1, i, j, k + 1) + y);
        h(1, i, j, k) -= c * (e(0, i, j, k + 1) - x - e(2, i + 1, j, k) + z);
        h(2, i, j, k) -= c * (e(1, i + 1, j, k) - y - e(0, i, j + 1, k) + x);"""
    return Race(induce, [(0, n - 1)] * 3, arrays, ["h"], cuda, tolerance=1e-5)


def roughness(bend: float, slope: float) -> float:
    return (1e-6 + 13 / 12 * bend**2 + 0.25 * slope**2) ** 2


@pk.workunit
def reconstruct(i: int, j: int, face: Grid, u: Grid) -> None:
    a, b, c, d, e = u[i, j - 2], u[i, j - 1], u[i, j], u[i, j + 1], u[i, j + 2]
    left = 0.1 / roughness(a - 2 * b + c, a - 4 * b + 3 * c)
    middle = 0.6 / roughness(b - 2 * c + d, b - d)
    right = 0.3 / roughness(c - 2 * d + e, 3 * c - 4 * d + e)
    blend = left * (2 * a - 7 * b + 11 * c) + middle * (5 * c - b + 2 * d)
    face[i, j] = (blend + right * (2 * c + 5 * d - e)) / (6 * (left + middle + right))


@workload
def weno(machine: Machine) -> Race:
    n = machine.size(2200, 9000)
    arrays = {"face": machine.zeros(n, n), "u": machine.floats(n, n)}
    cuda = """const auto rough = [](double p, double q) {
          const double r = 1e-6 + 13.0 / 12 * p * p + 0.25 * q * q; return r * r; };
        const double a = u(i, j - 2), b = u(i, j - 1), c = u(i, j);
        const double d = u(i, j + 1), e = u(i, j + 2);
        const double l = 0.1 / rough(a - 2 * b + c, a - 4 * b + 3 * c);
        const double m = 0.6 / rough(b - 2 * c + d, b - d);
        const double r = 0.3 / rough(c - 2 * d + e, 3 * c - 4 * d + e);
        total = l * (2 * a - 7 * b + 11 * c) + m * (5 * c - b + 2 * d) + r * (2 * c + 5 * d - e);
        face(i, j) = total / (6 * (l + m + r));"""
    return Race(reconstruct, [(0, n), (2, n - 2)], arrays, ["face"], cuda)


@pk.workunit
def coarsen(i: int, j: int, k: int, coarse: pk.View3D[float], fine: pk.View3D[float]) -> None:
    value = 0.0
    for a in range(-1, 2):
        for b in range(-1, 2):
            for c in range(-1, 2):
                weight = (2 - abs(a)) * (2 - abs(b)) * (2 - abs(c))
                value += weight * fine[2 * i + a, 2 * j + b, 2 * k + c]
    coarse[i, j, k] = value / 64


@workload
def restriction(machine: Machine) -> Race:
    n = machine.size(130, 300, 8)
    arrays = {"coarse": machine.zeros(n, n, n), "fine": machine.floats(2 * n, 2 * n, 2 * n)}
    cuda = """for (int a = -1; a < 2; ++a) for (int b = -1; b < 2; ++b) for (int c = -1; c < 2; ++c)
          total += (2 - abs(a)) * (2 - abs(b)) * (2 - abs(c)) *
                   fine(2 * i + a, 2 * j + b, 2 * k + c);
        coarse(i, j, k) = total / 64;"""
    return Race(coarsen, [(1, n)] * 3, arrays, ["coarse"], cuda)


@pk.workunit
def add_volume(e: int, total: pk.Acc[float], corners: Links, x: Grid) -> None:
    o, a, b, c = corners[e, 0], corners[e, 1], corners[e, 2], corners[e, 3]
    volume = 0.0
    for d in range(3):
        p, q = (d + 1) % 3, (d + 2) % 3
        across = (x[b, p] - x[o, p]) * (x[c, q] - x[o, q])
        across -= (x[b, q] - x[o, q]) * (x[c, p] - x[o, p])
        volume += (x[a, d] - x[o, d]) * across
    total += abs(volume) / 6


@workload
def mesh_volume(machine: Machine) -> Race:
    n = machine.size(2_400_000, 36_000_000, 60)
    arrays = {"corners": machine.near(n, 4, 1200) // 6, "x": machine.floats(n // 6, 3)}
    cuda = """double v[3][3];
        for (int a = 0; a < 3; ++a) for (int d = 0; d < 3; ++d)
          v[a][d] = x(corners(e, a + 1), d) - x(corners(e, 0), d);
        for (int d = 0; d < 3; ++d)
          total += v[0][d] * (v[1][(d + 1) % 3] * v[2][(d + 2) % 3] -
                              v[1][(d + 2) % 3] * v[2][(d + 1) % 3]);
        total = fabs(total) / 6;"""
    return Race(add_volume, [(0, n)], arrays, [], cuda, reduces=True)


def harmonic(a: float, b: float) -> float:
    return 2 * a * b / (a + b)


@pk.workunit
def seep(i: int, j: int, out: Grid, head: Grid, ease: Grid) -> None:
    flow = 0.0
    for di, dj in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        flow += harmonic(ease[i, j], ease[i + di, j + dj]) * (head[i + di, j + dj] - head[i, j])
    out[i, j] = flow


@workload
def darcy(machine: Machine) -> Race:
    n = machine.size(2000, 8000)
    arrays = {name: machine.floats(n, n, low=1) for name in ("out", "head", "ease")}
    cuda = """const double e = ease(i, j), h = head(i, j);
        const auto flow = [&](int a, int b) {
          return 2 * e * ease(a, b) / (e + ease(a, b)) * (head(a, b) - h); };
        out(i, j) = flow(i - 1, j) + flow(i + 1, j) + flow(i, j - 1) + flow(i, j + 1);"""
    return Race(seep, [(1, n - 1), (1, n - 1)], arrays, ["out"], cuda)


@pk.workunit
def stiffen(e: int, local: pk.View3D[float], corners: Links, x: Grid) -> None:
    a, b, c = corners[e, 0], corners[e, 1], corners[e, 2]
    across = (x[b, 1] - x[c, 1], x[c, 1] - x[a, 1], x[a, 1] - x[b, 1])
    along = (x[c, 0] - x[b, 0], x[a, 0] - x[c, 0], x[b, 0] - x[a, 0])
    scale = 0.5 / (abs(across[0] * along[1] - across[1] * along[0]) + 0.1)
    for p in range(3):
        for q in range(3):
            local[p, q, e] = scale * (across[p] * across[q] + along[p] * along[q])


@workload
def element_matrices(machine: Machine) -> Race:
    n = machine.size(1_200_000, 18_000_000)
    arrays = {"local": machine.zeros(3, 3, n), "corners": machine.near(n, 3, 500) // 2}
    arrays["x"] = machine.floats(n // 2, 2)
    cuda = """const int a = corners(e, 0), b = corners(e, 1), c = corners(e, 2);
        const double u[] = {x(b, 1) - x(c, 1), x(c, 1) - x(a, 1), x(a, 1) - x(b, 1)};
        const double v[] = {x(c, 0) - x(b, 0), x(a, 0) - x(c, 0), x(b, 0) - x(a, 0)};
        const double scale = 0.5 / (fabs(u[0] * v[1] - u[1] * v[0]) + 0.1);
        for (int p = 0; p < 3; ++p) for (int q = 0; q < 3; ++q)
          local(p, q, e) = scale * (u[p] * u[q] + v[p] * v[q]);"""
    return Race(stiffen, [(0, n)], arrays, ["local"], cuda)
