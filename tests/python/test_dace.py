"""DaCe programs, compiled and in the Debug space, against what NumPy computes."""

import sys

import dace_programs as programs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pk2cpp as pk
from pk2cpp import dace, polybench


@pytest.fixture(params=["compiled", "debug"])
def space(request, _restore_defaults):
    if request.param == "debug":
        pk.set_default_space(pk.Debug)
    return request.param


def random(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape)


def gemver_input(n):
    i = np.arange(n)
    steps = (i + 1) / n
    A = np.outer(i, i) % n / n
    return [A, i * 1.0, steps / 4, steps / 2, steps / 6, i * 0.0, i * 0.0, steps / 8, steps / 9]


def test_gemver(space):
    expected = {
        40: (0.96533472290039057, 4817.1593673502603, 104024.79100109862),
        2000: (2089.9115685913794, 25095733138.764038, 25145509115487.43),
    }
    for n in [40] if space == "debug" else expected:
        arrays = gemver_input(n)
        programs.two_sweeps(*arrays)
        w = arrays[5]
        assert_allclose((w[0], w[-1], w.sum()), expected[n], rtol=1e-12)


def test_every_form_of_memlet(space):
    A, bins = random(7, 5), np.array([3, 0, 3, 1, 1, 3, 0], np.int32)
    out, counts = np.full((8, 7), 10.0), np.ones(4, np.int32)
    programs.memlets(A, bins, out, counts, np.array([3.0]))

    i = np.arange(7)
    assert_allclose(out[0], A[:, 1:].sum(axis=1) * 3)
    assert_allclose(out[1], A[:, 3] + A[:, 4])
    assert_array_equal(out[2], np.where(A[:, 0] > 0, A[:, 0], 10))
    assert_array_equal(out[3], 10 + np.array([0, 1, 3])[i % 3])
    assert_array_equal(out[4], 10 + i % 3)
    assert_array_equal(out[5], A[i, bins] / 2)
    assert_array_equal(out[6, :3], [100, -20 + 1 + 4, 10])
    assert_array_equal(out[7], np.where(i % 2, -1, 10))
    assert_array_equal(counts, [103, 3, 1, 4])


def test_conflicts_combine_with_what_is_in_memory(space):
    n = 3000 if space == "debug" else 100_000
    x = np.exp(random(n) / 100) * np.sign(random(n + 1)[:n])
    k = np.random.default_rng(0).integers(0, 1 << 20, n, np.int32) | 5
    floats, whole = np.array([2, 0, 0, 3, 4, 0.5, -9.0]), np.array([-1, 1 << 24, 9, 0, 3], np.int32)
    programs.conflicts(x, k, floats, whole)

    length = np.sqrt(16 + x @ x)
    expected = [2 * x.prod(), x.min(), x.max(), 3 - x.sum(), length, x[np.abs(x).argmax()], -9]
    assert_allclose(floats, expected, rtol=1e-9)
    either, parity = np.bitwise_or.reduce(k), np.bitwise_xor.reduce(k)
    assert list(whole) == [5, either | 1 << 24, parity ^ 9, k.max(), (3 + int(k.sum())) % 7]


def test_nested_programs_reductions_and_locals(space):
    A, sums, peaks = random(5, 4), np.full(10, 100.0), np.zeros(4)
    expected = A.copy()
    programs.nested(A, sums, peaks=peaks, limit=4, STEPS=7)

    expected[:, 1:] = expected[:, 1:] * np.arange(5)[:, None] + 7
    assert_allclose(sums[0::2], 100 + expected.sum(axis=1))
    expected[:, 0] *= 2
    assert_allclose(A, expected)
    assert_allclose(sums[1::2], 1 + expected.sum(axis=1))
    highest = expected.max(axis=0)
    assert_allclose(peaks, [highest.sum() + (1 + 3) * 4, *highest[1:]])


def test_numbers_mean_what_they_do_in_a_kernel(space):
    out = np.zeros(8)
    programs.numbers(np.array([0, 0.1, 5]), np.full(3, 255, np.uint8), out)
    # A GPU's pow is not correctly rounded.
    third = pytest.approx(1 / 3, rel=1e-15) if pk.get_default_space() is pk.Cuda else 1 / 3
    assert list(out) == [float(np.float32(0.1)), 2, 2, np.inf, -np.inf, third, 2, 5]


def test_a_symbol_counts_from_the_end(space):
    x = np.zeros(3)
    programs.before_the_start(x)
    assert list(x) == [0, 0, 1]


def test_a_program_in_a_function_reads_its_closure(space):
    size, step = dace.symbol("size"), 1.5

    @dace.program
    def ramp(x: dace.float64[size]):
        for i in dace.map[0:size]:
            x[i] = step * (size - i)

    for length in (2, 3):
        x = np.zeros(length)
        ramp(x)
        assert_array_equal(x, step * np.arange(length, 0, -1))


def test_symbols_come_from_keywords_or_specialize(space):
    source, target = np.arange(3.0), np.zeros(3)
    programs.shift(source, target, STEPS=2, N=3)
    sdfg = programs.shift.to_sdfg(source, target)
    sdfg.specialize({programs.STEPS: 3, "N": 3})
    compiled = sdfg.compile()
    compiled(target=target, source=source, unrelated=1.5)
    assert_array_equal(target, source * 5)
    with pytest.raises(ValueError, match="'STEPS' is given as 4, but specialized to 3"):
        compiled(source, target, STEPS=4)
    programs.shift(np.zeros(0), np.zeros(0), STEPS=2, N=0)
    assert (programs.shift.name, programs.shift.argnames) == ("shift", ["source", "target"])


@pytest.mark.parametrize(
    ("source", "keywords", "error", "message"),
    [
        (np.ones(4), {"STEPS": 1}, ValueError, "axis 0 of 'target' has length 3, but .*N.* 4"),
        (np.ones(3), {"STEPS": 1, "N": 2}, ValueError, "'source' has length 3, but .*N.* 2"),
        (np.ones(3, "f4"), {"STEPS": 1}, pk.TranslationError, "'source' .*float64.*float32"),
        (np.ones((3, 3)), {"STEPS": 1}, pk.TranslationError, "'source' .* rank.2"),
        (np.ones(3), {}, pk.TranslationError, "no shape gives the symbol 'STEPS' a value"),
        (np.ones(3), {"STEP": 1}, TypeError, "no parameter or symbol 'STEP'"),
    ],
)
def test_bad_arguments_change_nothing(space, source, keywords, error, message):
    target = np.zeros(3)
    with pytest.raises(error, match=message):
        programs.shift(source, target, **keywords)
    assert not target.any()


def test_a_shape_that_no_value_of_the_symbol_gives(space):
    A, sums = np.zeros((5, 4)), np.zeros(11)
    with pytest.raises(ValueError, match="'sums' has length 11"):
        programs.nested(A, sums, np.zeros(4), 4, STEPS=7)
    assert not A.any()


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (programs.never_assigned, "the output connector 'out' is never assigned"),
        (programs.bypass, "a tasklet reaches 'x' only through a memlet"),
    ],
)
def test_bad_tasklets_change_nothing(space, program, message):
    x = np.zeros(3)
    with pytest.raises(pk.TranslationError, match=rf"dace_programs.py:\d+:\d+: error: {message}"):
        program(x)
    assert not x.any()


def test_types_and_symbols_in_host_code():
    assert type(dace.int32(2.7)) is np.int32 and dace.int32(2.7) == 2
    assert np.zeros(1, dace.float32).dtype == np.float32
    size = dace.symbol("size")
    with pytest.raises(ValueError, match="'size' has not been given a value"):
        size.get()
    size.set(6)
    assert type(size.get()) is np.int32
    assert dace.ndarray([2 * size - 1, size // 4], dace.uint8).shape == (11, 1)
    assert {size: 1}[dace.symbol("size")] == 1
    with pytest.raises(TypeError, match="only within a @dace.program"):
        dace.map[0:4]


def old_init(source, target):
    source[:] = np.arange(programs.N.get()) / 3


def new_init(source, target, steps, n):
    source[:] = np.arange(n) / 3


def run_harness(monkeypatch, flags, init_array, outputs=((1, "sum"),)):
    monkeypatch.setattr(sys, "argv", ["shift.py", *flags])
    sizes = [{programs.N: 9, programs.STEPS: 9}, {programs.N: 2, programs.STEPS: 2}]
    args = [([programs.N], dace.float64)] * 2
    with pytest.raises(SystemExit) as exit:
        polybench.main(sizes, args, outputs, init_array, programs.shift)
    return exit.value.code


@pytest.mark.parametrize("init_array", [old_init, new_init])
def test_the_harness_dumps_its_outputs(init_array, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    assert run_harness(monkeypatch, ["--size", "small", "--save"], init_array) == 0
    assert capsys.readouterr().out == (
        "Polybench test shift, problem size: small\nInitializing arrays...\n"
        "Running specialized kernel...\n==== Done ====\n"
    )
    assert (tmp_path / "shift.dace.out").read_text() == (
        "==BEGIN DUMP_ARRAYS==\nbegin dump: sum\n0.0000000\n0.6666667\n\nend   dump: sum\n"
        "==END   DUMP_ARRAYS==\n"
    )


def test_the_harness_flags(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    run_harness(monkeypatch, ["--size=mini", "--save=false", "--nospecialize"], new_init)
    assert "Running kernel..." in capsys.readouterr().out
    run_harness(monkeypatch, ["--size=mini", "--save", "--compile"], new_init)
    assert "Initializing" not in capsys.readouterr().out
    assert not list(tmp_path.iterdir())
    assert run_harness(monkeypatch, ["--size=huge"], new_init) == 2

    seen = []

    def write(path, *args, n=None, **others):
        seen.append((path, len(args), n, others))

    run_harness(monkeypatch, ["--size=small", "--save"], new_init, write)
    assert seen == [("shift.dace.out", 2, 2, {"steps": 2})]


def test_a_program_reads_the_shapes_of_its_arrays():
    @dace.program
    def means(A, found):
        for i in dace.map[0 : len(A)]:
            for j in range(A.shape[1]):
                found[i] += A[i, j] / A.shape[-1]

    A, found = np.arange(12.0).reshape(3, 4), np.zeros(3)
    means(A, found)
    assert found.tolist() == [1.5, 5.5, 9.5]
