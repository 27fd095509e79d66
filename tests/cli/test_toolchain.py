import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest


def compile_and_run(config, flags):
    command = [*shlex.split(config["cxx"]), *flags, "squares.cpp", *shlex.split(config["ldflags"])]
    subprocess.run([*command, "-o", "squares"], check=True)
    return subprocess.check_output(["./squares"], text=True)


def test_config_prints_each_item_in_the_order_asked(pk2cpp):
    config = pk2cpp.config()
    lines = pk2cpp.ok("config", "--ldflags", "--cxxflags", "--cxx").splitlines()
    assert lines[:2] == [config["ldflags"], config["cxxflags"]]
    assert config["cxx"].startswith(lines[2])


def test_config_follows_the_options(pk2cpp):
    flags = pk2cpp.ok("config", "--cxxflags", "-g", "--strict-fp", PK2CPP_CXXFLAGS="-DA='b c'")
    assert {"-g", "-O0", "-ffp-contract=off"} <= set(shlex.split(flags))
    assert shlex.split(flags)[-1] == "-DA=b c"


@pytest.mark.parametrize("standalone", [False, True])
def test_config_compiles_the_translation(pk2cpp, printed, standalone):
    pk2cpp.ok("squares.py", "-o", "squares.cpp", *(["--standalone"] if standalone else []))
    config = pk2cpp.config() | {"cxx": pk2cpp.ok("config", "--cxx")}
    support, *flags = shlex.split(config["cxxflags"])
    assert Path(support.removeprefix("-I"), "pk2cpp.hpp").exists()
    assert compile_and_run(config, flags if standalone else [support, *flags]) == printed


def test_missing_kokkos(pk2cpp, tmp_path):
    message = pk2cpp.error("run", "squares.py", Kokkos_ROOT=tmp_path)
    assert f"Kokkos_ROOT is '{tmp_path}', which holds no Kokkos" in message


def test_missing_compiler(pk2cpp):
    assert "CXX is 'no-such-c++'" in pk2cpp.error("run", "squares.py", CXX="no-such-c++")


@pytest.mark.parametrize(
    ("compiler_id", "advice"), [("GNU", "install g++, or set CXX"), ("NVIDIA", "the CUDA toolkit")]
)
def test_no_compiler_at_all(pk2cpp, tmp_path, compiler_id, advice):
    folder = Path("lib/cmake/Kokkos")
    folder.mkdir(parents=True)
    (folder / "KokkosConfig.cmake").write_text(f'set(Kokkos_CXX_COMPILER_ID "{compiler_id}")\n')
    Path("bin").mkdir()
    Path("bin/nvcc_wrapper").touch(0o755)
    assert advice in pk2cpp.error("config", Kokkos_ROOT=tmp_path, PATH="", CXX="", CUDA_ROOT="")


def test_broken_compiler(pk2cpp):
    assert "check Kokkos_ROOT and CXX" in pk2cpp.error("config", CXX="false")


def test_missing_space(pk2cpp, spaces):
    absent = next(space for space in ("cuda", "hip") if space not in spaces)
    message = pk2cpp.error("run", "--space", absent, "squares.py")
    assert f"no space '{absent}', only {', '.join(spaces)}; set Kokkos_ROOT" in message


def test_unusable_cache(pk2cpp):
    message = pk2cpp.error("run", "squares.py", PK2CPP_CACHE_DIR="squares.py/cache")
    assert "Not a directory" in message
    assert "PK2CPP_CACHE_DIR" in message


def test_translating_needs_only_the_executable(pk2cpp, tmp_path):
    alone = pk2cpp.copy_to(tmp_path / "alone")
    assert alone.ok("squares.py", PATH="", Kokkos_ROOT="absent") == pk2cpp.ok("squares.py")
    assert "pk2cpp.hpp' is missing" in alone.error("run", "squares.py")


def test_a_moved_copy_uses_its_own_headers(pk2cpp, kokkos_folder, tmp_path):
    moved = pk2cpp.copy_to(tmp_path / "new home")
    include = shutil.copytree(pk2cpp.path.parents[1] / "include", tmp_path / "new home/include")
    assert shlex.split(moved.config(Kokkos_ROOT=kokkos_folder)["cxxflags"])[0] == f"-I{include}"

    # A header that lacks what generated code calls stands in for a fault in the generator.
    (include / "pk2cpp.hpp").write_text("")
    message = moved.error("run", "squares.py", Kokkos_ROOT=kokkos_folder)
    assert "This is a bug in pk2cpp" in message
    source = Path(message.partition("The C++ is in ")[2].splitlines()[0])
    assert source.read_text() == pk2cpp.ok("squares.py")


def test_a_replaced_library_is_noticed(pk2cpp, kokkos_folder, tmp_path):
    library = tmp_path / "libextra.a"
    Path("KokkosConfig.cmake").write_text(
        f'include("{kokkos_folder}/KokkosConfig.cmake")\nlink_libraries("{library}")\n'
    )
    settings = {"CXX": pk2cpp.ok("config", "--cxx").strip(), "PK2CPP_CACHE_DIR": "cache"}
    digests = set()
    for contents in ("first", "second"):
        library.write_text(contents)
        pk2cpp.config(Kokkos_ROOT=tmp_path, **settings)
        digests.add(next(Path("cache").glob("*/toolchain-*/libraries")).read_text())
    assert len(digests) == 2


def test_config_says_how_to_build_for_the_card(pk2cpp, spaces, tmp_path):
    if "cuda" in spaces:
        pytest.skip("needs a Kokkos without CUDA")
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\necho 8.6\n")
    program.chmod(0o755)
    result = pk2cpp("config", PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert result.returncode == 0
    assert "-DKokkos_ENABLE_CUDA=ON -DKokkos_ARCH_AMPERE86=ON" in result.stderr


def test_clang_compiles_for_cuda_unless_nvcc_is_named(pk2cpp, spaces):
    wrapper = pk2cpp.ok("config", "--cxx").strip()
    if "cuda" not in spaces or not wrapper.endswith("nvcc_wrapper") or not shutil.which("clang-22"):
        pytest.skip("needs Clang, and a Kokkos that nvcc built")
    for compiler, is_clangs in ("", True), (wrapper, False):
        pk2cpp.ok("build", "--space", "cuda", "squares.py", "-o", "squares", CXX=compiler)
        assert (b"clang version" in Path("squares").read_bytes()) == is_clangs
