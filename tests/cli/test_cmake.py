"""The CMake package, as a C++ project uses it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import REPOSITORY

KERNELS = """\
import pykokkos as pk
from weights import WEIGHT


@pk.workunit
def weigh(i: int, total: pk.Acc[pk.double]):
    total += WEIGHT * i
"""

CALLER = """\
#include <cstdio>

#include "kernels.hpp"

int main() {
  Kokkos::ScopeGuard guard;
  std::printf("%g\\n", kernels::weigh(Kokkos::RangePolicy<>(0, 4)));
}
"""

APPLICATION = """
add_executable(app caller.cpp)
pk2cpp_add_kernels(app SOURCES kernels.py)
"""

# Stands in for Kokkos where only the rules of the build are under test.
OWN_KOKKOS = """
add_library(Kokkos::kokkos INTERFACE IMPORTED)
"""


def run(*words):
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def ok(*words):
    result = run(*words)
    assert result.returncode == 0, result.stdout
    return result.stdout


class Project:
    """A project in a folder whose name has a space."""

    def __init__(self, package):
        self.package = package
        self.folder = Path("my project").absolute()
        self.write("kernels.py", KERNELS)
        self.write("weights.py", "WEIGHT = 2.0\n")
        self.write("caller.cpp", CALLER)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def try_to_configure(self, body, *options, start="find_package(pk2cpp 0.1 REQUIRED)"):
        opening = "cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n"
        self.write("CMakeLists.txt", f"{opening}{start}\n{body}")
        return run("cmake", self.folder, "-Bout", f"-Dpk2cpp_DIR={self.package}", *options)

    def configure(self, *arguments, **keywords):
        result = self.try_to_configure(*arguments, **keywords)
        assert result.returncode == 0, result.stdout

    def build(self, *options):
        return ok("cmake", "--build", "out", *options)

    def fail_to_build(self):
        result = run("cmake", "--build", "out")
        assert result.returncode != 0
        return result.stdout


@pytest.fixture
def project(pk2cpp, monkeypatch):
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    return Project(pk2cpp.ok("config", "--cmake-dir").strip())


@pytest.fixture
def compiler(pk2cpp, monkeypatch):
    """The compiler that suits the Kokkos under test."""
    monkeypatch.setenv("CXX", pk2cpp.ok("config", "--cxx").strip())


def test_a_moved_installation_builds_kernels_and_programs(project, build, compiler, printed):
    ok("cmake", "--install", build.folder, "--prefix", "installed")
    moved = Path("installed").rename("moved here").absolute()
    project.package = moved / "lib/cmake/pk2cpp"
    shutil.copy("squares.py", project.folder)
    program = "pk2cpp_add_executable(squares SOURCE squares.py OPTIONS --checked)"
    project.configure(f"{APPLICATION}target_link_libraries(app m)\n{program}")
    project.build()
    assert ok("out/app") == "12\n"
    assert ok("out/squares") == printed
    assert str(build.folder) not in Path("out/build.ninja").read_text()


def test_as_a_subdirectory(project, build, compiler, kokkos_folder):
    project.configure(
        APPLICATION,
        *build.options_to_reuse(),
        f"-DKokkos_DIR={kokkos_folder}",
        "-DBUILD_TESTING=ON",
        start=f'add_subdirectory("{REPOSITORY}" pk2cpp)',
    )
    project.build()
    assert ok("out/app") == "12\n"
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("out/CMakeCache.txt").read_text()
    assert not Path("out/pk2cpp/tests").exists()


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles", "Ninja Multi-Config"])
def test_only_what_changed_is_rebuilt(project, compiler, generator):
    project.write("user.cpp", '#include "kernels.hpp"\n')
    rules = """
        add_library(app OBJECT user.cpp)
        target_compile_options(app PRIVATE -E)  # Preprocessing is enough, and far quicker.
        pk2cpp_add_kernels(app SOURCES kernels.py SIGNATURES "weigh() -> pk.Sum")
    """
    project.configure(rules, "-G", generator)

    def steps():
        log = project.build()
        return [step for step in ("Translating", "Building CXX") if step in log]

    assert steps() == ["Translating", "Building CXX"]
    assert steps() == []
    project.write("weights.py", "WEIGHT = 2.0\n\n")
    assert steps() == ["Translating"]
    assert steps() == []
    project.write("weights.py", "WEIGHT = 3.5\n")
    assert steps() == ["Translating", "Building CXX"]
    [header] = Path("out").rglob("kernels.hpp")
    assert "3.5" in header.read_text()
    header.unlink()
    assert steps() == ["Building CXX"]

    project.write("weights.py", "WEIGHT = (\n")
    for _ in range(2):
        assert "weights.py:1:10: error:" in project.fail_to_build()

    (project.folder / "weights.py").unlink()
    project.write("kernels.py", KERNELS.replace("from weights import WEIGHT", "WEIGHT = 4.5"))
    assert steps() == ["Translating", "Building CXX"]
    assert "Building CXX" not in steps()  # CMake's Makefiles still look for the deleted module.


def test_the_targets_flags_reach_the_translator(project):
    project.write(
        "parts/CMakeLists.txt",
        """
        add_library(physics INTERFACE)
        target_include_directories(physics INTERFACE "their headers")
        target_compile_definitions(physics INTERFACE [[UNITS="S I"]] $<$<CONFIG:Debug>:SLOW>)
        target_compile_features(physics INTERFACE cxx_std_20)
        add_library(app OBJECT ../caller.cpp)
        target_link_libraries(app PRIVATE physics)
        """,
    )
    rules = """
        enable_language(C)
        add_subdirectory(parts)
        pk2cpp_add_kernels(app SOURCES kernels.py)
        target_compile_definitions(app PRIVATE $<$<COMPILE_LANGUAGE:CXX>:LATE=1>)
    """
    project.configure(OWN_KOKKOS + rules, "-DCMAKE_BUILD_TYPE=Release")
    flags = Path("out/parts/app.pk2cpp/compile_flags.txt").read_text().splitlines()
    folder = project.folder / "parts/their headers"
    assert {f"-I{folder}", '-DUNITS="S I"', "-DLATE=1", "SHELL:-O3 -DNDEBUG"} <= set(flags)
    assert [flag for flag in flags if flag.startswith("-std=")][-1] == "-std=c++20"
    assert "-DSLOW" not in flags


def test_included_headers_are_read_as_the_target_reads_them(pk2cpp, project, compiler):
    if not (pk2cpp.path.parents[1] / "lib/pk2cpp/clang.so").exists():
        pytest.skip("this pk2cpp was built without Clang")
    include = 'physics = pk.include("physics.hpp")'
    text = KERNELS.replace("from weights import WEIGHT", include)
    project.write("kernels.py", text.replace("WEIGHT * i", "physics.energy(i)"))
    project.write("their headers/physics.hpp", '#include "spring.hpp"\n')
    spring = "KOKKOS_INLINE_FUNCTION double energy(double x) { return STIFFNESS * x * x; }\n"
    project.write("their headers/spring.hpp", spring)
    rules = """
        target_include_directories(app PRIVATE "their headers")
        target_compile_definitions(app PRIVATE STIFFNESS=0.5)
    """
    project.configure(APPLICATION + rules)
    project.build()
    assert ok("out/app") == "7\n"

    project.write("their headers/spring.hpp", spring.replace("STIFFNESS", "UNKNOWN"))
    for _ in range(2):
        log = project.fail_to_build()
        assert "kernels.py:2:" in log
        assert "undeclared identifier 'UNKNOWN'" in log


def test_a_program_outside_the_subset_fails_at_its_line(project):
    text = Path("squares.py").read_text().replace("report(10)", "report(int(input()))")
    project.write("squares.py", text)
    project.configure("pk2cpp_add_executable(squares SOURCE squares.py)" + OWN_KOKKOS)
    line = len(text.splitlines())
    assert f"squares.py:{line}:16: error:" in project.fail_to_build()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("pk2cpp_add_kernels(nothing SOURCES kernels.py)", "no target named nothing"),
        ("pk2cpp_add_kernels(app kernels.py)", "after the word SOURCES"),
        ("pk2cpp_add_kernels(app SOURCES kernels.py a/kernels.py)", "both become kernels.hpp"),
        ("pk2cpp_add_kernels(app SOURCES kernels.py OPTIONS --strict-fp)", "compiler flags"),
        ("pk2cpp_add_executable(program SOURCE a.py b.py)", "one Python file"),
    ],
)
def test_bad_calls(project, call, message):
    start = "find_package(pk2cpp REQUIRED)\nadd_library(app INTERFACE)"
    result = project.try_to_configure(call, "-DCMAKE_CXX_COMPILER_WORKS=ON", start=start)
    assert result.returncode != 0
    assert message in " ".join(result.stdout.split())


def test_a_wrong_kokkos_root_is_not_passed_over(project, monkeypatch):
    monkeypatch.setenv("Kokkos_ROOT", os.getcwd())
    result = project.try_to_configure(APPLICATION)
    assert result.returncode != 0
    assert "KokkosConfig.cmake" in result.stdout
