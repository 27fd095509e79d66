"""Stands in for CuPy, which some golden programs import, where they run on the host."""

from numpy import *  # noqa: F403
