"""Each workload's random arrays, what it must compute, and the least work that this takes."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

FACTOR = 0.75
STEPS = 64
CUTOFF = 2.5

Array = Any  # Of NumPy, CuPy or JAX.
Results = dict[str, Array]  # By the name of an array, or "result" for a reduction's.


@dataclass
class Workload:
    arrays: dict[str, Array]
    expected: Callable[..., Results]  # Takes an array module and the arrays, and changes none.
    bytes: float
    flops: float = 0
    is_streaming: bool = False


class Maker:
    """Makes arrays for one space. `scale` is "smoke", "cpu" or "gpu"."""

    def __init__(self, xp: Any, scale: str, on_gpu: bool) -> None:
        self.xp = xp
        self.scale = scale
        self.order = "F" if on_gpu else "C"  # The space's default layout.
        self.sector = 32 if on_gpu else 64  # What a random access moves.
        self.generator = xp.random.default_rng(7)

    def size(self, **by_scale: Any) -> Any:
        return by_scale[self.scale]

    def floats(self, *shape: int, order: str = "C") -> Array:
        return self.generator.random(shape) if order == "C" else self.floats(*shape[::-1]).T

    def places(self, count: int, limit: int) -> Array:
        return self.generator.integers(0, limit, count).astype("int32")

    def vectors(self, *names: str) -> dict[str, Array]:
        length = self.size(smoke=20_011, cpu=2**25, gpu=2**27)
        return {name: self.floats(length) for name in names}

    def square(self) -> Array:
        side = self.size(smoke=301, cpu=6000, gpu=16000)
        return self.floats(side, side, order=self.order)


def streaming(arrays: dict[str, Array], expected: Callable[..., Results]) -> Workload:
    """Each array is read or written once."""
    return Workload(arrays, expected, sum(a.nbytes for a in arrays.values()), is_streaming=True)


def batched_yax(make: Maker) -> Workload:
    batch, rows, columns = make.size(smoke=(3, 17, 70), cpu=(128, 256, 1024), gpu=(1024, 256, 1024))
    shapes = {"y": (batch, rows), "A": (batch, rows, columns), "x": (batch, columns)}
    return streaming(
        {name: make.floats(*shape) for name, shape in shapes.items()},
        lambda xp, y, A, x: {"result": ((A @ x[:, :, None])[:, :, 0] * y).sum()},
    )


def flat_yax(make: Maker) -> Workload:
    A = make.square()
    return streaming(
        {"y": make.floats(len(A)), "A": A, "x": make.floats(len(A))},
        lambda xp, y, A, x: {"result": y @ (A @ x)},
    )


def copy(make: Maker) -> Workload:
    return streaming(make.vectors("c", "a"), lambda xp, c, a: {"c": a.copy()})


def scale(make: Maker) -> Workload:
    return streaming(make.vectors("b", "c"), lambda xp, b, c: {"b": FACTOR * c})


def add(make: Maker) -> Workload:
    return streaming(make.vectors("c", "a", "b"), lambda xp, c, a, b: {"c": a + b})


def triad(make: Maker) -> Workload:
    return streaming(make.vectors("a", "b", "c"), lambda xp, a, b, c: {"a": b + FACTOR * c})


def dot(make: Maker) -> Workload:
    return streaming(make.vectors("a", "b"), lambda xp, a, b: {"result": a @ b})


def gups(make: Maker) -> Workload:
    length = make.size(smoke=20_011, cpu=2**25, gpu=2**27)
    arrays = {"table": make.places(length, 100).astype("int64")}
    arrays["places"] = make.places(length // 2, length)

    def expected(xp: Any, table: Array, places: Array) -> Results:
        added = xp.bincount(places, xp.arange(len(places), dtype="float64"), len(table))
        return {"table": table + added.astype("int64")}

    return Workload(arrays, expected, length // 2 * (4 + 2 * make.sector))


def gather(make: Maker) -> Workload:
    table = make.vectors("table")["table"]
    count = len(table) // 2
    return Workload(
        {"found": make.floats(count), "table": table, "places": make.places(count, len(table))},
        lambda xp, found, table, places: {"found": table[places]},
        count * (12 + make.sector),
    )


def bytes_and_flops(make: Maker) -> Workload:
    length = make.size(smoke=2003, cpu=2**23, gpu=2**26)

    def expected(xp: Any, c: Array, a: Array, b: Array) -> Results:
        value = xp.ones_like(a)
        for _ in range(STEPS):
            value = value * a + b
        return {"c": value}

    arrays = {name: make.floats(length) for name in "cab"}
    return Workload(arrays, expected, 24 * length, 2 * STEPS * length)


def smoothed(old: Array) -> Array:
    neighbours = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
    return 0.5 * old[1:-1, 1:-1] + 0.125 * neighbours


def stencil(make: Maker) -> Workload:
    def expected(xp: Any, new: Array, old: Array) -> Results:
        new = new.copy()
        new[1:-1, 1:-1] = smoothed(old)
        return {"new": new}

    return streaming({"new": make.square(), "old": make.square()}, expected)


def transpose(make: Maker) -> Workload:
    return streaming(
        {"flipped": make.square(), "A": make.square()}, lambda xp, flipped, A: {"flipped": A.T}
    )


def scan(make: Maker) -> Workload:
    arrays = make.vectors("sums", "a")
    return Workload(arrays, lambda xp, sums, a: {"sums": xp.cumsum(a)}, 2 * arrays["a"].nbytes)


def histogram(make: Maker) -> Workload:
    def expected(xp: Any, counts: Array, samples: Array) -> Results:
        bins = (samples * len(counts)).astype("int32")
        return {"counts": counts + xp.bincount(bins, minlength=len(counts))}

    arrays = {"counts": make.places(make.size(smoke=50, cpu=1000, gpu=1000), 100)}
    arrays |= make.vectors("samples")
    return Workload(arrays, expected, arrays["samples"].nbytes)


def pair_forces(xp: Any, apart: Array, is_listed: Array) -> Array:
    r2 = (apart * apart).sum(axis=-1)
    counts = is_listed & (r2 < CUTOFF**2)
    inverse = xp.where(counts, 1 / xp.where(counts, r2, 1), 0)
    sixth = inverse * inverse * inverse
    return (sixth * (48 * sixth - 24) * inverse)[..., None] * apart


def lennard_jones(make: Maker) -> Workload:
    """Atoms near the points of a cubic lattice. Each lists those up to a little past the cutoff."""
    xp = make.xp
    side = make.size(smoke=7, cpu=80, gpu=160)
    cells = xp.indices((side, side, side)).reshape(3, -1).T
    position = xp.ascontiguousarray(1.06 * cells + 0.2 * make.floats(len(cells), 3))
    shifts = [s for s in itertools.product(range(-2, 3), repeat=3) if 0 < sum(d * d for d in s) < 7]
    neighbours = xp.zeros((len(cells), len(shifts)), "int32", order=make.order)
    counts = xp.zeros(len(cells), "int32")
    for x, y, z in shifts:
        moved = cells + xp.array([x, y, z])
        atoms = xp.nonzero(((moved >= 0) & (moved < side)).all(axis=1))[0]
        neighbours[atoms, counts[atoms]] = atoms + (x * side + y) * side + z
        counts[atoms] += 1

    def expected(
        xp: Any, force: Array, position: Array, neighbours: Array, counts: Array
    ) -> Results:
        columns = range(neighbours.shape[1])
        pairs = (
            pair_forces(xp, position - position[neighbours[:, n]], n < counts) for n in columns
        )
        return {"force": sum(pairs)}

    force = make.floats(len(cells), 3, order=make.order)
    arrays = {"force": force, "position": position, "neighbours": neighbours, "counts": counts}
    return Workload(
        arrays, expected, sum(a.nbytes for a in arrays.values()), 20 * int(counts.sum())
    )


def contraction(make: Maker, first: str, second: str) -> Workload:
    side = make.size(smoke=203, cpu=4000, gpu=10000)
    p, q = (make.floats(side, side, order=order) for order in (first, second))
    return Workload(
        {"a": make.floats(side), "p": p, "q": q},
        lambda xp, a, p, q: {"a": (p * q.T).sum(axis=1)},
        2 * p.nbytes,
    )


def contraction_left_right(make: Maker) -> Workload:
    return contraction(make, "F", "C")


def contraction_right_left(make: Maker) -> Workload:
    return contraction(make, "C", "F")


def gram_schmidt(make: Maker) -> Workload:
    length, count = make.size(smoke=(1009, 5), cpu=(2**21, 12), gpu=(2**23, 16))

    def expected(xp: Any, Q: Array, R: Array) -> Results:
        R = xp.linalg.cholesky(Q.T @ Q).T
        return {"Q": Q @ xp.linalg.inv(R), "R": R}

    Q = make.floats(length, count, order="F")
    arrays = {"Q": Q, "R": make.xp.zeros((count, count), order="F")}
    # For each pair of columns, the finished one at least has to come from memory.
    return Workload(arrays, expected, 8 * length * (count * (count - 1) // 2 + 2 * count))


def gemver(make: Maker) -> Workload:
    rows, columns = make.size(smoke=(70, 133), cpu=(5000, 7000), gpu=(14000, 18000))
    shapes = {"matrix": (rows, columns), "left": (2, rows), "right": (2, columns)}
    arrays = {name: make.floats(*shape) for name, shape in shapes.items()}
    lengths = {"weights": rows, "shift": columns, "middle": columns, "product": rows}
    arrays |= {name: make.floats(length) for name, length in lengths.items()}

    def expected(xp: Any, matrix: Array, left: Array, right: Array, **vectors: Array) -> Results:
        matrix = matrix + left[0, :, None] * right[0] + left[1, :, None] * right[1]
        middle = vectors["middle"] + 0.25 * (vectors["weights"] @ matrix) + vectors["shift"]
        product = vectors["product"] + 0.75 * (matrix @ middle)
        return {"matrix": matrix, "middle": middle, "product": product}

    return Workload(arrays, expected, 3 * arrays["matrix"].nbytes, is_streaming=True)


WORKLOADS = {
    make.__name__: make
    for make in [
        batched_yax,
        flat_yax,
        copy,
        scale,
        add,
        triad,
        dot,
        gups,
        gather,
        bytes_and_flops,
        stencil,
        transpose,
        scan,
        histogram,
        lennard_jones,
        contraction_left_right,
        contraction_right_left,
        gram_schmidt,
        gemver,
    ]
}
