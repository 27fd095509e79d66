"""Input that would take exponential time or unbounded stack is refused at a line."""

from pathlib import Path

import pytest

KERNEL = "import pykokkos as pk\n@pk.workunit\ndef k(i: int, v: pk.View1D[float]):\n"


def doubling(first, step, indent=""):
    return f"{indent}t0 = {first}\n" + "".join(
        f"{indent}t{n + 1} = {step.replace('T', f't{n}')}\n" for n in range(60)
    )


CALLS = "def f0(x): return x\n" + "".join(f"def f{n + 1}(x): return f{n}(x)\n" for n in range(300))

CASES = {
    "chain": (KERNEL + "    v[i] = " + " < ".join(["v[i]"] * 3000), "limit of 4000"),
    "calls": (CALLS + KERNEL + "    v[i] = f300(i)", "limit of 200"),
    "tuples": (KERNEL + doubling("(1, 1)", "(T, T)", "    "), "limit of 256"),
    "strings": (doubling("'ab'", "T + T") + KERNEL + "    print(t20)", "longer than the limit"),
    "fstrings": (doubling("'ab'", "f'{T}{T}'") + KERNEL + "    print(t20)", "longer than the"),
    "lists": (KERNEL + "    m = [[0.0] * 100 for _ in range(100)]", "limit of 1024"),
    "power": ("BIG = 10**10**10\n" + KERNEL + "    v[i] = BIG", "too large"),
    "shift": (KERNEL + "    v[i] = 1 << 10**9", "too large"),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit(pk2cpp, name):
    source, reason = CASES[name]
    Path("large.py").write_text(source)
    message = pk2cpp.error("large.py")
    assert message.startswith("large.py:")
    assert reason in message
