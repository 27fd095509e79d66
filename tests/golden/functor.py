# Functors: fields are read at each launch, may be named bare, and belong to one instance.
import pykokkos as pk


class Sized:
    def __init__(self, n):
        self.count = n

    def describe(self):
        return f"{self.count} cells"


@pk.functor(cells=pk.ViewTypeInfo(layout=pk.LayoutLeft, space=pk.HostSpace))
class Reservoir(Sized):
    def __init__(self, n: int, inflow: float):
        super().__init__(n)
        self.inflow: float = inflow
        self.sealed: bool = False
        self.cells: pk.View2D[pk.double] = pk.View([n, 2], pk.double, layout=pk.LayoutLeft)

    @pk.function
    def share(self, i: int) -> float:
        return self.inflow / 2 ** (i % 3)

    @pk.workunit
    def pour(self, i: int):
        if not sealed:
            cells[i][i % 2] += self.share(i)

    @pk.workunit
    def measure(self, i: int, acc: pk.Acc[float]):
        acc += self.cells[i][0] - 3 * self.cells[i][1]

    def step(self):
        pk.parallel_for("pour", self.count, self.pour)
        return pk.parallel_reduce(self.count, self.measure)


def main():
    small = Reservoir(3, 1)
    large = Reservoir(8, 0.75)
    for turn in range(3):
        print(turn, small.step(), large.step())
        small.inflow = small.inflow * 4
        large.sealed = turn == 0

    kept = small.cells
    small.cells = pk.View([3, 2], pk.double, layout=pk.LayoutLeft)
    print(small.describe(), small.step())
    print(kept)


if __name__ == "__main__":
    main()
