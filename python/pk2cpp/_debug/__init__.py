"""The Debug space: kernels run in CPython, with the meaning that they have when compiled.

It shares no code with the compiler, so it also says what the golden programs should print.
"""

from .launches import launch

__all__ = ["launch"]
