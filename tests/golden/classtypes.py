# Objects inside kernels: members, methods, nesting, and passing by reference.
import pykokkos as pk


@pk.classtype
class Point:
    def __init__(self, x: float, y: float):
        self.x: float = x
        self.y: float = y

    def dot(self, other: "Point") -> float:
        return self.x * other.x + self.y * other.y


@pk.classtype
class Walker:
    def __init__(self, x: float):
        self.position: Point = Point(x, 0.5)
        self.steps: int = 0

    def advance(self, by: Point) -> None:
        self.position.x += by.x
        self.position.y += by.y
        self.steps += 1


@pk.function
def turned(p: Point) -> Point:
    return Point(-p.y, p.x)


@pk.function
def stretch(p: Point, factor: float) -> None:
    p.x *= factor


@pk.workunit
def wander(i: int, acc: pk.Acc[float], ends: pk.View2D[float]):
    walker: Walker = Walker(i)
    heading = Point(1.0, 0.25 * i)
    for _ in range(i + 1):
        walker.advance(heading)
        heading = turned(heading)
        stretch(heading, 2)
    ends[i][0] = walker.position.x
    ends[i][1] = walker.position.y
    acc += walker.steps * heading.dot(walker.position)


def main():
    ends = pk.View([5, 2], float)
    print(pk.parallel_reduce(5, wander, ends=ends))
    print(ends)
    print(Point(1.5, 2.0).dot(Point(4.0, -1.0)))


if __name__ == "__main__":
    main()
