"""Kernels that say nothing of layout. main.cpp calls each with row-major and column-major views."""

import pykokkos as pk


@pk.workunit
def fill(i: int, matrix: pk.View2D[float]) -> None:
    """Small whole numbers, so that every sum of their products is exact."""
    for j in range(matrix.extent(1)):
        matrix[i, j] = (3 * i + 5 * j) % 7


@pk.workunit
def contract(i: int, a: pk.View1D[float], p: pk.View2D[float], q: pk.View2D[float]) -> None:
    """The diagonal of the product of p and q.

    A CPU wants j to be the contiguous index of both, and a GPU wants i to be.
    """
    total = 0.0
    for j in range(p.extent(1)):
        total += p[i, j] * q[j, i]
    a[i] = total


@pk.workunit
def count_differences(i: int, count: pk.Acc[int], a: pk.View1D[float], b: pk.View1D[float]) -> None:
    count += a[i] != b[i]


@pk.workunit
def sum_squares(i: int, total: pk.Acc[float], a: pk.View1D[float]) -> None:
    total += a[i] * a[i]
