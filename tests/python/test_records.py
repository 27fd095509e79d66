"""Structured arrays, dataclasses, named tuples and enumerations in kernels."""

import collections
import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pytest
from agreement import assert_agrees, random

import pk2cpp as pk

FIELDS = [("kind", "i1"), ("x", "f8", 3), ("spin", [("up", "?"), ("rate", "f4")]), ("m", "f8")]


def particles(count, align):
    made = np.zeros(count, np.dtype(FIELDS, align=align))
    made["kind"], made["x"], made["m"] = (
        np.arange(count) % 3,
        random(count, 3),
        1 + np.arange(count),
    )
    made["spin"]["rate"] = random(count)
    return made


@pytest.mark.parametrize("align", [True, False])
def test_nested_padded_and_packed_records(any_space, align):
    def drift(one, by):
        one["x"] += by * one["m"]

    def kernel(i, p, q):
        me = p[i]
        drift(me, 0.5)
        me["spin"]["up"] = me["spin"]["rate"] > 0
        q[len(q) - 1 - i] = me
        p["m"][i] = p[i]["x"][me["kind"]]

    assert_agrees(kernel, 5, p=particles(5, align), q=particles(5, align))


def test_records_of_two_axes_from_tuples_and_by_attribute():
    def kernel(i, j, grid, cells, options):
        rho, u = grid[i, j]
        cells[i].total += rho
        grid[i][j] = u * options["scale"], i + j

    grid = np.ones((3, 2), [("rho", "f8"), ("u", "f8")])
    cells = np.zeros(3, [("total", "f8")]).view(np.recarray)
    options = np.array([(2.5,)], [("scale", "f8")])[0]
    assert_agrees(kernel, (3, 2), grid=grid, cells=cells, options=options)
    assert_agrees(
        kernel, (3, 2), grid=grid.view([("u", "f8"), ("rho", "f8")]), cells=cells, options=options
    )


def test_records_are_chosen_returned_and_copied(any_space):
    def heavier(first, second):
        if first["m"] > second["m"]:
            first, second = second, first
        return second

    def kernel(i, p, q):
        best = p[0] if i % 2 else p[1]
        for j in range(i):
            best = heavier(best, p[j])
        kept = q[i].copy()
        kept["x"] *= 2
        kept["spin"]["rate"] = 0.1
        q[i] = best
        q[i]["x"] += kept["x"] + kept["spin"]["rate"]

    assert_agrees(kernel, 5, p=particles(5, True)[[2, 0, 4, 1, 3]], q=particles(5, False))


def test_a_view_of_records_may_be_annotated(any_space):
    layout = np.dtype(FIELDS)

    def kernel(i: int, p: pk.View1D[layout]):
        p[i]["m"] *= 2

    assert_agrees(kernel, 3, p=particles(3, False))


def test_unknown_fields_and_objects_are_refused():
    def misspelt(i, p):
        p[i]["mass"] = 1

    with pytest.raises(pk.TranslationError, match="no field 'mass', but only kind, x, spin, m"):
        pk.parallel_for(1, misspelt, p=particles(1, True))
    with pytest.raises(
        pk.TranslationError, match=r"test_records.py:\d+.* no type for its elements"
    ):
        pk.parallel_for(1, misspelt, p=np.zeros(1, [("mass", object)]))


@dataclasses.dataclass
class Vec:
    x: float
    y: float = 1.0

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vec(factor * self.x, factor * self.y)

    def __neg__(self):
        return -1 * self

    def __abs__(self):
        return np.hypot(self.x, self.y)

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __isub__(self, other):
        self.x -= other.x
        return self

    @property
    def slope(self):
        return self.y / self.x


@dataclasses.dataclass(frozen=True)
class Ray:
    origin: np.ndarray
    direction: np.ndarray

    def at(self, t):
        return self.origin + t * self.direction


class Hit(NamedTuple):
    t: float
    face: int = -1

    def later(self, by):
        return self._replace(t=self.t + by)


Pair = collections.namedtuple("Pair", "low high")


def test_dataclasses(any_space):
    def kernel(i, x, gravity, out):
        v = Vec(x[i, 0]) + 2 * gravity
        v += -Vec(y=3, x=0.5)
        same = v
        same -= Vec(1.0)
        ray = Ray(x[i], np.ones(3))
        ray = dataclasses.replace(ray, direction=ray.at(2))
        out[i] = v.slope, abs(v), v > gravity, v == Vec(v.x, v.y), ray.at(1)[2]

    assert_agrees(kernel, 4, x=random(4, 3), gravity=Vec(0.25, -2.0), out=np.zeros((4, 5)))


def test_named_tuples(any_space):
    def kernel(i, x, start, out):
        best = Hit(np.inf)
        for face in range(3):
            if x[i, face] < best.t:
                best = Hit(x[i, face], face)
        t, face = best.later(1)
        low, high = Pair(*x[i, :2])
        out[i] = t, face, best[1], start.later(t).t, len(best) + high - low, best == (t - 1, 0)

    assert_agrees(kernel, 4, x=random(4, 3).round(), start=Hit(0.5, 2), out=np.zeros((4, 6)))


def test_a_frozen_field_is_not_assigned():
    def kernel(i, out):
        hit = Hit(1.0)
        hit.t = 2.0

    with pytest.raises(pk.TranslationError, match="fields of a 'Hit' cannot be assigned"):
        pk.parallel_for(1, kernel, out=np.zeros(1))


class Cell(enum.IntEnum):
    FLUID = 0
    WALL = 2


class Scheme(enum.Enum):
    UPWIND = "upwind"
    CENTRED = "centred"


@pytest.mark.parametrize("scheme", list(Scheme))
def test_enumerations_and_match(any_space, scheme):
    def kernel(i, kind, scheme, out):
        match kind[i]:
            case Cell.WALL:
                out[i] = Cell.WALL.value
            case 1 | 3 if i > 1:
                out[i] = 10
            case other:
                out[i] = 20 + other
        match scheme, i:
            case Scheme.UPWIND, 0:
                out[i] += 0.5
            case Scheme.CENTRED, _:
                out[i] += 0.25

    assert_agrees(kernel, 5, kind=np.array([2, 1, 3, 0, 7]), scheme=scheme, out=np.zeros(5))


@dataclasses.dataclass(frozen=True)
class Material:
    density: float
    scheme: Scheme = Scheme.UPWIND
    axis: np.ndarray = dataclasses.field(default_factory=lambda: np.ones(2))

    @classmethod
    def like_water(cls):
        return cls(1000.0)

    def weight(self, volume):
        return self.density * volume * (2 if self.scheme is Scheme.CENTRED else 1) + self.axis[1]


def test_objects_of_the_host_are_chosen_at_run_time(any_space):
    def kernel(i, kind, materials, out):
        material = materials[kind[i]]
        if i == 3:
            material = materials[0]
        out[i] = material.weight(2.0), Material.like_water().weight(i), Cell(2 * (i % 2))

    materials = [Material(2), Material(7.5, Scheme.CENTRED, np.array([0.0, 4.0]))]
    assert_agrees(
        kernel, 4, kind=np.array([1, 0, -1, 1]), materials=materials, out=np.zeros((4, 3))
    )


def test_an_object_of_the_host_that_may_change_is_not_copied():
    def kernel(i, points):
        point = points[i]
        point.x = 1.0

    with pytest.raises(pk.TranslationError, match="its field 'x' is changed"):
        pk.parallel_for(2, kernel, points=[Vec(0.0), Vec(2.0)])


def test_a_copy_does_not_lose_an_attribute():
    @dataclasses.dataclass
    class Fluid:
        density: float
        scale = 1.0

        def __post_init__(self):
            self.scale = 10 * self.density

    def kernel(i, fluids, out):
        out[i] = fluids[i].scale

    with pytest.raises(pk.TranslationError, match="would lose its own 'scale'"):
        pk.parallel_for(2, kernel, fluids=[Fluid(1.0), Fluid(2.0)], out=np.zeros(2))


def test_enumerations_of_one_name_stay_apart():
    first, second = (enum.Enum("Kind", {"A": n, "B": 2 * n}) for n in (1, 10))

    def kernel(i, out):
        one = first.A if i else first.B
        other = second.A if i else second.B
        out[i] = one.value + 100 * (one is other)

    assert_agrees(kernel, 2, out=np.zeros(2))


def test_values_of_several_types_are_not_chosen_between():
    mixed = enum.Enum("Mixed", {"A": 2**60 + 1, "B": 0.5})

    def kernel(i, out):
        out[i] = (mixed.A if i else mixed.B).value

    with pytest.raises(pk.TranslationError, match="the 'value' of all must have one type"):
        pk.parallel_for(2, kernel, out=np.zeros(2, np.int64))


def test_a_scan_of_arrays_is_refused():
    def kernel(i, total: pk.Acc[pk.View1D[float, 2]], last, x):
        total += x[i]

    with pytest.raises(pk.TranslationError, match="a scan of arrays"):
        pk.parallel_scan(2, kernel, x=np.zeros((2, 2)))


def test_a_value_that_no_member_has(any_space):
    def kernel(i, out):
        out[i] = Cell(i)

    with pytest.raises(ValueError, match="Cell"):
        pk.parallel_for(2, kernel, out=np.zeros(2))


def test_objects_in_a_list_keep_their_identity(any_space):
    def kernel(i, out):
        points = [Vec(float(3 - k)) for k in range(3)]
        for point in points:
            point.y += point.x
        first = points[i]
        first.x = 9.0
        out[i] = points[0].x, points[1].x, points[2].y

    assert_agrees(kernel, 3, out=np.zeros((3, 3)))


def test_helpers_that_return_the_object_that_they_change(any_space):
    @dataclasses.dataclass
    class Tally:
        total: float

    def add(tally, amount):
        if amount < 0:
            return tally
        tally.total += amount
        return tally

    def add_twice(tally, amount):
        tally = add(tally, amount)
        if amount > 0.5:
            tally = add(tally, amount)
        return add(tally, 1)

    def kernel(i, out, x):
        mine = Tally(0.0)
        for k in range(3):
            mine = add_twice(mine, x[i, k])
        other = add(mine, 2)
        other.total *= 2
        out[i] = mine.total

    assert_agrees(kernel, 5, out=np.zeros(5), x=random(5, 3))


def test_an_alias_does_not_outlive_its_place():
    def kernel(i, out):
        points = [Vec(1.0), Vec(2.0)]
        first = points[0]
        first.x = 9.0
        points[0] = Vec(3.0)
        out[i] = first.x + points[0].x

    with pytest.raises(pk.TranslationError, match="Python would share this"):
        pk.parallel_for(1, kernel, out=np.zeros(1))
