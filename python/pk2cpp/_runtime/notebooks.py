"""What pk2cpp asks of IPython, and shows in it. Nothing here imports it first."""

import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def is_running() -> bool:
    return _shell() is not None


def magic_texts() -> Iterator[str]:
    """The code given to magics such as %%time, which compile it without keeping its source."""
    shell = _shell()
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        name = {"run_cell_magic": "cell", "run_line_magic": "line"}.get(frame.f_code.co_name)
        if name in frame.f_locals:
            yield shell.transform_cell(frame.f_locals[name])
        frame = frame.f_back
    for cell in reversed(shell.history_manager.input_hist_raw):
        if cell.lstrip().startswith("%%"):
            yield shell.transform_cell(cell.lstrip().partition("\n")[2])


class Progress:
    """A line under a notebook's cell that counts the seconds of a compilation."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._start = time.monotonic()
        self._seconds = 0
        self._display: Any = None

    def update(self) -> None:
        seconds = int(time.monotonic() - self._start)
        if seconds > self._seconds and hasattr(_shell(), "kernel"):
            self._seconds = seconds
            self._show(f"pk2cpp: [{seconds} s] compiling {self._name}")

    def close(self) -> None:
        if self._display is not None:
            self._show("")

    def _show(self, text: str) -> None:
        from IPython.display import display

        if self._display is None:
            self._display = display({"text/plain": text}, raw=True, display_id=True)
        else:
            self._display.update({"text/plain": text}, raw=True)
