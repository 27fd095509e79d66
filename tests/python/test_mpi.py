"""The halo-exchange example under Open MPI, with all ranks on this machine."""

import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from pk2cpp import _core

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "halo_exchange.py"
KERNELS = 4

MPIRUN = """mpirun --oversubscribe --allow-run-as-root --bind-to none --host localhost
    --mca pml ob1 --mca btl ^tcp,openib,ofi --mca oob_tcp_if_include lo
    --mca mpi_yield_when_idle 1""".split()

# Notes the digest of the source of each kernel, and of the runtime that they share.
COMPILER = """#!/bin/sh
case " $* " in *" -fPIC "*)
  for word; do case $word in */generated.cpp) cksum < "$word" >> {log};; esac; done
esac
exec {real} "$@"
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each number of ranks, the output and the compiles. The four ranks start cold."""
    folder = tmp_path_factory.mktemp("mpi")
    log, compiler = folder / "compiles", folder / "c++"
    compiler.write_text(COMPILER.format(log=shlex.quote(str(log)), real=os.getenv("CXX", "c++")))
    compiler.chmod(0o755)
    environment = {
        **os.environ,
        "CXX": str(compiler),
        "PK2CPP_CACHE_DIR": str(folder / "cache"),
        "OMP_NUM_THREADS": "1",
    }
    results = {}
    for ranks in (4, 2, 1):
        log.write_text("")
        # Four ranks do not divide these rows evenly.
        program = [sys.executable, EXAMPLE, "--size", "23", "--steps", "40", "--devices", "1"]
        run = subprocess.run(
            [*MPIRUN, "-n", str(ranks), *program], env=environment, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        results[ranks] = run.stdout, Counter(log.read_text().splitlines())
    return results


@pytest.mark.parametrize("ranks", [2, 4])
def test_several_ranks_give_the_plate_of_one(runs, ranks):
    assert "Digest of the plate" in runs[1][0]
    assert runs[ranks][0] == runs[1][0]


@pytest.mark.skipif(_core.has_device(), reason="under nvcc, CXX does not see the kernels' source")
def test_ranks_that_share_a_cold_cache_compile_each_kernel_once(runs):
    compiles = runs[4][1]
    assert len(compiles) >= KERNELS + 1
    assert set(compiles.values()) == {1}
    assert not compiles & (runs[2][1] + runs[1][1])
