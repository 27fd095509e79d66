"""Linear algebra on whole views."""

from . import l3_blas

__all__ = ["l3_blas"]
