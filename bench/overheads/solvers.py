"""Times solvers of many small steps under pk.jit, beside the same launches from Python and JAX."""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import pk2cpp as pk

Array = Any
ITERATIONS = 200


@pk.workunit
def multiply(i: int, y: Array, x: Array, starts: Array, columns: Array, values: Array) -> None:
    total = 0.0
    for k in range(starts[i], starts[i + 1]):
        total += values[k] * x[columns[k]]
    y[i] = total


@pk.workunit
def dot(i: int, total: pk.Acc[float], x: Array, y: Array) -> None:
    total += x[i] * y[i]


@pk.workunit
def combine(i: int, y: Array, a: float, x: Array, b: float) -> None:
    y[i] = a * x[i] + b * y[i]


def conjugate_gradients(x: Array, r: Array, p: Array, q: Array, matrix: Array) -> int:
    starts, columns, values = matrix
    n = len(x)
    residual = pk.parallel_reduce(n, dot, x=r, y=r)
    steps = 0
    while steps < ITERATIONS and residual > 1e-30:
        pk.parallel_for(n, multiply, y=q, x=p, starts=starts, columns=columns, values=values)
        alpha = residual / pk.parallel_reduce(n, dot, x=p, y=q)
        pk.parallel_for(n, combine, y=x, a=alpha, x=p, b=1.0)
        pk.parallel_for(n, combine, y=r, a=-alpha, x=q, b=1.0)
        before, residual = residual, pk.parallel_reduce(n, dot, x=r, y=r)
        pk.parallel_for(n, combine, y=p, a=1.0, x=r, b=residual / before)
        steps += 1
    return steps


def gram_schmidt(Q: Array, R: Array) -> None:
    for k in range(Q.shape[1]):
        for j in range(k):
            R[j, k] = Q[:, j] @ Q[:, k]
            Q[:, k] -= R[j, k] * Q[:, j]
        R[k, k] = np.sqrt(Q[:, k] @ Q[:, k])
        Q[:, k] /= R[k, k]


def doubled(x: Array) -> None:
    x[0] = 2 * x[1]


def poisson(side: int) -> tuple[Array, Array, Array]:
    """The five-point matrix of a square grid, by compressed rows."""
    i, j = np.divmod(np.arange(side * side)[:, None], side)
    i, j = i + [-1, 0, 0, 0, 1], j + [0, -1, 0, 1, 0]
    is_inside = (i >= 0) & (i < side) & (j >= 0) & (j < side)
    values = np.broadcast_to([-1.0, -1.0, 4.0, -1.0, -1.0], i.shape)
    starts = np.append(0, is_inside.sum(axis=1).cumsum())
    return starts, (i * side + j)[is_inside], values[is_inside]


def median_seconds(run: Callable[..., Any], arguments: Callable[[], tuple[Any, ...]]) -> float:
    times = []
    for _ in range(12):
        given = arguments()
        pk.fence()
        start = time.perf_counter()
        run(*given)
        pk.fence()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def compare(name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{name}: {ours * 1e3:.3f} ms, {ours / theirs:.2f} times {peer} ({theirs * 1e3:.3f} ms)")


def time_conjugate_gradients(xp: Any, rng: np.random.Generator) -> None:
    matrix = tuple(map(xp.asarray, poisson(100)))
    b = xp.asarray(rng.normal(size=100 * 100))

    def arguments() -> tuple[Any, ...]:
        return xp.zeros_like(b), b.copy(), b.copy(), xp.zeros_like(b), matrix

    whole, found, expected = pk.jit(conjugate_gradients), arguments(), arguments()
    assert whole(*found) == conjugate_gradients(*expected) and xp.allclose(found[0], expected[0])
    launches = median_seconds(conjugate_gradients, arguments)
    compare("conjugate gradients", median_seconds(whole, arguments), "the launches", launches)


def time_gram_schmidt(xp: Any, rng: np.random.Generator, rows: int) -> None:
    columns = xp.asarray(rng.normal(size=(32, rows)))

    def arguments() -> tuple[Any, ...]:
        return columns.copy().T, xp.zeros((32, 32))

    whole, (Q, R) = pk.jit(gram_schmidt), arguments()
    whole(Q, R)
    assert xp.allclose(Q @ R, columns.T) and xp.allclose(Q.T @ Q, xp.eye(32))
    name, ours = f"Gram-Schmidt of {rows} rows", median_seconds(whole, arguments)
    if xp is np or not importlib.util.find_spec("jax"):
        return compare(name, ours, xp.__name__, median_seconds(gram_schmidt, arguments))
    from suite import jax_peer

    peer = jax_peer.Jitted(jax_peer.gram_schmidt, dict(zip("QR", arguments(), strict=True)))
    compare(name, ours, "JAX", median_seconds(peer.run, tuple))


def time_repeated_call(xp: Any) -> None:
    whole, x = pk.jit(doubled), xp.ones(2)

    def thousand_calls() -> None:
        for _ in range(1000):
            whole(x)

    print(f"a repeated call: {median_seconds(thousand_calls, tuple) * 1e3:.2f} us")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="of the random data")
    parser.add_argument("--gpu", action="store_true", help="run in pk.Cuda, on CuPy arrays")


def main(options: argparse.Namespace) -> None:
    xp = importlib.import_module("cupy") if options.gpu else np
    if options.gpu:
        pk.set_default_space(pk.Cuda)
    rng = np.random.default_rng(options.seed)
    time_conjugate_gradients(xp, rng)
    for rows in (2**10, 2**19):
        time_gram_schmidt(xp, rng, rows)
    time_repeated_call(xp)
