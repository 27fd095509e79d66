"""Random array functions give what NumPy does."""

import arrays
import pytest


@pytest.mark.parametrize("seed", range(6))
def test_random_functions(seed, tmp_path):
    assert arrays.check(seed, tmp_path) == []
