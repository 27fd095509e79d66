# A driver with classes, lists, strings, a timer and the command line.
import sys

import pykokkos as pk


class Series:
    def __init__(self, name):
        self.name = name
        self.points = []

    def add(self, value):
        self.points.append(value)

    def mean(self):
        return sum(self.points) / len(self.points)


class BoundedSeries(Series):
    def __init__(self, name, bound=100.0):
        super().__init__(name + " (bounded)")
        self.bound = bound

    def add(self, value):
        super().add(min(value, self.bound))


@pk.workunit
def triangle(i, acc, step):
    acc += i * step


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def main():
    largest = int(sys.argv[1]) if len(sys.argv) > 1 else 4
    if largest < 1:
        raise ValueError(f"{largest} is too small")
    timer = pk.Timer()
    free = Series("free")
    bounded = BoundedSeries("held", bound=10.0)
    same = free
    for size in range(1, largest + 1):
        value = pk.parallel_reduce(factorial(size), triangle, step=0.5)
        same.add(value)
        bounded.add(value)
    for k, (a, b) in enumerate(zip(free.points, bounded.points)):
        print(f"{k}: {a:>7} {b!r} {'cut' if a != b else 'kept'}")
    print(free.name, free.points, free.mean())
    print("%s: %.3f" % (bounded.name, bounded.mean()), (len(bounded.points), bounded.points[-1]))
    print("-" * 10, ", ".join(["a", str(-7 // 2), str(2**-1)]))
    assert timer.seconds() >= 0
    sys.exit(0)
    print("not reached")


if __name__ == "__main__":
    main()
