"""Looking at a kernel's C++, its options and its time from Python."""

import json
import warnings

import numpy as np
import pytest

import pk2cpp as pk


@pk.workunit
def axpy(i, a, x, y):
    # One step.
    y[i] += a * x[i]


@pk.workunit
def gather(i, y, x, places):
    y[i] = x[places[i]]


@pk.jit
def spread(x):
    return x.max() - x.min()


def test_a_kernel_is_shown_and_not_run():
    y = np.zeros(3, np.float32)
    seen = pk.inspect(pk.parallel_for, 3, axpy, a=2.0, x=np.ones(3), y=y)
    assert seen.types == {"a": "float", "x": "View1D[float64]", "y": "View1D[float32]"}
    assert "// One step." in seen.cpp and "extern" not in seen.cpp
    remark = "'i'" if pk.get_default_space() is pk.Cuda else "shared 'i'"
    assert "test_inspecting.py:15" in seen.cpp and remark in seen.explanation
    assert '<span style="' in seen._repr_html_()
    assert not y.any()


def test_an_array_function_is_shown():
    assert repr(pk.inspect(spread, np.ones(3))).startswith("spread(x: View1D[float64]) -> float64")
    with pytest.raises(TypeError, match="under pk.jit"):
        pk.inspect(axpy, 3)


def test_options_last_for_their_block():
    arguments = {"y": np.zeros(1), "x": np.ones(4)[:2], "places": np.array([2])}
    with pk.options(checked=True), pytest.raises(pk.KernelError, match="out of"):
        pk.parallel_for(1, gather, **arguments)
    assert "checked" not in pk.inspect(pk.parallel_for, 1, gather, **arguments).cpp
    with pytest.raises(ValueError, match="'strict'"):
        pk.options(float_mode="quick")


def test_options_can_be_entered_again():
    careful = pk.options(checked=1)
    for _ in range(2):
        with careful:
            assert "checked=True" in repr(pk.options())
        assert "checked=False" in repr(pk.options())
    with pytest.raises(TypeError, match="checked is True or False"):
        pk.options(checked="no")


def test_an_empty_launch_adds_no_bytes_to_a_profile():
    def clear(i, x):
        x[i] = 0

    with pk.profile() as profile:
        for count in 0, 10:
            pk.parallel_for(count, clear, x=np.ones(10))
    assert profile.kernels["clear"].bytes_moved == 80


def test_one_warning_names_the_value_that_keeps_changing():
    def launch(width):
        def fill(i, y):
            row = [1.0] * width
            y[i] = sum(row)

        pk.parallel_for(1, fill, y=np.zeros(1))

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for width in range(1, 7):
            launch(width)
    assert len(caught) == 1
    assert "'fill' keeps being recompiled, since 'width' changes" in str(caught[0].message)


def test_a_profile_has_a_row_for_each_kernel(tmp_path):
    x, y = np.ones(1000), np.zeros(1000)
    with pk.options(), pk.profile() as profile:
        for _ in range(3):
            pk.parallel_for(1000, axpy, a=2.0, x=x, y=y)
        spread(y)
    pk.parallel_for(1000, axpy, a=2.0, x=x, y=y)

    row = profile.kernels["axpy"]
    assert (row.calls, row.bytes_moved) == (3, 3 * 1000 * 24)
    assert row.compile_time > 0 and row.bandwidth == row.bytes_moved / row.device_time
    assert profile.kernels["spread"].bandwidth is None
    assert str(profile).split()[:2] == ["Kernel", "Calls"]

    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [(event["cat"], event["name"]) for event in events if "axpy" in event["name"]]
    assert spans == [("compile", "compiling axpy")] + [("call", "axpy"), ("launch", "axpy")] * 3


def test_a_profile_counts_copies_to_and_from_a_gpu(gpu):
    with pk.profile() as profile:
        pk.parallel_for(1000, axpy, a=2.0, x=np.ones(1000), y=np.zeros(1000))
    assert profile.kernels["axpy"].bytes_copied == pytest.approx(3 * 8000, abs=32)
