import os
import resource
import stat
from pathlib import Path

import pytest


@pytest.fixture
def cpp(pk2cpp):
    return pk2cpp.ok("squares.py")


@pytest.fixture
def old():
    Path("old.cpp").write_text("precious")
    return Path("old.cpp")


def test_replaces_a_file_and_keeps_its_mode(pk2cpp, cpp, old):
    old.chmod(0o640)
    assert pk2cpp.ok("squares.py", "-o", old) == ""
    assert old.read_text() == cpp
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@pytest.mark.parametrize("name", ["absent.py", "folder.py"])
def test_unreadable_input(pk2cpp, old, name):
    Path("folder.py").mkdir()
    message = pk2cpp.error(name, "-o", old)
    assert message.startswith(name)
    assert "[unreadable-file]" in message
    assert old.read_text() == "precious"


@pytest.mark.parametrize("command", [[], ["build"]])
def test_a_refusal_keeps_the_old_output(pk2cpp, old, command):
    Path("bad.py").write_text("x = 1\ny = = 2\n")
    message = pk2cpp.error(*command, "bad.py", "-o", old)
    assert message.startswith("bad.py:2:")
    assert "y = = 2" in message
    assert "^" in message
    assert old.read_text() == "precious"


def test_a_write_that_fails_midway_keeps_the_old_output(pk2cpp, old):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    assert "File too large" in pk2cpp.error("squares.py", "-o", old, preexec_fn=limit)
    assert old.read_text() == "precious"
    assert sorted(os.listdir()) == ["old.cpp", "squares.py"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/dev/full", "No space left on device"),
        ("absent/out.cpp", "No such file or directory"),
        ("squares.py/out.cpp", "Not a directory"),
        (".", "Is a directory"),
        ("loop", "Too many levels of symbolic links"),
    ],
)
def test_unwritable_path(pk2cpp, path, cause):
    Path("loop").symlink_to("loop")
    assert f"cannot write '{path}': {cause}" in pk2cpp.error("squares.py", "-o", path)


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anything")
def test_read_only_output(pk2cpp, old):
    old.chmod(0o444)
    assert "Permission denied" in pk2cpp.error("squares.py", "-o", old)
    assert old.read_text() == "precious"


@pytest.mark.parametrize("argument", ["squares.py", "--help", "config"])
def test_full_standard_output(pk2cpp, argument):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in pk2cpp.error(argument, stdout=full)


@pytest.mark.parametrize("command", [[], ["build"]])
@pytest.mark.parametrize("path", ["squares.py", "./squares.py", "soft.cpp", "hard.cpp"])
def test_never_overwrites_the_input(pk2cpp, command, path):
    source = Path("squares.py").read_text()
    Path("soft.cpp").symlink_to("squares.py")
    os.link("squares.py", "hard.cpp")
    assert "would overwrite the input" in pk2cpp.error(*command, "squares.py", "-o", path)
    assert Path("squares.py").read_text() == source


def test_never_overwrites_a_module(pk2cpp):
    Path("module.py").write_text("N = 1\n")
    assert "would overwrite a Python file" in pk2cpp.error("squares.py", "-o", "module.py")


def test_writes_through_a_link(pk2cpp, cpp):
    Path("links").mkdir()
    Path("links/out.cpp").symlink_to("../new.cpp")
    pk2cpp.ok("squares.py", "-o", "links/out.cpp")
    assert Path("links/out.cpp").is_symlink()
    assert Path("new.cpp").read_text() == cpp


def test_writes_to_dev_stdout(pk2cpp, cpp, old):
    assert pk2cpp.ok("squares.py", "-o", "/dev/stdout") == cpp
    with old.open("a") as log:
        pk2cpp.ok("squares.py", "-o", "/dev/stdout", stdout=log)
    assert old.read_text() == "precious" + cpp


def test_writes_to_a_named_pipe(pk2cpp, cpp):
    os.mkfifo("pipe")
    with pk2cpp.start("squares.py", "-o", "pipe") as process:
        assert Path("pipe").read_text() == cpp
    assert process.returncode == 0
