"""Members of enumerations that a kernel chooses, class methods, and defaults from factories."""

import collections
import enum
import math
from dataclasses import dataclass, field

import numpy as np
import pykokkos as pk

Span = collections.namedtuple("Span", "low, high", defaults=[1.0])


class Phase(enum.Enum):
    SOLID = 10
    LIQUID = 20
    GAS = 30


class Wall(enum.IntEnum):
    OPEN = 0
    SHUT = 3


@dataclass
class Moment:
    weight: float = field(default=0.5)
    first: np.ndarray = field(default_factory=lambda: np.zeros(2))

    @classmethod
    def of(cls, x):
        made = cls()
        made.first += x
        return made


def phase_at(temperature):
    if temperature < Span(0.0).low:
        return Phase.SOLID
    return Phase.LIQUID if temperature < Span(0.0).high else Phase.GAS


@pk.workunit
def classify(i, out, temperatures):
    phase = Phase.GAS
    if i < 3:
        phase = phase_at(temperatures[i])
    match phase:
        case Phase.SOLID:
            out[i] = Moment.of(temperatures[i]).first[1] + Moment().weight
        case _:
            out[i] = phase.value + (phase is Phase(10 * (i % 3 + 1))) + Wall(3 * (i % 2))


@pk.workunit
def total_spread(i, spread: pk.Acc[pk.View1D[float, 2]], temperatures):
    spread += temperatures[i], math.fsum([1e100, temperatures[i], -1e100])


if __name__ == "__main__":
    temperatures = np.array([-2.0, 0.5, 4.0, -1.0])
    out = np.zeros(4)
    pk.parallel_for(4, classify, out, temperatures)
    print(out, pk.parallel_reduce(4, total_spread, temperatures=temperatures))
