import contextlib
import os
import pty
import shutil
import signal
import time
from pathlib import Path

import pytest

# Notes each compilation of generated code. With STALL, it writes half a binary and waits.
SPY = """\
#!/bin/sh
case "$*" in
  --version) echo "$RELEASE" ;;
  *generated.cpp*)
    echo compiled >>compilations
    if [ -n "$STALL" ]; then
      while [ "$1" != -o ]; do shift; done
      echo half >"$2"
      echo $$ >pid && mv pid stalled
      exec sleep 600
    fi ;;
esac
exec {compiler} "$@"
"""


@pytest.fixture(scope="module")
def spy_folder(pk2cpp, spaces, tmp_path_factory):
    if "cuda" in spaces:
        pytest.skip("under nvcc, CXX does not see the generated code")
    folder = tmp_path_factory.mktemp("spy")
    (folder / "spy").write_text(SPY.format(compiler=pk2cpp.ok("config", "--cxx").strip()))
    (folder / "spy").chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def spy(spy_folder, monkeypatch):
    """The tests share a precompiled header, but no program."""
    monkeypatch.setenv("CXX", str(spy_folder / "spy"))
    monkeypatch.setenv("PK2CPP_CACHE_DIR", str(spy_folder / "the cache's é"))
    for entry in spy_folder.glob("*/*/program-*"):
        shutil.rmtree(entry)


def compilations():
    return Path("compilations").read_text().count("compiled")


@contextlib.contextmanager
def stalled_run(pk2cpp, **settings):
    process = pk2cpp.start("run", "squares.py", STALL=1, start_new_session=True, **settings)
    try:
        while not Path("stalled").exists():
            assert process.poll() is None
            time.sleep(0.02)
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_concurrent_runs_compile_once_and_an_edit_again(pk2cpp, printed):
    processes = [pk2cpp.start("run", "squares.py") for _ in range(6)]
    assert [process.communicate() for process in processes] == [(printed, "")] * 6
    assert compilations() == 1

    source = Path("squares.py")
    source.write_text(source.read_text().replace("i * i", "i + i"))
    assert pk2cpp.ok("run", source) == "90.0 45.0\n"
    assert compilations() == 2


def test_a_kill_in_mid_compile_neither_blocks_nor_corrupts(pk2cpp, printed):
    with stalled_run(pk2cpp) as process:
        process.kill()  # Its compiler lives on.
        process.wait()
        assert pk2cpp.ok("run", "squares.py") == printed
    assert compilations() == 2


def test_a_killed_compiler_is_no_bug(pk2cpp):
    with stalled_run(pk2cpp) as process:
        os.kill(int(Path("stalled").read_text()), signal.SIGKILL)
        assert "compiler was killed" in process.stderr.read()
        assert process.wait() == 1


def test_a_new_compiler_behind_a_wrapper_is_noticed(pk2cpp):
    cache = Path(pk2cpp.config()["cache"])
    before = len(list(cache.glob("toolchain-*")))
    pk2cpp.config(RELEASE="next")
    assert len(list(cache.glob("toolchain-*"))) == before + 1


def test_a_terminal_shows_progress(pk2cpp):
    screen, terminal = pty.openpty()
    with stalled_run(pk2cpp, stderr=terminal, TERM="xterm"):
        shown = b""
        while b"compiling" not in shown:
            shown += os.read(screen, 4096)
        assert b" s] compiling squares.py" in shown
    os.close(screen)
    os.close(terminal)


def test_a_read_only_cache_needs_no_compiler(pk2cpp, printed, spy_folder, monkeypatch):
    pk2cpp.ok("build", "squares.py", "-o", "/dev/null")
    files = {path: path.stat().st_mtime_ns for path in spy_folder.glob("the cache*/**/*")}
    monkeypatch.setenv("PK2CPP_CACHE_READ_ONLY", "1")
    monkeypatch.setenv("PATH", "")
    aside = (spy_folder / "spy").rename(spy_folder / "aside")
    try:
        assert pk2cpp.ok("run", "squares.py") == printed
        assert "read-only and lacks" in pk2cpp.error("run", "--checked", "-g", "squares.py")
        assert "read-only and lacks" in pk2cpp.error("run", "squares.py", CXX="other")
        assert "read-only" in pk2cpp.error("cache", "--clear")
    finally:
        aside.rename(spy_folder / "spy")
    assert files == {path: path.stat().st_mtime_ns for path in spy_folder.glob("the cache*/**/*")}


def test_the_cache_is_shown_bounded_and_cleared(pk2cpp):
    old = Path(pk2cpp.config()["cache"]) / f"program-{'0' * 32}"
    old.mkdir()
    (old / "program").write_bytes(bytes(3 << 10))
    os.utime(old, (0, 0))
    shown = pk2cpp.ok("cache", PK2CPP_CACHE_SIZE="1.5m")
    assert "limit:  1.5 MiB" in shown
    assert "program: 3.0 KiB in 1 entry" in shown

    (old.parent / "pruned").unlink(missing_ok=True)
    with stalled_run(pk2cpp, PK2CPP_CACHE_SIZE="1K"):
        assert not old.exists()
        assert "running jobs keep" in pk2cpp.ok("cache", "--clear")
        assert list(old.parent.glob("program-*/generated.cpp"))
    while pk2cpp.ok("cache", "--clear"):  # Until the killed processes are gone.
        time.sleep(0.02)
    assert "size:   0 B in 0 entries" in pk2cpp.ok("cache")


@pytest.mark.parametrize("setting", ["SIZE=big", "SIZE=-1G", "SIZE=2X", "SIZE=nan", "READ_ONLY=no"])
def test_a_bad_setting_is_named(pk2cpp, setting):
    name, value = f"PK2CPP_CACHE_{setting}".split("=")
    assert f"{name} is '{value}'" in pk2cpp.error("cache", **{name: value})
