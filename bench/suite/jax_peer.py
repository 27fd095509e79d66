"""The workloads under jax.jit. Most are the array expressions that define their results."""

import functools
from collections.abc import Callable

import cupy as cp
import jax
import jax.numpy as jnp

from .workloads import Array, Results, Workload, pair_forces, smoothed

jax.config.update("jax_enable_x64", True)


def gups(table: Array, places: Array) -> Results:
    return {"table": table.at[places].add(jnp.arange(len(places)), mode="promise_in_bounds")}


def gather(found: Array, table: Array, places: Array) -> Results:
    return {"found": table.at[places].get(mode="promise_in_bounds")}


def stencil(new: Array, old: Array) -> Results:
    return {"new": new.T.at[1:-1, 1:-1].set(smoothed(old.T)).T}


def histogram(counts: Array, samples: Array) -> Results:
    return {"counts": counts.at[(samples * len(counts)).astype("int32")].add(1)}


def lennard_jones(force: Array, position: Array, neighbours: Array, counts: Array) -> Results:
    is_listed = jnp.arange(neighbours.shape[1])[:, None] < counts
    return {"force": pair_forces(jnp, position - position[neighbours.T], is_listed).sum(axis=0)}


def gram_schmidt(Q: Array, R: Array) -> Results:
    columns: list[Array] = []
    for k, v in enumerate(Q.T):
        for j, q in enumerate(columns):
            amount = (q * v).sum()
            R, v = R.at[j, k].set(amount), v - amount * q
        length = jnp.sqrt((v * v).sum())
        R = R.at[k, k].set(length)
        columns.append(v / length)
    return {"Q": jnp.stack(columns).T, "R": R}


class Jitted:
    """Works on copies in the same layouts, and gives up each array that it replaces."""

    def __init__(self, function: Callable[..., Results], arrays: dict[str, Array]) -> None:
        # JAX stores rows, so it holds the transpose of a matrix that is stored by columns.
        self.flipped = {name for name, array in arrays.items() if not array.flags.c_contiguous}
        stored = {name: jnp.from_dlpack(a.copy()) for name, a in self.turned(arrays).items()}
        cp.cuda.runtime.deviceSynchronize()

        def step(changed: Results, fixed: Results) -> Results:
            return self.turned(function(**self.turned(changed | fixed)))

        written = jax.eval_shape(step, {}, stored)
        self.changed = {name: stored.pop(name) + 0 for name in written if name in stored}
        self.fixed = stored
        self.step = jax.jit(step, donate_argnums=0, keep_unused=True)
        self.result: float | None = None

    def turned(self, arrays: Results) -> Results:
        return {name: a.T if name in self.flipped else a for name, a in arrays.items()}

    def run(self) -> None:
        self.changed = jax.block_until_ready(self.step(self.changed, self.fixed))
        if "result" in self.changed:
            self.result = float(self.changed.pop("result"))

    def results(self) -> Results:
        arrays = {name: cp.from_dlpack(array) for name, array in self.changed.items()}
        return self.turned(arrays) | {"result": self.result}


def contender(name: str, workload: Workload) -> Jitted:
    return Jitted(globals().get(name, functools.partial(workload.expected, jnp)), workload.arrays)
