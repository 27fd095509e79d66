# Sorting into bins by one key and by three.
from typing import List

import pykokkos as pk


@pk.workload
class Sorter:
    def __init__(self, n: int):
        self.keys: pk.View1D[pk.double] = pk.View([n], pk.double)
        self.tags: pk.View1D[pk.int32] = pk.View([n], pk.int32)
        self.points: pk.View2D[pk.double] = pk.View([n, 3], pk.double)
        self.order: pk.View1D[pk.int32] = pk.View([1], pk.int32)
        self.offsets: pk.View1D[pk.int32] = pk.View([1], pk.int32)
        self.cell_counts: pk.View1D[pk.int32] = pk.View([1], pk.int32)
        for i in range(n):
            self.keys[i] = (i * i * i + 3) % 11 + 0.25
            self.tags[i] = 100 + i
            for axis in range(3):
                self.points[i][axis] = (i * (axis + 2) + i // 3) % 4 + 0.5

    @pk.main
    def run(self):
        by_key = pk.BinOp1D(self.keys, 4, 0.0, 12.0)
        sorter = pk.BinSort(self.keys, by_key, True)
        sorter.create_permute_vector()
        self.order = sorter.get_permute_vector()
        self.offsets = sorter.get_bin_offsets()
        sorter.sort(self.tags)
        sorter.sort(self.keys)

        cells: List[int] = [2, 1, 2]
        low: List[float] = [0.0, 0.0, 0.0]
        high: List[float] = [4.0, 4.0, 4.0]
        by_cell = pk.BinOp3D(self.points, cells, low, high)
        grid = pk.BinSort(self.points, by_cell)
        grid.create_permute_vector()
        self.cell_counts = grid.get_bin_count()

    @pk.callback
    def report(self):
        print(self.keys)
        print(self.tags)
        print(self.order)
        print(self.offsets[:4], self.cell_counts)


if __name__ == "__main__":
    pk.execute(pk.ExecutionSpace.Default, Sorter(11))
