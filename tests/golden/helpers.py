# Helpers with and without decorators and annotations, tuples, small lists and constants.
from typing import List

import numpy as np
import pykokkos as pk

# The taps of a smoothing filter.
TAPS = (1, 4, 6, 4, 1)
REACH = len(TAPS) // 2
GAIN = 1 / 16


def clamp(value, low=0, high=9):
    return max(low, min(value, high))


@pk.function
def halved(value: float) -> int:
    return value / 2


def smoothed(signal, centre):
    total = 0
    for k in range(len(TAPS)):
        total += TAPS[k] * signal[clamp(centre + k - REACH, high=len(signal) - 1)]
    return total * GAIN


def ordered(a, b):
    if b < a:
        return b, a
    return a, b


def next_ticket(counters, i):
    counters[i] += 1
    return counters[i]


@pk.workunit
def apply(i, signal, counters, out):
    out[i, 0] = smoothed(signal, i)
    out[i, 1] = clamp(signal[i] / 4, high=2.5, low=-1.0) + halved(signal[i])

    window: List[int] = [signal[i], signal[-1], signal[signal.shape[0] - 1 - i]]
    for k in range(2):
        window[k], window[k + 1] = ordered(window[k], window[k + 1])
    counts = [0] * 4
    for item in window:
        counts[item % len(counts)] += 1
    out[i, 2] = 100 * window[-1] + 10 * counts[1] + counts[3]

    # Operands run from left to right, and the middle of a chain runs once.
    out[i, 3] = 10 * next_ticket(counters, i) - next_ticket(counters, i)
    out[i, 4] = i < next_ticket(counters, i) < next_ticket(counters, i)


def main():
    signal = np.array([3, -9, 14, 0, 7, -2, 5])
    counters = np.zeros(7, dtype=np.int64)
    out = np.zeros((7, 5))
    pk.parallel_for(7, apply, signal=signal, counters=counters, out=out)
    for row in out:
        print(row[0], row[1], row[2], row[3], row[4])
    print(counters, clamp(12), smoothed(signal, 3))


if __name__ == "__main__":
    main()
