"""Runs random range launches with and without the passes, and in CPython, and compares the arrays.

    python tests/differential/launches.py --seed 0 --count 200 [--space cuda]

No multiply-add is fused, so every element must be the same to the bit: each sequential loop has to
keep its order. Layouts, strides, starts and overlaps are random too.
"""

import argparse
import importlib
import itertools
import random
import runpy
import sys
from pathlib import Path

import numpy as np
from maps import configured, indented, run_seeds

import pk2cpp as pk

LENGTHS = {1: [0, 1, 37, 300], 2: [0, 3, 21, 290], 3: [1, 5, 35]}  # Of each axis, by the rank.
LAYOUTS = ["rows", "rows", "columns", "columns", "strided"]
MOST_INTERPRETED = 500
PARAMETERS = "own, twin, other, rows, A, B, x, order, counts, steps"


class Writer:
    """Only `own`, `other` and `rows` are stored to, at subscripts that hold every index."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.indices = list("ijm"[: self.random.choice([1, 1, 1, 2, 2, 3])])
        self.own = ", ".join(self.random.sample(self.indices, len(self.indices)))
        self.other = ", ".join(i + self.random.choice(["", "", " + 1"]) for i in self.indices)
        self.reduces = self.chance(0.3)

    def chance(self, probability):
        return self.random.random() < probability

    def load(self, indices):
        def subscript():
            index = self.random.choice([*indices, indices[-1]])
            return self.random.choice([index] * 5 + [f"{index} + 1", f"order[{index}]", "0"])

        return self.random.choice(
            [f"{name}[{subscript()}, {subscript()}]" for name in "AAB"]
            + [f"x[{subscript()}]", f"twin[{self.own}]"]
        )

    def value(self, indices, *names):
        a, b = self.load(indices), self.random.choice([self.load(indices), "0.5", *names])
        return f"{a} {self.random.choice('+-*')} {b}"

    def perhaps_under(self, indices, line):
        return [f"if {self.load(indices)} > 0:", f"    {line}"] if self.chance(0.2) else [line]

    def costly_terms(self, indices):
        return [
            "n = order[k]",
            f"d = {self.random.choice(['x[n]', 'A[n, 0]', self.load(indices)])} - first",
            *(["if d > 0.6:", "    continue"] if self.chance(0.3) else []),
            "w = 1 / (2 + d * d)",
            "if w < 0.499:",
            "    total -= ((((w * 0.3 + d) * w + 0.1) * w - d) * w + 0.7) * w * w * d",
        ]

    def loop(self):
        indices = [*self.indices, "k"]
        bounds = ["steps", "steps", "1, steps", "x.extent(0) - 1", "order[i]", "order[0], order[i]"]
        steps = [
            [f"total += {self.value(indices, 'first')}"],
            [f"total = 0.5 * total + {self.load(indices)}"],
            [f"own[{self.own}] -= {self.value(indices)}"],
            [f"rows[{', '.join(indices)}] = {self.value(indices, 'first', 'total')}"],
        ][: 3 if len(self.indices) > 1 else 4]
        chosen = self.random.sample(steps, self.random.choice([1, 1, 2]))
        body = [part for (line,) in chosen for part in self.perhaps_under(indices, line)]
        body = self.costly_terms(indices) if self.chance(0.25) else body
        return [f"for k in range({self.random.choice(bounds)}):", *indented(body)]

    def store(self):
        value = self.value(self.indices, "total")
        line = self.random.choice(
            [
                f"own[{self.own}] = {value}",
                f"own[{self.own}] += {value}",
                f"other[{self.other}] = {value}",
                f"pk.atomic_add(counts, [order[{self.indices[-1]}] % len(counts)], i)",
            ]
        )
        return self.perhaps_under(self.indices, line)

    def kernel(self):
        body = [f"first = {self.load(self.indices)}", "total = first"]
        body += self.store() if self.chance(0.3) else []
        body += self.loop() if self.chance(0.65 / len(self.indices)) else []
        body += self.perhaps_under(self.indices, "return") if self.chance(0.03) else []
        body += self.store() + self.perhaps_under(self.indices, f"other[{self.other}] = total")
        body += [f"result += int(1000 * (total + twin[{self.own}]))"] * self.reduces
        leading = ", ".join(self.indices + ["result: pk.Acc[int]"] * self.reduces)
        lines = ["import pk2cpp as pk", f"def kernel({leading}, {PARAMETERS}):", *indented(body)]
        return "\n".join(lines) + "\n"


def arguments(seed, rank, length, overlaps, xp):
    """The layouts depend on the seed alone, so that one kernel is compiled for all lengths."""
    layouts, numbers = random.Random(seed), np.random.default_rng(seed)
    side = length + 3

    def floats(axes, layout=None):
        layout = layout or layouts.choice(LAYOUTS)
        if layout == "strided":
            return xp.asarray(numbers.random((side,) * (axes - 1) + (2 * side,)) - 0.5)[..., ::-2]
        values = xp.asarray(numbers.random((side,) * axes) - 0.5)
        return values.T if layout == "columns" else values

    shared_layout = layouts.choice(LAYOUTS)
    own = floats(rank, shared_layout)
    twin = own if overlaps else floats(rank, shared_layout)
    given = dict(own=own, twin=twin, other=floats(rank), rows=floats(2), A=floats(2), B=floats(2))
    given |= dict(x=floats(1), order=xp.asarray(numbers.integers(0, side, side, np.int32)))
    return given | dict(counts=xp.ones(layouts.choice([2, side]), np.int64), steps=length + 1)


def check(seed, folder, space=pk.Default, xp=np):
    """What differs for one kernel, which is left in `folder`."""
    writer = Writer(seed)
    path = Path(folder) / f"launch_{seed}.py"
    path.write_text(writer.kernel())
    kernel = runpy.run_path(str(path))["kernel"]
    rank, start = len(writer.indices), seed % 2

    def results(where, module, most=float("inf")):
        found = {}
        for length, overlaps in itertools.product(LENGTHS[rank], [False, True]):
            if length**rank > most:
                continue
            given = arguments(seed, rank, length, overlaps, module)
            policy = pk.RangePolicy(where, start, start + length)
            if rank > 1:
                policy = pk.MDRangePolicy([start] * rank, [start + length] * rank, space=where)
            launch = pk.parallel_reduce if writer.reduces else pk.parallel_for
            given["result"] = launch(policy, kernel, **given)
            for name, value in given.items():
                found[name, length, overlaps] = value.get() if hasattr(value, "get") else value
        return found

    with configured(float_mode="strict", optimize=False):
        plain = results(space, xp)
    with configured(float_mode="strict", optimize=True):
        planned = results(space, xp)
    interpreted = results(pk.Debug, np, MOST_INTERPRETED)
    return [
        f"{path} {what}: {key}"
        for what, found, expected in [("-O0", plain, interpreted), ("planned", planned, plain)]
        for key, value in expected.items()
        if not np.array_equal(found[key], value)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--space", choices=["default", "cuda"], default="default")
    options = parser.parse_args()
    where = (pk.Cuda, importlib.import_module("cupy")) if options.space == "cuda" else ()
    return run_seeds(options, lambda seed, folder: check(seed, folder, *where))


if __name__ == "__main__":
    sys.exit(main())
