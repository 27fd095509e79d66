import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]

SQUARES = """\
import pykokkos as pk


@pk.workunit
def squares(i: int, total: pk.Acc[pk.double]):
    square = i * i
    total += square


def report(count: int):
    result = pk.parallel_reduce(count, squares)
    half = result / 2
    print(result, half)


if __name__ == "__main__":
    report(10)
"""


def ok(*words):
    """What a program prints, after checking for success."""
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Tool:
    """The pk2cpp under test. Upper-case keywords, and Kokkos_ROOT, set environment variables."""

    def __init__(self, path):
        self.path = Path(path).absolute()

    def start(self, *arguments, **settings):
        variables = {name: str(settings.pop(name)) for name in list(settings) if name[0].isupper()}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.path, *arguments],
            env=os.environ | variables,
            encoding="utf-8",
            **(streams | settings),
        )

    def __call__(self, *arguments, **settings):
        process = self.start(*arguments, **settings)
        out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def ok(self, *arguments, **settings):
        """Standard output, after checking for success."""
        result = self(*arguments, **settings)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def error(self, *arguments, status=1, **settings):
        """Standard error, after checking for failure."""
        result = self(*arguments, **settings)
        assert result.returncode == status, result.stderr
        assert not result.stdout
        return result.stderr

    def config(self, **settings):
        lines = self.ok("config", **settings).splitlines()
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}

    def copy_to(self, prefix):
        (prefix / "bin").mkdir(parents=True)
        return Tool(shutil.copy(self.path, prefix / "bin"))


@pytest.fixture(scope="session")
def pk2cpp():
    return Tool(os.environ["PK2CPP"])


class Build:
    """The build folder of the pk2cpp under test."""

    def __init__(self, folder):
        self.folder = folder

    def setting(self, name):
        lines = (self.folder / "CMakeCache.txt").read_text().splitlines()
        return next((line.partition("=")[2] for line in lines if line.startswith(f"{name}:")), "")

    def options_to_reuse(self):
        """Options for CMake, with which a second build of pk2cpp compiles and fetches nothing."""
        launcher = f"{sys.executable};-IS;{Path(__file__).with_name('reuse.py')};{self.folder}"
        same = ("PK2CPP_SOURCES_DIR", "PK2CPP_KEEP_DIR", "PK2CPP_CLANG")
        return [
            *(f"-D{name}={self.setting(name)}" for name in same),
            *(f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("C", "CXX")),
            "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
        ]


@pytest.fixture(scope="session")
def build(pk2cpp):
    folder = pk2cpp.path.parents[1]
    if not (folder / "CMakeCache.txt").exists():
        pytest.skip("the pk2cpp under test is not in its build folder")
    return Build(folder)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each test starts in a folder of its own, which holds squares.py."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_PROC_BIND", "false")
    Path("squares.py").write_text(SQUARES)


@pytest.fixture
def printed():
    """What squares.py prints."""
    total = float(sum(i * i for i in range(10)))
    return f"{total} {total / 2}\n"


@pytest.fixture(scope="session")
def kokkos_folder(pk2cpp):
    return Path(pk2cpp.config()["kokkos"].partition(" in ")[2])


@pytest.fixture(scope="session")
def spaces(pk2cpp):
    return pk2cpp.config()["spaces"].split(", ")
