"""Random DaCe programs agree with and without the passes, and with their evaluation in order."""

import maps
import pytest


@pytest.mark.parametrize("seed", range(3))
def test_random_maps(seed, tmp_path):
    assert maps.check(seed, tmp_path, statements=8) == []
