"""Structured arrays in a whole program, where each field is an array of its own."""

import numpy as np
import pykokkos as pk

SPIN = [("up", "?"), ("rate", "f4")]
STAR = np.dtype([("kind", "i1"), ("x", np.float64, 3), ("spin", SPIN), ("mass", "<f8")], align=True)
PAIR = [("a", "f8"), ("b", "f8")]


def heavier(first, second):
    if first["mass"] > second["mass"]:
        return first
    return second


@pk.workunit
def coast(i, stars, dt):
    star = stars[i]
    star["x"] += dt * star["mass"]
    star["spin"]["up"] = star["spin"]["rate"] > 1


@pk.workunit
def reverse(i, stars):
    kept = stars[i].copy()
    kept["kind"] += 10
    stars[i] = stars[len(stars) - 1 - i]
    stars[len(stars) - 1 - i] = kept


@pk.workunit
def weigh(i, total, stars):
    best = stars[i]
    for j in range(i):
        best = heavier(best, stars[j])
    total += best["mass"] + (stars[0] if i % 2 else stars[1])["x"][2]


def main():
    stars = np.zeros(4, STAR)
    stars["mass"] = [2.0, 8.0, 1.0, 4.0]
    stars["spin"]["rate"] = 0.5
    stars[1] = 3, (1.0, 2.0, 3.0), (False, 2.5), 8.0
    stars[-1]["kind"] = 7
    before = stars.copy()
    pk.parallel_for(len(stars), coast, stars, 0.25)
    pk.parallel_for(2, reverse, stars=stars)
    print(stars["kind"], stars["spin"]["up"], before["x"][1], stars.shape, stars.size)
    print(pk.parallel_reduce(3, weigh, stars=stars[1:]))
    for star in stars[::2]:
        print(star["mass"], star["x"])
    spare = np.zeros_like(stars)
    spare[:2] = before[2:]
    first = spare[0].copy()
    spare[0] = 0
    print(spare["mass"], first["mass"], heavier(spare[0], spare[1])["kind"])

    pairs = np.array([(1, 2.5), (3, 4.5)], dtype=PAIR)
    a, b = pairs[1]
    print(a, b, np.ones((2, 3), pairs.dtype)["b"].sum())

    halves = np.array([0.1, 2049.0], np.float16)
    halves[0] += 1
    print(halves.astype(np.float64), np.full(2, 0.3, np.float16).astype("f8"))


if __name__ == "__main__":
    main()
