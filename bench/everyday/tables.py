"""Statistics and filters of the rows and columns of tables."""

import math

import pk2cpp as pk

from .races import Machine, Race, workload

Vector = pk.View1D[float]
Table = pk.View2D[float]


@pk.workunit
def damp(channel: int, out: Table, signal: Table, keep: float) -> None:
    level = signal[channel, 0]
    for sample, value in enumerate(signal[channel]):
        level = keep * level + (1 - keep) * value
        out[channel, sample] = level


@workload
def low_pass(machine: Machine) -> Race:
    n = machine.size(6000, 60_000)
    arguments = {"out": machine.zeros(n, 2000), "signal": machine.floats(n, 2000), "keep": 0.9}
    cuda = """double level = signal(channel, 0);
        for (int s = 0; s < signal_1; ++s)
          out(channel, s) = level = keep * level + (1 - keep) * signal(channel, s);"""
    return Race(damp, [(0, n)], arguments, ["out"], cuda)


@pk.workunit
def weigh(i: int, out: Table, energy: Table) -> None:
    lowest = math.inf
    for j in range(energy.shape[1]):
        lowest = min(lowest, energy[i, j])
    partition = 0.0
    for j in range(energy.shape[1]):
        out[i, j] = math.exp(lowest - energy[i, j])
        partition += out[i, j]
    for j in range(energy.shape[1]):
        out[i, j] /= partition


@workload
def boltzmann_weights(machine: Machine) -> Race:
    n = machine.size(10_000, 200_000)
    arrays = {"out": machine.zeros(n, 500), "energy": machine.floats(n, 500)}
    cuda = """double lowest = 1e308;
        for (int j = lane; j < energy_1; j += 32) lowest = fmin(lowest, energy(i, j));
        for (int d = 16; d > 0; d /= 2) lowest = fmin(lowest, __shfl_xor_sync(~0u, lowest, d));
        for (int j = lane; j < energy_1; j += 32) total += out(i, j) = exp(lowest - energy(i, j));
        for (int d = 16; d > 0; d /= 2) total += __shfl_xor_sync(~0u, total, d);
        for (int j = lane; j < energy_1; j += 32) out(i, j) /= total;"""
    return Race(weigh, [(0, n)], arrays, ["out"], cuda, lanes=32)


@pk.workunit
def separate(i: int, j: int, distance: Table, a: Table, b: Table) -> None:
    squared = 0.0
    for d in range(a.shape[1]):
        gap = a[i, d] - b[j, d]
        squared += gap * gap
    distance[i, j] = math.sqrt(squared)


@workload
def distances(machine: Machine) -> Race:
    n = machine.size(1500, 8000)
    arrays = {"distance": machine.zeros(n, n), "a": machine.floats(n, 96)}
    arrays["b"] = machine.floats(n, 96)
    cuda = """for (int d = 0; d < a_1; ++d) total += (a(i, d) - b(j, d)) * (a(i, d) - b(j, d));
        distance(i, j) = sqrt(total);"""
    return Race(separate, [(0, n), (0, n)], arrays, ["distance"], cuda)


@pk.workunit
def average(j: int, mean: Vector, spread: Vector, table: Table) -> None:
    mean[j] = spread[j] = 0.0
    for i in range(len(table)):
        mean[j] += table[i, j] / len(table)
        spread[j] += table[i, j] ** 2


@workload
def column_moments(machine: Machine) -> Race:
    n = machine.size(4000, 20_000)
    arrays = {"mean": machine.zeros(n), "spread": machine.zeros(n)}
    arrays["table"] = machine.floats(5000, n)
    cuda = """double squares = 0;
        for (int i = 0; i < table_0; ++i) {
          total += table(i, j) / table_0; squares += table(i, j) * table(i, j);
        }
        mean(j) = total; spread(j) = squares;"""
    return Race(average, [(0, n)], arrays, ["mean", "spread"], cuda)


@pk.workunit
def respond(i: int, out: Vector, signal: Vector, taps: Vector) -> None:
    out[i] = 0.0
    for k, tap in enumerate(taps):
        out[i] += tap * signal[i - k]


@workload
def finite_response(machine: Machine) -> Race:
    n = machine.size(2_000_000, 30_000_000, 200)
    arrays = {"out": machine.zeros(n), "signal": machine.floats(n), "taps": machine.floats(101)}
    cuda = """for (int k = 0; k < taps_0; ++k) total += taps(k) * signal(i - k);
        out(i) = total;"""
    return Race(respond, [(100, n)], arrays, ["out"], cuda)


@pk.workunit
def look_up(i: int, found: Vector, wanted: Vector, knots: Vector, values: Vector) -> None:
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if knots[middle] <= wanted[i]:
            low = middle
        else:
            high = middle
    part = (wanted[i] - knots[low]) / (knots[high] - knots[low])
    found[i] = values[low] + part * (values[high] - values[low])


@workload
def interpolation(machine: Machine) -> Race:
    n = machine.size(600_000, 30_000_000)
    knots = machine.xp.cumsum(machine.floats(2000, low=0.1))
    arrays = {"found": machine.zeros(n), "wanted": 2 + 1000 * machine.floats(n), "knots": knots}
    arrays["values"] = machine.floats(2000)
    cuda = """const double x = wanted(i); int low = 0, high = knots_0 - 1;
        while (high - low > 1) {
          const int middle = (low + high) >> 1;
          if (knots(middle) <= x) low = middle; else high = middle;
        }
        found(i) = values(low) +
                   (x - knots(low)) / (knots(high) - knots(low)) * (values(high) - values(low));"""
    return Race(look_up, [(0, n)], arrays, ["found"], cuda)
