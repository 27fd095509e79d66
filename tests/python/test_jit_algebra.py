"""Products and factorisations, at sizes on both sides of where BLAS and LAPACK take over."""

import os
import subprocess
import sys

import numpy as np
import pytest
from agreement import assert_jit_agrees, assert_same, random

import pk2cpp as pk


def matrix(rows, columns, dtype, seed=0):
    parts = random(2, rows, columns, seed=seed) / columns**0.5
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def products(a, b, c):
    c[1:] -= 2 * a[1:] @ b
    return a @ b, b.T @ a[:, :].T, a[::2, 1:] @ b[1:], a[::-1] @ b[:, ::2], a @ a.T


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_products(dtype):
    for rows, depth, columns in [(5, 4, 3), (790, 301, 270), (9, 400, 600)]:
        sizes = [(rows, depth), (depth, columns), (rows, columns)]
        assert_jit_agrees(products, *(matrix(*size, dtype) for size in sizes))


def test_stacks_of_products():
    def stacked(a, b):
        return a @ b, a[:, :, None] @ b

    for side in (3, 90):
        assert_jit_agrees(stacked, random(2, side + 1, side), random(side, side + 2))


def factorisations(a, b):
    square = a @ np.conj(a.T) + np.eye(len(a))
    return (
        np.linalg.solve(a, b),
        np.linalg.solve(a, b[:, 0]),
        np.linalg.det(a),
        np.linalg.cholesky(square),
    )


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_factorisations(dtype):
    for n in (5, 60, 520):
        exchanges = np.eye(n)[np.random.default_rng(n).permutation(n)]
        assert_jit_agrees(factorisations, matrix(n, n, dtype) / 4 + exchanges, matrix(n, 7, dtype))


def test_large_matrices_without_factors_raise():
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        pk.jit(factorisations)(np.ones((40, 40)), np.ones((40, 7)))
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        pk.jit(lambda a: np.linalg.cholesky(a))(-np.eye(40))


def test_results_are_the_same_without_blas():
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "float64"]
    result = subprocess.run(command, env=os.environ | {"PK2CPP_BLAS": "none"}, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_a_loop_of_matrix_vector_products():
    def upper_products(a):
        n = a.shape[1]
        out = np.zeros((n, n))
        for i in range(n):
            out[i:, i] = out[i, i:] = a[:, i] @ a[:, i:] / 3
        return out

    for shape in [(4, 3), (20, 700)]:
        assert_jit_agrees(upper_products, random(*shape))


def test_factorisations_written_as_loops():
    def cholesky_then_lu(a, b):
        for i in range(len(a)):
            for j in range(i):
                a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j]) / a[j, j]
            a[i, i] = np.sqrt(a[i, i] - a[i, :i] @ a[i, :i])
        for i in range(len(b)):
            for j in range(i):
                b[i, j] = (b[i, j] - b[i, :j] @ b[:j, j]) / b[j, j]
            for j in range(i, len(b)):
                b[i, j] -= b[i, :i] @ b[:i, j]

    for n in (3, 150):
        a = random(n, n) + 2 * n * np.eye(n)
        assert_jit_agrees(cholesky_then_lu, a, a.copy())


def test_sparse_rows_raise_for_the_first_bad_one():
    @pk.jit
    def multiply(starts, columns, values, x):
        y = np.empty(len(starts) - 1)
        for i in range(len(y)):
            y[i] = values[starts[i] : starts[i + 1]] @ x[columns[starts[i] : starts[i + 1]]]
        return y

    starts, columns = np.arange(0, 3001, 3), np.arange(3000) % 7
    values, x = random(3000), random(7)
    expected = (values * x[columns]).reshape(-1, 3).sum(axis=1)
    assert_same(multiply(starts, columns, values, x), expected)
    with pytest.raises(ValueError, match=r"\(1,\) and \(3,\)"):
        multiply(starts, columns, values[:1000], x)
    columns[2000] = 7
    with pytest.raises(IndexError, match="size 7"):
        multiply(starts, columns, values, x)


def test_a_check_of_the_users_guards_later_iterations():
    @pk.jit
    def row_sums(starts, values):
        sums = np.zeros(len(starts) - 1)
        for i in range(len(sums)):
            if starts[i + 1] < starts[i]:
                raise ValueError("out of order")
            for k in range(starts[i], starts[i + 1]):
                sums[i] += values[k]
        return sums

    with pytest.raises(ValueError, match="out of order"):
        row_sums(np.array([0, 2, -(2**40), 3]), random(3))
