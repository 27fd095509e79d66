"""Sequential loops of array functions, at sizes that reach each of a GPU's ways to run them."""

import pytest
import sequential_loops
from agreement import assert_jit_agrees, random

FUNCTIONS = [value for value in vars(sequential_loops).values() if callable(value)]


@pytest.mark.parametrize("space", ["cpu", "gpu"])
@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_agrees_with_numpy(function, space, request):
    if space == "gpu":
        request.getfixturevalue("gpu")
    for side in 4, 13, 50, 90, 300, 900:
        if side < 900 or function is not sequential_loops.substitution:
            assert_jit_agrees(function, random(side, side), random(side, side, seed=1))
