"""Ctrl-C ends a launch that would never end by itself."""

import math
import os
import signal
import threading

import numpy as np
import pytest

import pk2cpp as pk


def spin(i, x, limit):
    while x[i] < limit:
        x[i] = math.sin(x[i]) + 1


def spin_and_tell(i, x, limit):
    while x[i] < limit:
        x[i] = math.sin(x[i]) + 1
    if x[i] > 5:
        print(i)


def add_up(i, total, limit):
    value = 0.0
    while value < limit:
        value = value / 2 + 1
    total += value


@pk.jit
def relax(x, limit):
    while x[0] < limit:
        x[:] = np.roll(x, 1) / 2 + 1


@pk.jit
def settle(limit):
    value = 0.0
    while value < limit:
        value = value / 2 + 1
    return value


def press_ctrl_c():
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.mark.parametrize("space", [pk.Serial, None])
@pytest.mark.parametrize(
    "run",
    [
        lambda x, limit: pk.parallel_for(len(x), spin, x=x, limit=limit),
        lambda x, limit: x.fill(pk.parallel_reduce(len(x), add_up, limit=limit) / len(x)),
        lambda x, limit: pk.parallel_for(len(x), spin_and_tell, x=x, limit=limit),
        relax,
        lambda x, limit: x.fill(settle(limit)),
    ],
    ids=["for", "reduce", "printing", "launches in a function", "a function of numbers"],
)
def test_an_endless_launch_is_interrupted_and_can_be_run_again(run, space):
    pk.set_default_space(space or pk.get_default_space())
    run(np.zeros(50_000), 1.0)
    for _ in range(2):
        press_ctrl_c()
        with pytest.raises(KeyboardInterrupt):
            run(np.zeros(50_000), 3.0)
    x = np.zeros(50_000)
    run(x, 1.0)
    assert (x == 1).all()


def test_an_interrupt_leaves_no_lock_of_an_atomic_update_held():
    def add(i, z):
        for _ in range(100):
            pk.atomic_add(z, [0], 1j)

    pk.parallel_for(1000, add, z=np.zeros(1, complex))
    press_ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        while True:
            pk.parallel_for(1000, add, z=np.zeros(1, complex))
    z = np.zeros(1, complex)
    pk.parallel_for(1000, add, z=z)
    assert z[0] == 100_000j


def test_a_handler_of_ones_own_lets_the_launch_finish():
    def count(i, x, steps):
        for _ in range(steps):
            x[i] = math.sqrt(x[i] * x[i]) + 1

    pk.parallel_for(1, count, x=np.zeros(1), steps=1000)
    heard, x = threading.Event(), np.zeros(1)
    before = signal.signal(signal.SIGINT, lambda *_: heard.set())
    try:
        press_ctrl_c()
        pk.parallel_for(1, count, x=x, steps=60_000_000)
        assert heard.wait(60)
    finally:
        signal.signal(signal.SIGINT, before)
    assert x[0] == 60_000_000
