# A workload: its main launches methods and lambdas, its results are floats, and callbacks follow.
import pykokkos as pk


@pk.workload(squares=pk.ViewTypeInfo(trait=pk.Trait.RandomAccess))
class Survey:
    def __init__(self, n: int):
        self.n: int = n
        self.squares: pk.View1D[pk.int32] = pk.View([n], pk.int32)
        self.grid: pk.View2D[pk.int32] = pk.View([2, n], pk.int32)
        self.total: int = 0
        self.weighted: float = 0
        self.last: int = 0
        self.elapsed: float = -1

    @pk.main
    def run(self):
        timer = pk.Timer()
        offset: int = 3
        pk.parallel_for(self.n, lambda i: i * i - offset, self.squares)
        pk.parallel_for("spread", pk.MDRangePolicy([0, 1], [2, self.n]), self.spread)
        pk.parallel_for(1, lambda i: pk.printf("first square %d\n", self.squares[i]))
        pk.fence()
        self.total = pk.parallel_reduce("total", self.n, self.add)
        self.weighted = pk.parallel_reduce(self.n, lambda i, s: s + self.grid[1][i] / 4)
        self.last = pk.parallel_scan(self.n, self.accumulate)
        self.elapsed = timer.seconds()

    @pk.workunit
    def spread(self, row: int, i: int):
        self.grid[row][i] = self.squares[i] * (row + 1) - self.squares[i - 1]

    @pk.workunit
    def add(self, i: int, acc: pk.Acc[int]):
        acc = acc + self.squares[i]

    @pk.workunit
    def accumulate(self, i: int, acc: pk.Acc[int], final: bool):
        acc += self.squares[i] % 4
        if final:
            self.grid[0][i] = acc

    @pk.callback
    def report(self):
        print(self.total, self.weighted, self.last, self.elapsed >= 0)

    @pk.callback
    def show(self):
        print(self.grid)


if __name__ == "__main__":
    pk.execute(pk.ExecutionSpace.Default, Survey(7))
