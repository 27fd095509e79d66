"""A view's operators, which are NumPy's. `_compute` needs View, so it is imported late."""

import operator
from collections.abc import Callable
from typing import Any

from . import _core


def _operator(name: str) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        from ._compute import apply_operator

        return apply_operator(name, *operands)

    return apply


def _binary_operators(name: str) -> tuple[Callable[..., Any], ...]:
    """The plain, the reflected and the in-place form."""
    plain = _operator(name)

    def in_place(view: Any, other: Any) -> Any:
        from ._compute import update

        update(view, getattr(operator, "i" + name.rstrip("_")), other)
        return view

    return plain, lambda view, other: plain(other, view), in_place


class Operators(_core.ViewBase):
    __slots__ = ()

    __add__, __radd__, __iadd__ = _binary_operators("add")
    __sub__, __rsub__, __isub__ = _binary_operators("sub")
    __mul__, __rmul__, __imul__ = _binary_operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _binary_operators("truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary_operators("floordiv")
    __mod__, __rmod__, __imod__ = _binary_operators("mod")
    __pow__, __rpow__, __ipow__ = _binary_operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _binary_operators("matmul")
    __and__, __rand__, __iand__ = _binary_operators("and_")
    __or__, __ror__, __ior__ = _binary_operators("or_")
    __xor__, __rxor__, __ixor__ = _binary_operators("xor")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("lt", "le", "gt", "ge"))
    __pos__, __neg__, __abs__, __invert__ = map(_operator, ("pos", "neg", "abs", "invert"))
    __hash__ = object.__hash__
