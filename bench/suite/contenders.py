"""One version of a workload, ready to be checked and timed."""

from collections.abc import Callable
from typing import Any

from .workloads import Results, Workload


class InPlace:
    """Calls a function that changes the workload's arrays, and returns any reduction's result."""

    def __init__(self, workload: Workload, call: Callable[[], Any]) -> None:
        self.workload = workload
        self.call = call
        self.result = None

    def run(self) -> None:
        self.result = self.call()

    def results(self) -> Results:
        return self.workload.arrays | {"result": self.result}
