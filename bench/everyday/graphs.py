"""Graphs in compressed rows."""

import pk2cpp as pk

from .races import Array, Machine, Race, workload

Vector = pk.View1D[float]
Indices = pk.View1D[pk.int32]


def edges(machine: Machine, count: int, most: int) -> dict[str, Array]:
    """Each node has up to `most`, to nodes not far away."""
    xp = machine.xp
    degrees = machine.integers(most, count) + 1
    taken = xp.arange(most) < degrees[:, None]
    starts = xp.concatenate([xp.zeros(1, "int64"), xp.cumsum(degrees)]).astype("int32")
    return {"starts": starts, "targets": machine.near(count, most, 5000)[taken]}


@pk.workunit
def pull(
    v: int, new: Vector, rank: Vector, links: Vector, starts: Indices, targets: Indices
) -> None:
    share = 0.0
    for u in targets[starts[v] : starts[v + 1]]:
        share += rank[u] / links[u]
    new[v] = 0.15 / len(rank) + 0.85 * share


@workload
def pagerank(machine: Machine) -> Race:
    n = machine.size(600_000, 6_000_000)
    arrays = {"new": machine.zeros(n), "rank": machine.floats(n), "links": machine.floats(n, low=1)}
    cuda = """for (int e = starts(v) + lane; e < starts(v + 1); e += 4)
          total += rank(targets(e)) / links(targets(e));
        for (int d = 2; d > 0; d /= 2) total += __shfl_xor_sync(~0u, total, d);
        if (lane == 0) new(v) = 0.15 / rank_0 + 0.85 * total;"""
    return Race(pull, [(0, n)], arrays | edges(machine, n, 30), ["new"], cuda, lanes=4)


@pk.workunit
def adopt(v: int, new: Indices, label: Indices, starts: Indices, targets: Indices) -> None:
    least = label[v]
    for edge in range(starts[v], starts[v + 1]):
        if label[targets[edge]] < least:
            least = label[targets[edge]]
    new[v] = least


@workload
def components(machine: Machine) -> Race:
    n = machine.size(1_500_000, 20_000_000)
    arrays = {"new": machine.zeros(n, dtype="int32"), "label": machine.integers(n, n)}
    cuda = """int least = label(v);
        for (int e = starts(v); e < starts(v + 1); ++e) least = min(least, label(targets(e)));
        new(v) = least;"""
    return Race(adopt, [(0, n)], arrays | edges(machine, n, 12), ["new"], cuda)


@pk.workunit
def reach(
    v: int, new: Indices, depth: Indices, starts: Indices, targets: Indices, level: int
) -> None:
    new[v] = depth[v]
    if depth[v] > level:
        for edge in range(starts[v], starts[v + 1]):
            if depth[targets[edge]] == level:
                new[v] = level + 1
                break


@workload
def breadth_first(machine: Machine) -> Race:
    """Each node that has not been reached looks for a neighbour in the frontier."""
    n = machine.size(1_000_000, 16_000_000)
    arguments = {"new": machine.zeros(n, dtype="int32"), "depth": machine.integers(9, n)}
    arguments |= edges(machine, n, 16) | {"level": 2}
    cuda = """int found = depth(v);
        if (found > level) for (int e = starts(v); e < starts(v + 1); ++e)
          if (depth(targets(e)) == level) { found = level + 1; break; }
        new(v) = found;"""
    return Race(reach, [(0, n)], arguments, ["new"], cuda)


@pk.workunit
def share(v: int, common: Indices, starts: Indices, targets: Indices) -> None:
    a, b, found = starts[v], starts[v + 1], 0
    while a < starts[v + 1] and b < starts[v + 2]:
        if targets[a] == targets[b]:
            found += 1
        if targets[a] <= targets[b]:
            a += 1
        else:
            b += 1
    common[v] = found


@workload
def common_neighbours(machine: Machine) -> Race:
    """Merges the sorted list of each node with that of the next."""
    n = machine.size(300_000, 8_000_000)
    arrays = {"common": machine.zeros(n, dtype="int32"), **edges(machine, n, 16)}
    rows = machine.xp.searchsorted(
        arrays["starts"], machine.xp.arange(len(arrays["targets"])), "right"
    )
    arrays["targets"] = (machine.xp.sort(rows * n + arrays["targets"]) % n).astype("int32")
    cuda = """int a = starts(v), b = starts(v + 1), found = 0;
        for (const int stop = b, end = starts(v + 2); a < stop && b < end;) {
          const int p = targets(a), q = targets(b);
          found += p == q; a += p <= q; b += p > q;
        }
        common(v) = found;"""
    return Race(share, [(0, n - 1)], arrays, ["common"], cuda)


@pk.workunit
def shorten(
    v: int, new: Vector, far: Vector, lengths: Vector, starts: Indices, targets: Indices
) -> None:
    best = far[v]
    for edge in range(starts[v], starts[v + 1]):
        best = min(best, far[targets[edge]] + lengths[edge])
    new[v] = best


@workload
def shortest_paths(machine: Machine) -> Race:
    n = machine.size(700_000, 12_000_000)
    arrays = {"new": machine.zeros(n), "far": 5 * machine.floats(n), **edges(machine, n, 10)}
    arrays["lengths"] = machine.floats(len(arrays["targets"]))
    cuda = """double best = far(v);
        for (int e = starts(v); e < starts(v + 1); ++e)
          best = fmin(best, far(targets(e)) + lengths(e));
        new(v) = best;"""
    return Race(shorten, [(0, n)], arrays, ["new"], cuda)
