"""pk.execute gives main code the meaning that it has in a translated program."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pk2cpp as pk

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
SPACES = pytest.mark.parametrize("space", [pk.Default, pk.Debug], ids=lambda space: space.name)

scale = "hidden by the field of this name"
runs = 0


@pk.workload
class Ramp:
    def __init__(self, n, scale):
        self.n: int = n
        self.scale: int = scale
        self.cells: pk.View1D[pk.int64] = pk.View([n], pk.int64)
        self.total: int = 0
        self.log = []

    @pk.main
    def run(self) -> None:
        global runs
        runs += 1
        side: int = sqrt(n + 1)  # noqa: F821
        side *= 1.5
        parts: list[int] = [2.5, side]
        parts[1] /= 2
        pk.parallel_for(n, lambda i: scale * i + side, cells)  # noqa: F821
        self.total = pk.parallel_reduce(n, self.add)  # noqa: F821
        kept = pk.parallel_reduce(self.n, self.add)
        printf("%d %s %s\n", side, parts, kept)  # noqa: F821
        self.log.append(pk.get_default_space())

    @pk.workunit
    def add(self, i: int, acc: pk.Acc[int]):
        acc += cells[i]  # noqa: F821

    @pk.callback
    def second_by_name(self):
        self.log.append("first")

    @pk.callback
    def first_by_name(self):
        self.log.append(pk.get_default_space())


@SPACES
def test_main_has_bare_fields_unimported_names_and_converting_annotations(space, capsys):
    before, default = runs, pk.get_default_space()
    small, large = Ramp(4, 10), Ramp(9, 1)
    for workload in (small, large):
        pk.execute(space, workload)
    small.scale = 100
    pk.execute(space, small)

    assert capsys.readouterr().out == "3 [2, 1] 72\n4 [2, 2] 72\n3 [2, 1] 612\n"
    assert list(small.cells) == [3, 103, 203, 303]
    assert repr(small.total) == "612.0"
    assert large.log == [default if space is pk.Default else space, "first", default]
    assert runs == before + 3


@pk.workload
class Binner:
    def __init__(self, keys):
        self.keys: pk.View1D[float] = pk.array(np.array(keys))
        self.counts: pk.View1D[int] = pk.View([0], int)

    @pk.main
    def run(self):
        sorter = pk.BinSort(self.keys, pk.BinOp1D(self.keys, 2, 0.0, 4.0))
        sorter.create_permute_vector()
        self.counts = sorter.get_bin_count()


def test_a_sorters_result_resizes_the_view_in_its_field():
    binner = Binner([3.0, 0.5, 2.5])
    alias = binner.counts
    pk.execute(pk.Default, binner)
    assert binner.counts is alias and list(alias) == [1, 2, 0]


def test_an_error_in_main_has_its_line_and_restores_the_space():
    default = pk.get_default_space()
    with pytest.raises(ValueError, match="outside the bins") as caught:
        pk.execute(pk.Debug, Binner([9.0]))
    (frame,) = [entry for entry in caught.traceback if entry.name == "run"]
    assert str(frame.statement).strip() == "sorter.create_permute_vector()"
    assert pk.get_default_space() is default


def test_execute_needs_a_space_and_a_main():
    with pytest.raises(TypeError, match="one @pk.main method"):
        pk.execute(pk.Default, object())
    with pytest.raises(TypeError, match="execution space"):
        pk.execute("OpenMP", Binner([1.0]))


@pytest.mark.parametrize("name", ["workload", "bin_sort"])
def test_a_workload_prints_what_its_translation_does(name):
    command = [sys.executable, "-m", "pk2cpp", GOLDEN / f"{name}.py"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert output == (GOLDEN / f"{name}.out").read_text()


@pk.workload
class Decay:
    def __init__(self, steps):
        self.steps: int = steps
        self.rate: float = 1.0
        self.total: float = 0
        self.x: pk.View1D[pk.double] = pk.array(np.ones(4))

    @pk.main
    def run(self) -> None:
        for step in range(self.steps):
            self.rate = 1 / (step + 2)
            pk.parallel_for(4, self.scale)
        self.total = pk.parallel_reduce(4, self.count)

    @pk.workunit
    def scale(self, i: int):
        self.x[i] *= self.rate

    @pk.workunit
    def count(self, i: int, total: pk.Acc[int]):
        total += i


@pk.workload
class Doubling:
    def __init__(self, steps):
        self.steps: int = steps
        self.value: int = 1

    @pk.main
    def run(self) -> None:
        for _ in range(self.steps):
            self.value *= 2


def lines_run_in_cpython(workload):
    lines = []

    def trace(frame, event, _argument):
        lines.extend([frame.f_lineno] * (event == "line"))
        return (
            trace
            if frame.f_code.co_name == "run" and frame.f_code.co_filename == __file__
            else None
        )

    sys.settrace(trace)
    try:
        pk.execute(pk.Default, workload)
    finally:
        sys.settrace(None)
    return lines


def test_a_main_with_a_loop_is_compiled_and_its_kernels_see_its_fields():
    decay = Decay(3)
    assert lines_run_in_cpython(decay) == []
    assert (decay.rate, repr(decay.total)) == (0.25, "6.0")
    np.testing.assert_allclose(decay.x, 1 / 24)


def test_a_plain_loop_goes_back_to_cpython_for_large_integers():
    small, large = Doubling(40), Doubling(100)
    assert lines_run_in_cpython(small) == [] and lines_run_in_cpython(large) != []
    assert (small.value, large.value) == (2**40, 2**100)


@pk.workload
class History:
    def __init__(self):
        self.x: pk.View1D[pk.double] = pk.View([3], pk.double)
        self.log = [0.0] * 3
        self.seed = 1
        self.flag = 0


def workload_with(main, **members):
    return pk.workload(type("Variant", (History,), {"run": pk.main(main), **members}))()


def stores_into_a_list(self):
    for step in range(3):
        self.log[step] = step + 0.5


def outgrows_64_bits_and_stores(self):
    for step in range(3):
        self.seed = self.seed * 6364136223846793005 % 1000003**3
        self.x[step] += self.seed % 7


def reads_a_property(self):
    for step in range(3):
        self.seed = step
        self.x[step] = self.twice


def keeps_the_types_of_fields(self):
    for step in range(3):
        self.flag = step > 1
        if step > 5:
            self.seed = 0.5


@pytest.mark.parametrize(
    "main",
    [stores_into_a_list, outgrows_64_bits_and_stores, reads_a_property, keeps_the_types_of_fields],
)
def test_a_main_gives_what_cpython_does(main):
    members = {"twice": property(lambda self: 2 * self.seed)} if main is reads_a_property else {}
    found, expected = workload_with(main, **members), workload_with(main, **members)
    pk.execute(pk.Default, found)
    main(expected)
    assert repr(vars(found) | {"x": list(found.x)}) == repr(
        vars(expected) | {"x": list(expected.x)}
    )


def test_a_compiled_main_checks_an_index_that_comes_from_data():
    def follows_data(self):
        for step in range(3):
            self.x[int(self.x[0]) + 2 * step] = 1e9

    with pytest.raises(IndexError):
        pk.execute(pk.Default, workload_with(follows_data))
