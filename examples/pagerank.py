"""PageRank by power iteration, as a DaCe program.

    python -m pk2cpp examples/pagerank.py             # run it; DaCe need not be installed
    python -m pk2cpp --explain examples/pagerank.py   # see how each map is scheduled
    pk2cpp examples/pagerank.py -o pagerank.hpp       # a Kokkos function for C++ to call

The program says which updates conflict, and leaves it to the compiler whether they need atomics.
"""

# To Python, the connectors of a memlet are undefined or unused names.
# ruff: noqa: F821, F841
# mypy: ignore-errors

import dace
import numpy as np

PAGES = dace.symbol("PAGES")
STEPS = dace.symbol("STEPS")
DAMPING = 0.85


@dace.program
def pagerank(links: dace.float64[PAGES, PAGES], rank: dace.float64[PAGES]):
    """links[i, j] is 1 if page i links to page j. Every page needs at least one link."""
    degree = dace.reduce(lambda a, b: a + b, links, axis=1, identity=0)
    share = dace.define_local([PAGES], dace.float64)
    rank[:] = 1 / PAGES

    for _step in range(STEPS):

        @dace.map
        def divide(page: _[0:PAGES]):
            old << rank[page]
            count << degree[page]
            each >> share[page]
            restart >> rank[page]
            each = DAMPING * old / count
            restart = (1 - DAMPING) / PAGES

        @dace.map
        def follow(target: _[0:PAGES], source: _[0:PAGES]):
            link << links[source, target]
            each << share[source]
            gain >> rank(1, lambda a, b: a + b)[target]
            gain = link * each


if __name__ == "__main__":
    pages = 500
    links = (np.random.default_rng(1).random((pages, pages)) < np.linspace(0.01, 0.2, pages)) * 1.0
    rank = np.zeros(pages)
    pagerank(links, rank, STEPS=50)

    moves = (links / links.sum(axis=1, keepdims=True)).T
    exact = np.linalg.solve(np.eye(pages) - DAMPING * moves, np.full(pages, (1 - DAMPING) / pages))
    print(f"page {rank.argmax()} ranks highest, with {rank.max():.6f}")
    assert np.allclose(rank, exact, rtol=1e-9)
