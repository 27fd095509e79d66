"""Timing work that pk2cpp launches."""

import time
from collections.abc import Callable
from typing import Any

import pk2cpp as pk


def seconds_of(action: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    pk.fence()
    return time.perf_counter() - start
