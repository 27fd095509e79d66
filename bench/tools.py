"""How the benchmarks call pk2cpp and the C++ compiler."""

import argparse
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PK2CPP = Path(os.environ.get("PK2CPP", ROOT / "build" / "bin" / "pk2cpp"))


def output_of(*command: str | Path, **variables: str) -> str:
    return subprocess.check_output(command, env=os.environ | variables, text=True)


def compiler() -> list[str]:
    return shlex.split(output_of(PK2CPP, "config", "--cxx", "--cxxflags"))


def libraries() -> list[str]:
    return shlex.split(output_of(PK2CPP, "config", "--ldflags"))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
