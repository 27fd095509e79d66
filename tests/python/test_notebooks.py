"""pk2cpp in a real Jupyter kernel, and under a type checker."""

import os
import signal
import time
import uuid

import pytest
from jupyter_client.manager import KernelManager
from mypy import api

FILL = "@pk.workunit\ndef fill(i, y):\n    y[i] = {}\n"
LAUNCH = "pk.parallel_for(3, {}, y=y)\nprint(y.tolist())"


class Notebook:
    def __init__(self, folder):
        self.folder = folder
        self.manager = KernelManager(transport="ipc", ip=str(folder / "kernel"))
        self.manager.start_kernel(cwd=folder, env=os.environ | {"IPYTHONDIR": str(folder)})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=120)

    def run(self, cell, on_display=lambda text: None):
        """What the cell prints, then the name of the exception that it raises, if any."""
        printed = []

        def take(message):
            content = message["content"]
            if message["msg_type"] == "display_data":
                on_display(content["data"]["text/plain"])
            printed.append(content.get("text", content.get("ename", "")))

        self.client.execute_interactive(cell, output_hook=take, timeout=600)
        return "".join(printed)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    opened = Notebook(tmp_path_factory.mktemp("nb"))
    opened.run("import numpy as np, pk2cpp as pk\ny = np.zeros(3)")
    yield opened
    opened.client.stop_channels()
    opened.manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("magic", ["%%time", "%%prun -q", "%%timeit -n1 -r1 -q"])
def test_a_kernel_is_defined_under_a_magic(notebook, magic):
    notebook.run("y[:] = 0")
    assert "[0.0, 3.0, 6.0]" in notebook.run(
        f"{magic}\n{FILL.format('3 * i')}{LAUNCH.format('fill')}"
    )


def test_a_helper_comes_from_an_earlier_timed_cell(notebook):
    notebook.run("%%time\ndef twice(i):\n    return 2 * i")
    assert notebook.run(FILL.format("twice(i)") + LAUNCH.format("fill")) == "[0.0, 2.0, 4.0]\n"


def test_an_edited_module_is_reloaded(notebook):
    notebook.run("%load_ext autoreload\n%autoreload 2")
    module = notebook.folder / "edited.py"
    for step, (factor, offset) in enumerate([(1, 0), (2, 0), (2, 1)], 1):
        helper = f"def scaled(i):\n    return {factor} * i\n"
        module.write_text(f"import pk2cpp as pk\n{FILL.format(f'scaled(i) + {offset}')}{helper}")
        os.utime(module, (time.time() + 5 * step,) * 2)
        printed = notebook.run("import edited\n" + LAUNCH.format("edited.fill"))
        assert printed == f"{[float(factor * i + offset) for i in range(3)]}\n"


@pytest.mark.parametrize("space", ["serial", "debug"])
def test_an_edited_array_function_is_reloaded(notebook, space):
    notebook.run("%load_ext autoreload\n%autoreload 2")
    module = notebook.folder / f"arrays_{space}.py"
    for factor in 1, 2, 3:
        function = f"@pk.jit\ndef total(n):\n\n    return (np.arange(n)\n * {factor}).sum()\n"
        module.write_text(f"import numpy as np, pk2cpp as pk\n{function}")
        os.utime(module, (time.time() + 5 * factor,) * 2)
        cell = f"import {module.stem} as m\nwith pk.options(space='{space}'): print(m.total(4))"
        assert notebook.run(cell) == f"{6 * factor}\n"


def test_a_long_compilation_shows_progress_and_can_be_interrupted(notebook):
    pipe = notebook.folder / f"{uuid.uuid4().hex}.hpp"
    os.mkfifo(pipe)  # The compiler waits for ever to read it.
    shown = []

    def interrupt(text):
        shown.append(text)
        os.kill(notebook.manager.provisioner.pid, signal.SIGINT)

    notebook.run(FILL.format("i") + LAUNCH.format("fill"))
    notebook.run(f"import os\nos.environ['PK2CPP_CXXFLAGS'] = '-include {pipe}'")
    cell = FILL.format("5 * i") + LAUNCH.format("fill")
    assert notebook.run(cell, interrupt) == "KeyboardInterrupt"
    assert shown == ["pk2cpp: [1 s] compiling fill"]
    notebook.run("del os.environ['PK2CPP_CXXFLAGS']")
    assert notebook.run(cell) == "[0.0, 5.0, 10.0]\n"


def test_an_endless_launch_can_be_interrupted(notebook):
    launch = "y[:] = 0\npk.parallel_for(3, spin, y=y, limit={})\nprint(y.tolist())"
    notebook.run("def spin(i, y, limit):\n    while y[i] < limit:\n        y[i] = y[i] / 2 + 1")
    notebook.run(launch.format(1.0))
    ctrl_c = "import threading as t\nt.Timer(0.5, os.kill, [os.getpid(), 2]).start()\n"
    assert notebook.run("import os\n" + ctrl_c + launch.format(3.0)) == "KeyboardInterrupt"
    assert notebook.run(launch.format(1.0)) == "[1.0, 1.0, 1.0]\n"


def test_mypy_accepts_a_team_kernel(tmp_path):
    source = """
import pk2cpp as pk

@pk.workunit
def rows(team: pk.TeamMember, y: pk.View1D[pk.double]) -> None:
    pk.parallel_for(pk.TeamThreadRange(team, 4), lambda k: None)
    total: float = pk.parallel_reduce(pk.ThreadVectorRange(team, 4), lambda k, acc: acc + y[k])
    pk.inclusive_scan(team, y)
    pk.single(pk.PerTeam(team), lambda: None)
"""
    report, _, status = api.run(["--config-file=", f"--cache-dir={tmp_path}", "-c", source])
    assert status == 0, report
