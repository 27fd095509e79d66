"""`pk.profile`: what each kernel costs."""

import contextlib
import dataclasses
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from .. import _core

_KINDS = ("call", "launch", "copy")  # As the runtime numbers them. The next closes the latest.
_OUTSIDE = "(outside kernels)"


@dataclasses.dataclass
class _Span:
    kind: str
    name: str
    start: float
    seconds: float = 0.0
    size: int | None = 0

    @property
    def label(self) -> str:
        """A timeline shows no kinds, so a compilation would look like a slow call."""
        return f"compiling {self.name}" if self.kind == "compile" else self.name


@dataclasses.dataclass
class KernelProfile:
    """The totals of one kernel. Times are in seconds."""

    calls: int = 0
    device_time: float = 0.0
    compile_time: float = 0.0
    bytes_copied: int = 0  # Between the host and the device.
    bytes_moved: int | None = 0  # To and from its own memory; None unless that is known.

    @property
    def bandwidth(self) -> float | None:
        """In bytes per second."""
        return self.bytes_moved / self.device_time if self.bytes_moved else None


class Profile:
    """It is filled in when its `with` block ends."""

    def __init__(self) -> None:
        self.kernels: dict[str, KernelProfile] = {}
        self._spans: list[_Span] = []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a trace that Perfetto opens."""
        events = [
            {"name": span.label, "cat": span.kind, "ph": "X", "pid": os.getpid(), "tid": 0}
            | {"ts": span.start * 1e6, "dur": span.seconds * 1e6}
            | {"args": {"bytes": span.size} if span.size else {}}
            for span in sorted(self._spans, key=lambda span: span.start)
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}))

    def _totals(self, name: str) -> KernelProfile:
        return self.kernels.setdefault(name, KernelProfile())

    def _read(self, events: list[tuple[int, str, float, int | None]]) -> None:
        opened: list[_Span] = []
        for kind, name, now, size in events:
            if kind < len(_KINDS):
                opened.append(_Span(_KINDS[kind], name, now, size=size))
            elif opened:
                span = opened.pop()
                span.seconds = now - span.start
                self._add(span, next((s.name for s in opened if s.kind == "call"), None))

    def _add(self, span: _Span, caller: str | None = None) -> None:
        self._spans.append(span)
        if span.kind == "compile":
            self._totals(span.name).compile_time += span.seconds
        elif span.kind == "copy":
            totals = self._totals(caller or _OUTSIDE)
            totals.bytes_copied += span.size or 0
            totals.device_time -= span.seconds if caller else 0
        elif span.kind == "call":
            totals = self._totals(span.name)
            totals.calls += 1
            totals.device_time += span.seconds
            moved = totals.bytes_moved
            totals.bytes_moved = None if moved is None or span.size is None else moved + span.size

    def _table(self) -> list[list[str]]:
        rows = [["Kernel", "Calls", "Device time", "Compile time", "Copied", "Bandwidth"]]
        for name, one in sorted(self.kernels.items(), key=lambda item: -item[1].device_time):
            bandwidth = f"{one.bandwidth / 1e9:.1f} GB/s" if one.bandwidth else ""
            times = [f"{one.device_time * 1e3:.3f} ms", f"{one.compile_time:.2f} s"]
            rows.append([name, str(one.calls), *times, f"{one.bytes_copied:,} B", bandwidth])
        return rows

    def __repr__(self) -> str:
        rows = self._table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in rows
        )
        return "\n".join(lines)


_current: list[Profile] = []


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Measures the kernels and array functions that run in a `with` block."""
    taken = Profile()
    _core.start_profile()
    _current.append(taken)
    try:
        yield taken
    finally:
        _current.clear()
        taken._read(_core.stop_profile())


def note_compilation(name: str, start: float) -> None:
    """It ends now, and began at `start` on the monotonic clock."""
    for taken in _current:
        taken._add(_Span("compile", name, start, time.monotonic() - start))
