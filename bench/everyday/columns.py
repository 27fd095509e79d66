"""The columns of a weather model."""

import math

import pk2cpp as pk

from .races import Machine, Race, workload

Vector = pk.View1D[float]
Field = pk.View3D[float]


@pk.workunit
def mix(i: int, j: int, new: Field, upper: Field, heat: Field, rate: Field) -> None:
    levels = heat.shape[2]
    upper[i, j, 0] = -rate[i, j, 0] / (1 + rate[i, j, 0])
    new[i, j, 0] = heat[i, j, 0] / (1 + rate[i, j, 0])
    for k in range(1, levels):
        below = -rate[i, j, k - 1]
        pivot = 1 / (1 - below + rate[i, j, k] - below * upper[i, j, k - 1])
        upper[i, j, k] = -rate[i, j, k] * pivot
        new[i, j, k] = (heat[i, j, k] - below * new[i, j, k - 1]) * pivot
    for k in range(levels - 2, -1, -1):
        new[i, j, k] -= upper[i, j, k] * new[i, j, k + 1]


@workload
def vertical_mixing(machine: Machine) -> Race:
    """A tridiagonal solve in each column, whose levels are adjacent."""
    n = machine.size(300, 1024)
    shape = n, n, 72
    arrays = {"new": machine.zeros(*shape), "upper": machine.zeros(*shape)}
    arrays |= {"heat": machine.floats(*shape), "rate": machine.floats(*shape)}
    cuda = """double c = -rate(i, j, 0) / (1 + rate(i, j, 0));
        double d = heat(i, j, 0) / (1 + rate(i, j, 0));
        upper(i, j, 0) = c; new(i, j, 0) = d;
        for (int k = 1; k < heat_2; ++k) {
          const double below = -rate(i, j, k - 1);
          const double pivot = 1 / (1 - below + rate(i, j, k) - below * c);
          upper(i, j, k) = c = -rate(i, j, k) * pivot;
          new(i, j, k) = d = (heat(i, j, k) - below * d) * pivot;
        }
        for (int k = heat_2 - 2; k >= 0; --k)
          new(i, j, k) = d = new(i, j, k) - upper(i, j, k) * d;"""
    return Race(mix, [(0, n), (0, n)], arrays, ["new", "upper"], cuda)


@pk.workunit
def fall(j: int, i: int, new: Field, ground: pk.View2D[float], rain: Field, air: Field) -> None:
    flux = 0.0
    for k in range(rain.shape[0] - 1, -1, -1):
        water = rain[k, j, i] + flux / air[k, j, i]
        speed = min(0.9, 0.4 * math.sqrt(water / air[k, j, i])) if water > 0.1 else 0.0
        flux = speed * water * air[k, j, i]
        new[k, j, i] = water * (1 - speed)
    ground[j, i] = flux


@workload
def sedimentation(machine: Machine) -> Race:
    """Rain falls through each column, whose levels are whole planes."""
    n = machine.size(360, 1200)
    shape = 60, n, n
    arrays = {"new": machine.zeros(*shape), "ground": machine.zeros(n, n)}
    arrays |= {"rain": machine.floats(*shape), "air": machine.floats(*shape, low=0.5)}
    cuda = """double flux = 0;
        for (int k = rain_0 - 1; k >= 0; --k) {
          const double a = air(k, j, i), water = rain(k, j, i) + flux / a;
          const double speed = water > 0.1 ? fmin(0.9, 0.4 * sqrt(water / a)) : 0;
          flux = speed * water * a; new(k, j, i) = water * (1 - speed);
        }
        ground(j, i) = flux;"""
    return Race(fall, [(0, n), (0, n)], arrays, ["new", "ground"], cuda)


@pk.workunit
def absorb(j: int, i: int, heating: Field, vapour: Field, sunlight: float) -> None:
    flux = sunlight
    for k in range(vapour.shape[0]):
        passed = 1 / (1 + 0.05 * vapour[k, j, i] + 0.01 * vapour[k, j, i] ** 2)
        heating[k, j, i] = flux * (1 - passed)
        flux *= passed


@workload
def radiation(machine: Machine) -> Race:
    n = machine.size(400, 1200)
    arguments = {"heating": machine.zeros(70, n, n), "vapour": machine.floats(70, n, n)}
    cuda = """double flux = sunlight;
        for (int k = 0; k < vapour_0; ++k) {
          const double q = vapour(k, j, i), passed = 1 / (1 + 0.05 * q + 0.01 * q * q);
          heating(k, j, i) = flux * (1 - passed); flux *= passed;
        }"""
    return Race(absorb, [(0, n), (0, n)], arguments | {"sunlight": 1361.0}, ["heating"], cuda)


@pk.workunit
def condense(k: int, j: int, i: int, cloud: Field, heat: Field, water: Field, air: Vector) -> None:
    t, liquid = heat[k, j, i], 0.0
    for _ in range(3):
        saturated = 380 / air[k] * math.exp(17.27 * (t - 273) / (t - 36))
        excess = water[k, j, i] - liquid - saturated
        liquid = max(liquid + excess / (1 + 1.02e7 * saturated / (t - 36) ** 2), 0.0)
        t = heat[k, j, i] + 2490 * liquid
    cloud[k, j, i] = liquid


@workload
def saturation(machine: Machine) -> Race:
    n = machine.size(140, 900)
    arrays = {"cloud": machine.zeros(50, n, n), "heat": 270 + 20 * machine.floats(50, n, n)}
    arrays |= {"water": 0.02 * machine.floats(50, n, n), "air": 5e4 * machine.floats(50, low=1)}
    cuda = """const double start = heat(k, j, i), q = water(k, j, i), scale = 380 / air(k);
        double now = start, liquid = 0;
        for (int step = 0; step < 3; ++step) {
          const double s = scale * exp(17.27 * (now - 273) / (now - 36));
          const double slope = 1 + 1.02e7 * s / ((now - 36) * (now - 36));
          liquid = fmax(liquid + (q - liquid - s) / slope, 0.0);
          now = start + 2490 * liquid;
        }
        cloud(k, j, i) = liquid;"""
    return Race(condense, [(0, 50), (0, n), (0, n)], arrays, ["cloud"], cuda)


def laplacian(u: Field, i: int, j: int, k: int) -> float:
    return 4 * u[i, j, k] - u[i + 1, j, k] - u[i - 1, j, k] - u[i, j + 1, k] - u[i, j - 1, k]


def downhill(u: Field, i: int, j: int, k: int, di: int, dj: int) -> float:
    flux = laplacian(u, i + di, j + dj, k) - laplacian(u, i, j, k)
    return 0.0 if flux * (u[i + di, j + dj, k] - u[i, j, k]) > 0 else flux


@pk.workunit
def diffuse(i: int, j: int, k: int, new: Field, u: Field, strength: Field) -> None:
    net = downhill(u, i, j, k, 1, 0) - downhill(u, i - 1, j, k, 1, 0)
    net += downhill(u, i, j, k, 0, 1) - downhill(u, i, j - 1, k, 0, 1)
    new[i, j, k] = u[i, j, k] - strength[i, j, k] * net


@workload
def hyperdiffusion(machine: Machine) -> Race:
    n = machine.size(300, 1000)
    arrays = {name: machine.floats(n, n, 80) for name in ("new", "u", "strength")}
    cuda = """const auto lap = [&](int a, int b) {
          return 4 * u(a, b, k) - u(a + 1, b, k) - u(a - 1, b, k) - u(a, b + 1, k) - u(a, b - 1, k);
        };
        const auto flux = [&](int a, int b, int c, int d) {
          const double f = lap(c, d) - lap(a, b);
          return f * (u(c, d, k) - u(a, b, k)) > 0 ? 0 : f;
        };
        total = flux(i, j, i + 1, j) - flux(i - 1, j, i, j);
        total += flux(i, j, i, j + 1) - flux(i, j - 1, i, j);
        new(i, j, k) = u(i, j, k) - strength(i, j, k) * total;"""
    return Race(diffuse, [(2, n - 2), (2, n - 2), (0, 80)], arrays, ["new"], cuda)


@pk.workunit
def stack(j: int, i: int, height: Field, heat: Field, vapour: Field, pressure: Field) -> None:
    height[0, j, i] = 0.0
    for k in range(1, len(heat)):
        virtual = heat[k, j, i] * (1 + 0.61 * vapour[k, j, i])
        thickness = 29.3 * virtual * math.log(pressure[k - 1, j, i] / pressure[k, j, i])
        height[k, j, i] = height[k - 1, j, i] + thickness


@workload
def geopotential(machine: Machine) -> Race:
    n = machine.size(200, 1000)
    arrays = {
        name: machine.floats(60, n, n, low=1) for name in ("height", "heat", "vapour", "pressure")
    }
    cuda = """double below = pressure(0, j, i); height(0, j, i) = 0;
        for (int k = 1; k < heat_0; ++k) {
          const double p = pressure(k, j, i);
          total += 29.3 * (heat(k, j, i) * (1 + 0.61 * vapour(k, j, i))) * log(below / p);
          height(k, j, i) = total; below = p;
        }"""
    return Race(stack, [(0, n), (0, n)], arrays, ["height"], cuda)


@pk.workunit
def find_top(j: int, i: int, top: pk.View2D[float], cloud: Field, height: Vector) -> None:
    depth = 0.0
    top[j, i] = 0.0
    for k in range(len(cloud) - 1, 0, -1):
        depth += cloud[k, j, i] * (height[k] - height[k - 1])
        if depth > 20:
            top[j, i] = height[k]
            break


@workload
def cloud_top(machine: Machine) -> Race:
    n = machine.size(400, 2000)
    arrays = {"top": machine.zeros(n, n), "cloud": machine.floats(60, n, n)}
    arrays["height"] = machine.xp.cumsum(machine.floats(60, low=0.5))
    cuda = """double found = 0;
        for (int k = cloud_0 - 1; k > 0; --k) {
          total += cloud(k, j, i) * (height(k) - height(k - 1));
          if (total > 20) { found = height(k); break; }
        }
        top(j, i) = found;"""
    return Race(find_top, [(0, n), (0, n)], arrays, ["top"], cuda)


@pk.workunit
def trace_back(k: int, j: int, i: int, new: Field, q: Field, u: Field, v: Field) -> None:
    x, y = i - u[k, j, i], j - v[k, j, i]
    west, south = math.floor(x), math.floor(y)
    a, b, n = x - west, y - south, q.shape[1]
    near = (1 - a) * q[k, south % n, west % n] + a * q[k, south % n, (west + 1) % n]
    far = (1 - a) * q[k, (south + 1) % n, west % n] + a * q[k, (south + 1) % n, (west + 1) % n]
    new[k, j, i] = (1 - b) * near + b * far


@workload
def semi_lagrangian(machine: Machine) -> Race:
    n = machine.size(300, 1200)
    arrays = {name: 3 * machine.floats(40, n, n, low=-0.5) for name in ("new", "q", "u", "v")}
    cuda = """const double x = i - u(k, j, i), y = j - v(k, j, i);
        const double a = x - floor(x), b = y - floor(y);
        const int w = (int(floor(x)) + q_1) % q_1, s = (int(floor(y)) + q_1) % q_1;
        const int e = (w + 1) % q_1, n = (s + 1) % q_1;
        new(k, j, i) = (1 - b) * ((1 - a) * q(k, s, w) + a * q(k, s, e)) +
                       b * ((1 - a) * q(k, n, w) + a * q(k, n, e));"""
    return Race(trace_back, [(0, 40), (0, n), (0, n)], arrays, ["new"], cuda)
