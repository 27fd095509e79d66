"""Holds compiled code to what it does when CPython calls it."""

import copy
import itertools

import numpy as np

import pk2cpp as pk


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def assert_agrees(kernel, count, rtol=1e-12, **arguments):
    """`count` is a number or a shape. Every array among the arguments is compared."""
    expected = copy.deepcopy(arguments)
    before = copy.deepcopy(arguments)
    for indices in itertools.product(*map(range, np.atleast_1d(count).tolist())):
        kernel(*indices, **expected)
    pk.parallel_for(count, kernel, **arguments)
    arrays = [name for name, value in arguments.items() if isinstance(value, np.ndarray)]
    assert any(not np.array_equal(before[name], expected[name]) for name in arrays)
    for name in arrays:
        _assert_close(arguments[name], expected[name], rtol, name)


def _assert_close(found, expected, rtol, name):
    for field in found.dtype.names or ():
        _assert_close(found[field], expected[field], rtol, f"{name}[{field!r}]")
    if not found.dtype.names:
        np.testing.assert_allclose(found, expected, rtol=rtol, atol=rtol, err_msg=name)


def assert_same(found, expected):
    if isinstance(expected, tuple):
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other)
    elif expected is None:
        assert found is None
    else:
        rtol = 1e-5 if np.result_type(expected) in (np.float32, np.complex64) else 1e-10
        np.testing.assert_allclose(found, expected, rtol=rtol, atol=rtol, strict=True)


def assert_jit_agrees(function, *arguments):
    """Holds a function under pk.jit to itself in CPython, in its results and its arguments."""
    own = copy.deepcopy(arguments)
    assert_same(pk.jit(function)(*arguments), function(*own))
    assert_same(arguments, own)
