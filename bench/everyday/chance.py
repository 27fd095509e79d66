"""Probabilities, and Monte Carlo with generators written out."""

import math

import pk2cpp as pk

from .races import Machine, Race, workload

Vector = pk.View1D[float]


@pk.workunit
def price(path: int, total: pk.Acc[float], steps: int, strike: float) -> None:
    state = (path * 2654435761 + 1) & 0xFFFFFFFF
    value, mean = 1.0, 0.0
    for _ in range(steps):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        value *= 1.0002 + 0.04 * (state / 4294967296 - 0.5)
        mean += value
    total += max(mean / steps - strike, 0.0)


@workload
def asian_option(machine: Machine) -> Race:
    cuda = """unsigned state = path * 2654435761u + 1; double value = 1, mean = 0;
        for (int s = 0; s < steps; ++s) {
          state = state * 1664525u + 1013904223u;
          value *= 1.0002 + 0.04 * (state / 4294967296.0 - 0.5); mean += value;
        }
        total += fmax(mean / steps - strike, 0.0);"""
    paths = machine.size(200_000, 8_000_000)
    return Race(price, [(0, paths)], {"steps": 250, "strike": 1.0}, [], cuda, reduces=True)


@pk.workunit
def flip(i: int, half: int, spins: pk.View2D[pk.int32], draws: pk.View2D[float]) -> None:
    n = len(spins)
    j = 2 * half + i % 2
    around = spins[(i + 1) % n, j] + spins[(i + n - 1) % n, j]
    around += spins[i, (j + 1) % n] + spins[i, (j + n - 1) % n]
    if draws[i, half] < math.exp(-0.88 * spins[i, j] * around):
        spins[i, j] = -spins[i, j]


@workload
def ising(machine: Machine) -> Race:
    """One colour of a Metropolis sweep."""
    n = machine.size(2400, 14_000)
    arrays = {"spins": 2 * machine.integers(2, n, n) - 1, "draws": machine.floats(n, n // 2)}
    cuda = """const int n = spins_0, j = 2 * half + i % 2, own = spins(i, j);
        const int around = spins((i + 1) % n, j) + spins((i + n - 1) % n, j) +
                           spins(i, (j + 1) % n) + spins(i, (j + n - 1) % n);
        if (draws(i, half) < exp(-0.88 * own * around)) spins(i, j) = -own;"""
    return Race(flip, [(0, n), (0, n // 2)], arrays, ["spins"], cuda)


def advance(state: int) -> int:
    return (state * 1664525 + 1013904223) & 0xFFFFFFFF


@pk.workunit
def cross_slab(neutron: int, total: pk.Acc[float], width: float) -> None:
    state = advance(neutron * 2654435761 & 0xFFFFFFFF)
    x, cosine, weight = 0.0, 1.0, 1.0
    while 0 <= x < width and weight > 0.05:
        state = advance(state)
        x -= cosine * math.log((state + 0.5) / 4294967296)
        state = advance(state)
        cosine = state / 2147483648 - 1
        weight *= 0.9
    if x >= width:
        total += weight


@workload
def shielding(machine: Machine) -> Race:
    cuda = """unsigned state = neutron * 2654435761u * 1664525u + 1013904223u;
        double x = 0, cosine = 1, weight = 1;
        while (0 <= x && x < width && weight > 0.05) {
          state = state * 1664525u + 1013904223u; x -= cosine * log((state + 0.5) / 4294967296.0);
          state = state * 1664525u + 1013904223u; cosine = state / 2147483648.0 - 1; weight *= 0.9;
        }
        if (x >= width) total += weight;"""
    n = machine.size(200_000, 12_000_000)
    return Race(cross_slab, [(0, n)], {"width": 4.0}, [], cuda, reduces=True)


def normal_below(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2))


@pk.workunit
def value_call(i: int, call: Vector, spot: Vector, strike: Vector, years: Vector) -> None:
    spread = 0.3 * math.sqrt(years[i])
    d = (math.log(spot[i] / strike[i]) + 0.065 * years[i]) / spread
    call[i] = spot[i] * normal_below(d)
    call[i] -= strike[i] * math.exp(-0.02 * years[i]) * normal_below(d - spread)


@workload
def black_scholes(machine: Machine) -> Race:
    n = machine.size(500_000, 40_000_000)
    arrays = {name: machine.floats(n, low=1) for name in ("call", "spot", "strike", "years")}
    cuda = """const double s = spot(i), k = strike(i), y = years(i), spread = 0.3 * sqrt(y);
        const double d = (log(s / k) + 0.065 * y) / spread;
        const auto below = [](double x) { return 0.5 * erfc(-x / sqrt(2.0)); };
        call(i) = s * below(d) - k * exp(-0.02 * y) * below(d - spread);"""
    return Race(value_call, [(0, n)], arrays, ["call"], cuda)


@pk.workunit
def score(i: int, total: pk.Acc[float], samples: Vector, parts: pk.View2D[float]) -> None:
    density = 0.0
    for part in range(len(parts)):
        weight, mean, width = parts[part, 0], parts[part, 1], parts[part, 2]
        density += weight / width * math.exp(-0.5 * ((samples[i] - mean) / width) ** 2)
    total += math.log(density)


@workload
def mixture_likelihood(machine: Machine) -> Race:
    n = machine.size(300_000, 20_000_000)
    arrays = {"samples": machine.floats(n), "parts": machine.floats(8, 3, low=0.2)}
    cuda = """for (int c = 0; c < parts_0; ++c) {
          const double z = (samples(i) - parts(c, 1)) / parts(c, 2);
          total += parts(c, 0) / parts(c, 2) * exp(-0.5 * (z * z));
        }
        total = log(total);"""
    return Race(score, [(0, n)], arrays, [], cuda, reduces=True)
