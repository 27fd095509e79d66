"""pk.include under CPython."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pk2cpp as pk

tools = pk.include("tools.hpp", include_dirs=["../cli/cpp"])
absent = pk.include("absent.hpp")
deeper = tools.deep.deeper


@pytest.fixture
def clang():
    if not (Path(os.environ["PK2CPP"]).parents[1] / "lib/pk2cpp/clang.so").exists():
        pytest.skip("pk2cpp was built without Clang")


def run_python(*arguments, **settings):
    command = [sys.executable, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, **settings)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_names_keep_their_identity_and_refuse_the_host():
    assert deeper is tools.deep.deeper
    assert repr(deeper) == "pk.include('tools.hpp').deep.deeper"
    for use in (deeper.depth, lambda: 2 * tools.half, lambda: range(tools.count)):
        with pytest.raises(TypeError, match="only a compiled kernel"):
            use()
    with pytest.raises(TypeError, match="take a list"):
        pk.include("tools.hpp", include_dirs="here")


@pk.workunit
def mixture(i, v, m, out, mode):
    point: tools.Point = tools.Point(v[i])
    point.scale(tools.half)
    tools.store(out, i, point.x + deeper.depth() + tools.total(v) + tools.strided(m[:, i]))
    if tools.toggled(tools.Mode(mode)) == tools.Mode.Off:
        out[i] += 100


def test_a_kernel_calls_cpp(clang):
    v, m, out = np.array([2.0, 4.0]), np.array([[0.0, 0.0], [10.0, 20.0]]), np.zeros(2)
    v.flags.writeable = m.flags.writeable = False
    pk.parallel_for(2, mixture, v=v, m=m, out=out, mode=4)
    assert out.tolist() == [120, 131]

    with pytest.raises(pk.KernelError, match="does not allow the stride 2"):
        pk.parallel_for(1, mixture, v=np.ones(4)[::2], m=m, out=out, mode=4)
    with pytest.raises(pk.TranslationError, match="is given a C\\+\\+ constant"):
        pk.parallel_for(1, mixture, v=v, m=m, out=out, mode=tools.Mode.On)


def test_mistakes_are_reported_at_their_lines(clang):
    def on_host(i, v):
        v[i] = tools.on_host(i)

    def elsewhere(i, v):
        v[i] = tools.elsewhere(1.0)

    def missing(i, v):
        v[i] = absent.value

    for kernel, expected in [
        (on_host, r"\[host-only\]\n +v\[i\] = tools.on_host"),
        (elsewhere, "needs code that is not in the header"),
        (missing, r"\[bad-header\]\n +absent = pk.include(.|\n)*file not found"),
    ]:
        with pytest.raises(pk.TranslationError, match=expected):
            pk.parallel_for(1, kernel, v=np.zeros(1))


SCRIPT = """\
import pk2cpp as pk

local = pk.include("local.hpp", defines={"SCALE": 10})

def add(i, total):
    total += local.value()

print(pk.parallel_reduce(1, add))
"""


def test_a_changed_header_is_compiled_again(clang, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "local.hpp").write_text('#include "inner.hpp"\n')
    for n in (1, 2):
        text = f"KOKKOS_INLINE_FUNCTION int value() {{ return {n} * SCALE; }}\n"
        (tmp_path / "inner.hpp").write_text(text)
        assert run_python(tmp_path / "script.py") == f"{10.0 * n}\n"
