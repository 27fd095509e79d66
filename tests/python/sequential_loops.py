"""Array functions whose loops a GPU runs as one kernel, or shares out in another form.

Each takes two square matrices.
"""

import numpy as np


def relaxation(u, f):
    sweeps, change = 0, 1.0
    while change > 1e-3:
        old = u.copy()
        u[1:-1, 1:-1] = (old[2:, 1:-1] + old[:-2, 1:-1] + old[1:-1, 2:] + f[1:-1, 1:-1]) / 4
        u[0] = u[1]
        u[0, 0] = sweeps
        change = np.abs(u - old)[1:].max()
        if sweeps % 2 == 1:
            f -= f.mean()
        sweeps += 1
        if sweeps == 9:
            break
    return sweeps, change


def leapfrog(a, b):
    before, now = a, b.copy()
    for step in range(7):
        after = np.zeros(a.shape)
        after[1:-1] = (now[2:] + now[:-2]) / 2 - before[1:-1] / 4
        if step % 3 != 1:
            before = now
        now = after
    return before.sum(), now.sum()


def swapping(a, b):
    for _ in range(5):
        b[1:] = (a[1:] + a[:-1]) / 2
        a, b = b, a
    a[0] = 1
    return a.sum(), b.sum()


def power_iteration(a, b):
    x, norm = b[0].copy(), 0.0
    for _ in range(6):
        y = a @ x + x @ b
        norm = np.sqrt(y @ y)
        x = y / norm
    return norm, x.sum()


def shared_targets(a, b):
    x = b[0].copy()
    for _ in range(4):
        x = (a @ x) @ a + np.einsum("ij,ik->j", a, b)
        x /= np.abs(x).max()
    return x[0], x.sum()


def substitution(a, b):
    x = b[0]
    for i in range(len(x)):
        x[i] = (x[i] - a[i, :i] @ x[:i]) / (a[i, i] + len(x) + 9)
    for i in range(len(a)):
        for j in range(len(a)):
            b[i, j] += np.dot(a[i + 1 :, i], b[i + 1 :, j])
    return x.sum(), b.sum()


def last_store_wins(a, b):
    rows = (np.abs(b) * 97).astype(np.int64) % len(a)
    a[rows, rows.T // 2] = b
    a[0, rows[1]] = b[2]
    return a.sum(), a[0, 0]


def costly_terms(a, b):
    total, last = 0.0, 0.0
    for i in range(1, len(a)):
        angle = a[i, i] * 2
        total += np.tanh(angle) * np.cos(last)
        last = np.exp(-angle * angle) + last / 2
        b[0, i] = b[0, i - 1] / 2 + np.sin(b[1, i])
    return total, last


def selections(a, b):
    x, y = a.ravel(), b.ravel()
    inside = x > 0.5
    first, second = x[inside], y[inside]
    inside[::2] = False
    third = y[inside]
    x[:] = -x
    offsets = (y > 0).astype(np.int64)
    for i in range(1, len(offsets)):
        offsets[i] += offsets[i - 1]
    return (first * second) @ np.arange(len(first)), third @ third + len(x[x > 0.5]) + offsets.sum()
