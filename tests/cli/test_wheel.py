"""A wheel, installed where nothing leads back to the checkout."""

import sys
import venv
from pathlib import Path

import numpy
from conftest import REPOSITORY, ok

PROJECT = """\
cmake_minimum_required(VERSION 3.22)
project(user CXX)
find_package(pk2cpp REQUIRED)
pk2cpp_add_executable(squares SOURCE squares.py)
"""


def test_the_package_the_command_and_the_cmake_package(build, printed, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("Kokkos_ROOT", build.setting("Kokkos_ROOT"))
    # Each word is an argument, so the semicolons of a list go through a file of settings.
    settings = Path("settings.cmake").absolute()
    pairs = (option.removeprefix("-D").split("=", 1) for option in build.options_to_reuse())
    settings.write_text("".join(f'set({name} "{text}" CACHE STRING "")\n' for name, text in pairs))
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    ok(*pip, "wheel", *offline, f"--config-settings=cmake.args=-C{settings}", REPOSITORY)

    venv.create("environment", symlinks=True)
    python, command = (Path("environment/bin", name).absolute() for name in ("python", "pk2cpp"))
    ok(*pip, "--python", python, "install", *offline, *Path().glob("pk2cpp-*.whl"))
    [packages] = Path("environment").absolute().glob("lib/*/site-packages")
    (packages / "numpy.pth").write_text(str(Path(numpy.__file__).parents[1]))

    package = packages / "pk2cpp"
    assert ok(python, "-c", "import pk2cpp; print(*pk2cpp.__path__)") == f"{package}\n"
    sources = REPOSITORY / "python/pk2cpp"
    wanted = [*sources.rglob("*.py"), *sources.rglob("*.pyi"), sources / "py.typed"]
    assert [path for path in wanted if not (package / path.relative_to(sources)).exists()] == []
    notices = {path.stem for path in package.glob("share/licenses/pk2cpp/*")}
    assert notices >= {"fmt", "nanobind", "robin-map", "tree-sitter", "tree-sitter-python"}
    if not build.setting("Kokkos_ROOT"):
        assert f" in {package}/lib/pk2cpp/kokkos/" in ok(command, "config")

    assert ok(command, "run", "squares.py") == printed
    assert ok(python, "-m", "pk2cpp", "squares.py") == printed
    Path("CMakeLists.txt").write_text(PROJECT)
    ok("cmake", "-Bout", f"-Dpk2cpp_DIR={ok(command, 'config', '--cmake-dir').strip()}")
    ok("cmake", "--build", "out")
    assert ok("out/squares") == printed
