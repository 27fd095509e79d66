"""Sorting into bins, laid out as Kokkos lays them out."""

from typing import Any

import numpy as np

from oracle.values import View


class BinOp:
    def __init__(self, _keys: View, counts: Any, low: Any, high: Any) -> None:
        self.counts, self.low, self.high = (np.atleast_1d(x) for x in (counts, low, high))
        # In one dimension, a key that equals `high` has a bin of its own.
        self.shape = tuple(self.counts + (len(self.counts) == 1))

    def bin_of(self, key: Any) -> int:
        position = self.counts / (self.high - self.low) * (key - self.low)
        return int(np.ravel_multi_index(tuple(position.astype(int)), self.shape))


class BinSort:
    def __init__(self, keys: View, op: BinOp, sort_within_bins: bool = False) -> None:
        self.keys, self.op, self.sort_within_bins = keys, op, sort_within_bins

    def create_permute_vector(self) -> None:
        keys = self.keys.data.tolist()
        bins = [self.op.bin_of(key) for key in keys]
        self.order = sorted(
            range(len(keys)), key=lambda i: (bins[i], self.sort_within_bins and keys[i])
        )
        self.counts = np.bincount(bins, minlength=int(np.prod(self.op.shape)))

    def sort(self, view: View) -> None:
        view.data[:] = view.data[self.order]

    def get_permute_vector(self) -> View:
        return View.of(self.order, int)

    def get_bin_count(self) -> View:
        return View.of(self.counts, int)

    def get_bin_offsets(self) -> View:
        return View.of(np.cumsum(self.counts) - self.counts, int)
