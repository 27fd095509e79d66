"""A short run of differential.py, and checks that it can see a fault."""

import itertools

import pytest
from differential import check, mismatches, usable_cases
from kernels import Kernel, Shape, generate
from program import expected_lines
from reference import ROWS, evaluate


@pytest.fixture(scope="module")
def cases():
    return list(itertools.islice(usable_cases(0), 200))


@pytest.mark.parametrize("flags", [[], ["-O0"]], ids=["optimised", "O0"])
def test_compiled_kernels_agree_with_cpython(cases, flags):
    reports = check(cases, flags)
    assert not reports, "\n".join(reports)


def test_the_short_run_has_every_shape_of_kernel(cases):
    assert {kernel.shape for kernel, _ in cases} == set(Shape)


def test_a_seed_decides_its_kernel():
    assert generate(7) == generate(7) != generate(8)


def test_a_wrong_or_missing_line_is_reported_with_its_kernel(cases):
    lines = [line for case in cases for line in expected_lines(*case)]
    assert mismatches(cases, "\n".join(lines)) == []
    lines[0] += "1"
    first, last = mismatches(cases, "\n".join(lines[:-1]))
    assert cases[0][0].source in first
    assert cases[-1][0].source in last


def test_rows_that_overflow_or_raise_are_left_out():
    source = "def kernel_1(a, b, *rest):\n    return a * a * 0 + b // a, 0.0, 0.0"
    kept = evaluate(Kernel(1, Shape.FUNCTION, source))
    assert [ROWS[row][0] for row in kept] == [7, -7, 41, -1000, 2**31]
