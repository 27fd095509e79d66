"""Generated headers, as C++ callers and CMake projects see them."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
SIGNATURES = [
    "stamp(grid: pk.View2D[float], base: float)",
    "stamp(grid: pk.View2D[int], base: int)",
    "largest(grid: pk.View2D[float]) -> pk.MaxLoc",
]
THREADS = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | THREADS)


def output_of(*command):
    result = run(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def pk2cpp():
    return Path(os.environ["PK2CPP"]).resolve()


@pytest.fixture(scope="module")
def compiler(pk2cpp, tmp_path_factory):
    """A command that compiles the callers of kernels.py."""
    folder = tmp_path_factory.mktemp("header")
    flags = [f"--signature={signature}" for signature in SIGNATURES]
    output_of(pk2cpp, *flags, HERE / "kernels.py", "-o", folder / "kernels.hpp")
    output_of(pk2cpp, HERE / "programs.py", "-o", folder / "programs.hpp")
    return [*shlex.split(output_of(pk2cpp, "config", "--cxx", "--cxxflags")), "-O0", f"-I{folder}"]


def test_launchers_and_functors_compute(pk2cpp, compiler, tmp_path):
    sources = [HERE / "caller.cpp", HERE / "second_unit.cpp"]
    libraries = shlex.split(output_of(pk2cpp, "config", "--ldflags"))
    built = run(*compiler, "-Wall", "-Wextra", *sources, *libraries, "-o", tmp_path / "caller")
    assert (built.returncode, built.stderr) == (0, "")
    assert output_of(tmp_path / "caller") == ""


def test_each_mistake_is_one_error(compiler, tmp_path):
    source = HERE / "mistakes.cpp"
    wanted = re.findall(r"^  // (.*)", source.read_text(), re.MULTILINE)
    messages = run(*compiler, "-c", source, "-o", tmp_path / "mistakes.o").stderr
    errors = re.findall(r": (?:error|warning).*", messages)
    found = [text for text in wanted for error in errors if text in error]
    assert (found, len(errors)) == (wanted, len(wanted)), messages


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("stomp(base: int)", "no workunit or functor 'stomp'; did you mean 'stamp'?"),
        ("stamp(grid: pk.View2D[int], bass: int)", "'stamp' takes no argument 'bass'"),
        ("stamp(i: int, grid: pk.View2D[int])", "the policy supplies 'i'"),
        ("offsets(starts: pk.View1D[float])", "'starts' is annotated View1D[int64]"),
        ("Ramp(stop: float)", "'Ramp' has no field 'stop'"),
        ("stamp(grid:", "[syntax]"),
    ],
)
def test_a_wrong_signature_is_refused(pk2cpp, signature, message):
    result = run(pk2cpp, "--library", "--signature", signature, HERE / "kernels.py")
    assert result.returncode == 1
    assert re.search(r"^<signature>:\d+:\d+: error: .*" + re.escape(message), result.stderr, re.M)


def test_the_examples_build_and_check_themselves(pk2cpp, tmp_path):
    prefix = f"-DCMAKE_PREFIX_PATH={pk2cpp.parent.parent}"
    output_of("cmake", "-S", HERE.parent.parent / "examples", "-B", tmp_path, prefix)
    output_of("cmake", "--build", tmp_path)
    assert output_of(tmp_path / "gram_schmidt").count(" ok\n") == 4
    timed = output_of(tmp_path / "gram_schmidt_benchmark", "--benchmark_filter=float.*:1024/")
    assert "factorize<float>/length:1024" in timed

    i, j = np.indices((50, 50))
    matrix = (3 * i + 5 * j) % 7
    squares = (np.diag(matrix @ matrix) ** 2).sum()
    assert output_of(tmp_path / "view_layouts", "50").count(f"sum of squares {squares},") == 2
