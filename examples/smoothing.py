"""Removes noise from a signal by diffusion, in NumPy code that is compiled as a whole."""

import numpy as np

import pk2cpp as pk


@pk.jit
def smoothed(signal: pk.View1D[float], steps: int) -> tuple[np.ndarray, float]:
    """Gives the result, and how far it is from the signal."""
    u = np.copy(signal)
    for _ in range(steps):
        u[1:-1] += (u[:-2] - 2 * u[1:-1] + u[2:]) / 4
    return u, np.abs(u - signal).max()


if __name__ == "__main__":
    wave = np.sin(np.linspace(0, 2 * np.pi, 1000))
    noisy = wave + np.random.default_rng(0).normal(0, 0.1, len(wave))
    result, change = smoothed(pk.array(noisy), 200)
    print(f"largest change {change:.3f}")
    print(f"noise before {np.std(noisy - wave):.3f}, after {np.std(np.asarray(result) - wave):.3f}")
