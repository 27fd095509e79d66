"""A kernel reads what lies outside it from the live objects, at every launch."""

import dataclasses
import enum
import importlib
import linecache
import sys
import types

import numpy as np
import pytest

import pk2cpp as pk

RATE = 2
TABLE = [1.0, 2.0]


def twice(x):
    return 2 * x


def thrice(x):
    return 3 * x


def test_module_values_are_never_stale(monkeypatch):
    def read(i, out):
        out[0] = RATE
        out[1] = TABLE[1]
        out[2] = twice(5)

    def launched():
        out = np.zeros(3)
        pk.parallel_for(1, read, out=out)
        return out.tolist()

    module = sys.modules[__name__]
    assert launched() == [2, 2, 10]
    monkeypatch.setattr(module, "TABLE", [5.0, 6.0, 7.0])
    for rate in (3, 4):
        monkeypatch.setattr(module, "RATE", rate)
        assert launched() == [rate, 6, 10]
    monkeypatch.setattr(module, "RATE", 0.5)
    monkeypatch.setattr(module, "twice", thrice)
    assert launched() == [0.5, 6, 15]


def test_a_factory_gives_each_kernel_its_own_cells_types_and_defaults():
    def make(dtype, scale, out):
        @pk.workunit
        def store(i, x: dtype, offset=scale / 4):
            out[i] = x * scale + offset

        return store

    outs = np.zeros((3, 1))
    for out, dtype, scale in zip(outs, (int, int, float), (2, 4, 4), strict=True):
        pk.parallel_for(1, make(dtype, scale, out), x=1.5)
    assert outs.ravel().tolist() == [2.5, 5, 7]


def test_a_cell_that_must_be_constant():
    def make(length):
        def count(i, acc):
            acc += len([0] * length)

        return count

    assert [pk.parallel_reduce(1, make(length)) for length in (2, 3, 2)] == [2, 3, 2]


def test_members_of_an_enumeration_compare():
    sides = enum.Enum("Side", "LEFT RIGHT")

    def pick(i, acc, side):
        acc += side.value if side is sides.RIGHT else -1.0

    assert [pk.parallel_reduce(1, pick, side=side) for side in sides] == [-1, 2]


def test_lambdas_on_one_line():
    first, second = (lambda i, s: s + 1), (lambda i, s: s + 10)
    assert (pk.parallel_reduce(2, first), pk.parallel_reduce(2, second)) == (2, 20)


class Mode(enum.IntEnum):
    QUICK = 1
    SLOW = 5


@dataclasses.dataclass
class Material:
    density: float


class Body:
    def __init__(self, n):
        self.count: int = n
        self.mass = np.zeros(n)

    def factor(self, i):
        return 1


@pk.functor
class Rod(Body):
    def __init__(self, n):
        super().__init__(n)
        self.material = Material(2.0)
        self.__offset = 0.5

    @property
    def area(self):
        return float(len(str(self.material.density)))

    def factor(self, i):
        return i + Mode.SLOW * super().factor(i)

    @pk.workunit
    def weigh(self, i: int):
        self.mass[i] = self.material.density * self.area * self.factor(i) + self.__offset + count  # noqa: F821


def test_a_functor_with_bases_properties_and_nested_objects():
    rod = Rod(2)
    pk.parallel_for(2, rod.weigh)
    assert rod.mass.tolist() == [32.5, 38.5]
    rod.material, rod.count, rod.mass = Material(0.25), 7.9, np.zeros(2)
    pk.parallel_for(2, rod.weigh)
    assert rod.mass.tolist() == [12.5, 13.5]


def test_classes_inside_kernels_and_the_final_of_a_functor():
    @pk.classtype
    class Point:
        def __init__(self, x: float):
            self.x: float = x

        @staticmethod
        def unit():
            return 1

        def moved(self):
            return Point(self.x + Point.unit())

    @pk.classtype
    class Shift:
        def __init__(self):
            self.by: float = 10

    class Mean:
        def __init__(self):
            self.n = 4

        def add(self, i, acc):
            shift: Shift = Shift()
            point: Point = Point(i)
            point.x += shift.by
            acc += point.moved().x

        @pk.function
        def final(self, result):
            return result / self.n

    assert pk.parallel_reduce(4, Mean().add) == 12.5


def run_cell(name, text, namespace):
    """As IPython does."""
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), namespace)


def test_notebook_cells():
    namespace = {"pk": pk, "__name__": "__main__"}
    run_cell("<cell 1>", "def term(i):\n    return i\n", namespace)
    run_cell(
        "<cell 2>", "@pk.workunit\ndef add(i, acc: pk.Acc[int]):\n    acc += term(i)\n", namespace
    )
    assert pk.parallel_reduce(4, namespace["add"]) == 6
    run_cell("<cell 3>", "def term(i):\n    return i * i\n", namespace)
    assert pk.parallel_reduce(4, namespace["add"]) == 14


def test_a_file_that_is_edited_after_its_import(tmp_path, monkeypatch):
    def import_then_edit(name, head):
        path = tmp_path / f"{name}.py"
        path.write_text(f"{head}\ndef add(i, s):\n    s += 1\n")
        monkeypatch.syspath_prepend(tmp_path)
        imported = importlib.import_module(name)
        path.write_text(f"{head}\ndef add(i, s):\n    s += 200\n")
        return imported

    module = import_then_edit("decorated", "import pk2cpp as pk\n@pk.workunit")
    plain = import_then_edit("undecorated", "")
    assert pk.parallel_reduce(3, module.add) == 3
    with pytest.raises(pk.TranslationError, match="has changed since Python read 'add'"):
        pk.parallel_reduce(3, plain.add)


def test_a_function_with_no_source():
    namespace = types.SimpleNamespace()
    exec("def kernel(i): pass", vars(namespace))
    with pytest.raises(pk.TranslationError, match="no source for 'kernel'"):
        pk.parallel_for(1, namespace.kernel)
