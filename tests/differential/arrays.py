"""Random NumPy functions under pk.jit, held to NumPy on odd, empty and overlapping arguments.

python tests/differential/arrays.py --seed 0 --count 20 [--space cuda]
"""

import argparse
import random
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
from maps import run_seeds

import pk2cpp as pk
from pk2cpp._runtime import settings

PARAMETERS = "a, b, v, k, n"
SLICES = [":"] * 4 + ["1:", ":-1", "1:-1", "::2", "::-1", "n:", ":n", "-n:", "1::2", "n::-1"]
INDICES = ["0", "-1", "n", "None"]
VIEWS = ["{}.T", "np.flip({})", "{}[..., None]", "np.diagonal({})"]
UNARY = [
    "-{}",
    "np.abs({})",
    "np.sign({})",
    "np.clip({}, -2, 3)",
    "{}.copy()",
    "{}.ravel()",
    "{}.astype(np.int32)",
    "{}.astype(np.float32)",
    "np.roll({}, n, 0)",
    "np.cumsum({}, axis=0)",
    "np.diff({})",
    "({} > 0)",
    "({} % 3)",
    "({} * n)",
    "({} * 0.5)",
]
BINARY = [
    "({} + {})",
    "({} - {})",
    "({} * {})",
    "({} @ {})",
    "({} <= {})",
    "np.maximum({}, {})",
    "np.where({0} > 1, {0}, {1})",
    "np.concatenate(({}, {}))",
    "{}[{} > 0]",
]
FOLDS = ["sum", "max", "min", "argmax", "any", "count_nonzero"]
AXES = ["", ", axis=0", ", axis=-1", ", axis=0, keepdims=True"]


def arguments(rows, columns, n, overlap=False):
    """Small whole numbers, so that no order of evaluation changes a result."""
    draw = np.random.default_rng([rows, columns]).integers
    block = draw(-3, 4, (2 * rows + 1, columns)).astype(np.float64)
    start = 1 if overlap else rows
    return {
        "a": block[:rows],
        "b": block[start : start + rows],
        "v": draw(-3, 4, columns).astype(np.float32),
        "k": draw(-rows, max(rows, 1), rows).astype(np.int32),
        "n": n,
    }


CALLS = [(5, 5, 2), (6, 6, 1, True), (7, 3, 2), (1, 1, 0), (0, 0, 0), (67, 67, 3)]


class Writer:
    """Keeps each random statement that NumPy runs on the first call's arguments."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = ["a", "b", "v"]
        self.lines = []

    def function(self):
        while len(self.lines) < 5:
            lines = [*self.lines, self.statement()]
            values = {"np": np, **arguments(*CALLS[0])}
            try:
                with warnings.catch_warnings(action="error"):
                    exec("\n".join(lines).replace(" > 0:", " > 0 or True:"), values)
            except (ValueError, IndexError, TypeError, AttributeError, Warning):
                continue
            fresh = values.get(self.next_name())
            if fresh is None or np.ndim(fresh) in (1, 2, 3):
                self.lines = lines
                self.names += [self.next_name()] * (fresh is not None)
        body = "\n".join([*self.lines, f"return {', '.join(self.names[2:])},"])
        return f"import numpy as np\n\ndef f({PARAMETERS}):\n    " + body.replace("\n", "\n    ")

    def next_name(self):
        return f"t{len(self.names)}"

    def statement(self):
        choice = self.random.choice
        target = f"{choice(self.names)}[{self.subscripts()}]"
        store = f"{target} {choice(['=', '=', '+=', '-='])} {self.expression(2)}"
        name = choice(self.names)
        return choice(
            [
                f"{self.next_name()} = {self.expression(2)}",
                f"{self.next_name()} = {self.expression(2)}",
                f"{self.next_name()} = {self.view()}",
                store,
                store,
                f"{name}[{name} > {self.expression(1)}] = {choice(['0', 'n'])}",
                f"{name}[k] {choice(['=', '+='])} {self.expression(1)}",
                f"for _ in range(n):\n    {store}",
                f"if {self.view()}.sum() > 0:\n    {store}",
                f"for i in range(1, len({name})):\n    {name}[i] "
                f"{choice(['=', '-='])} {self.view()}[{choice(['i', 'i - 1', '0'])}]",
            ]
        )

    def subscripts(self):
        parts = self.random.choices([*SLICES, *INDICES], k=self.random.randint(1, 2))
        return ", ".join(parts)

    def view(self):
        name = self.random.choice(self.names)
        sliced = f"{name}[{self.subscripts()}]"
        return self.random.choice(
            [name, name, sliced, sliced, self.random.choice(VIEWS).format(name)]
        )

    def expression(self, depth):
        choice = self.random.choice
        kind = choice(["view", "unary", "binary", "binary", "fold", "gather"]) if depth else "view"
        if kind == "view":
            return self.view()
        first = self.expression(depth - 1)
        if kind == "unary":
            return "(" + choice(UNARY).format(first) + ")"
        if kind == "fold":
            return f"np.{choice(FOLDS)}({first}{choice(AXES)})"
        if kind == "gather":
            return f"{first}[k]"
        return choice(BINARY).format(first, self.expression(depth - 1))


def outcome(function, call):
    """The kind of its exception, or else its results and arguments."""
    given = arguments(*call)
    try:
        return [*function(**given), *given.values()]
    except (ValueError, IndexError) as error:
        return type(error)


def agree(found, expected):
    if not isinstance(expected, list) or not isinstance(found, list):
        # Where a statement has two faults, either may be found first.
        return not isinstance(expected, list) and not isinstance(found, list)
    return all(
        np.shape(one) == np.shape(other)
        and np.result_type(one) == np.result_type(other)
        and np.allclose(one, other, rtol=1e-5)
        for one, other in zip(found, expected, strict=True)
    )


def check(seed, folder, space=None):
    """The disagreements, each with the function's text."""
    text = Writer(seed).function()
    path = Path(folder) / f"arrays_{seed}.py"
    path.write_text(text + "\n")
    function = runpy.run_path(str(path))["f"]
    faults = []
    try:
        with warnings.catch_warnings(action="ignore"):
            for optimize, calls in [(True, CALLS), (False, CALLS[:1])]:
                settings.configure(space=space, optimize=optimize)
                faults += [
                    f"{call}, optimize={optimize}:\n{text}"
                    for call in calls
                    if not agree(outcome(pk.jit(function), call), outcome(function, call))
                ]
    finally:
        settings.configure()
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--space")
    options = parser.parse_args()
    return run_seeds(options, lambda seed, folder: check(seed, folder, options.space))


if __name__ == "__main__":
    sys.exit(main())
