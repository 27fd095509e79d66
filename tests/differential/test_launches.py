"""Random range launches agree to the bit with and without their plans, and with CPython."""

import launches
import pytest


@pytest.mark.parametrize("seed", range(12))
def test_random_launches(seed, tmp_path):
    assert launches.check(seed, tmp_path) == []
