# Draws from both kinds of pool. The values depend on the threads, so only their properties print.
import pykokkos as pk


@pk.functor
class Darts:
    def __init__(self, n: int):
        self.pool: pk.Random_XorShift64_Pool = pk.Random_XorShift64_Pool(2024, 16)
        self.draws: pk.View1D[pk.double] = pk.View([n], pk.double)

    @pk.workunit
    def throw(self, i: int, hits: pk.Acc[int]):
        x: float = pk.rand(pk.double)
        y: float = pk.rand(pk.double)
        self.draws[i] = x
        if x * x + y * y < 1:
            hits += 1


@pk.functor
class Die:
    def __init__(self):
        self.pool: pk.Random_XorShift1024_Pool = pk.Random_XorShift1024_Pool(7, 16)
        self.faces: pk.View1D[int] = pk.View([6], int)

    @pk.workunit
    def roll(self, i: int):
        pk.atomic_increment(self.faces, [pk.rand(pk.uint32) % 6])


def main():
    n = 60000
    darts = Darts(n)
    hits = pk.parallel_reduce(n, darts.throw)
    print("near pi:", abs(4 * hits / n - 3.1416) < 0.06)
    print("spread:", 0 <= min(darts.draws) < 0.01, 0.99 < max(darts.draws) <= 1)
    before = sum(darts.draws)
    pk.parallel_reduce(n, darts.throw)
    print("moves on:", sum(darts.draws) != before)

    die = Die()
    pk.parallel_for(n, die.roll)
    print("fair:", sum(die.faces), 9000 < min(die.faces), max(die.faces) < 11000)


if __name__ == "__main__":
    main()
