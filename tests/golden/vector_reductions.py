# Vector reductions at lengths around each block size, from unaligned starts, with several reducers.
import numpy as np
import pykokkos as pk


@pk.workunit
def summarise(team, lengths, begin, x, out):
    row = team.league_rank()
    end = begin + lengths[row]

    def add(k, acc):
        acc += x[k] * (k % 3)

    def count_positive(k, acc: pk.Acc[int]):
        if x[k] <= 0:
            return
        acc += 1

    def smallest(k, acc):
        acc = min(acc, x[k])

    def largest(k, acc):
        if x[k] > acc:
            acc = x[k]

    def sign(k, acc: pk.Acc[int]):
        acc *= -1 if x[k] < 0 else 1

    total = pk.parallel_reduce(pk.ThreadVectorRange(team, begin, end), add)
    positive = pk.parallel_reduce(pk.ThreadVectorRange(team, begin, end), count_positive, 5000)
    low = pk.parallel_reduce(pk.ThreadVectorRange(team, begin, end), smallest, reducer=pk.Min)
    high = pk.parallel_reduce(pk.TeamVectorRange(team, begin, end), largest, reducer=pk.Max)
    parity = pk.parallel_reduce(pk.ThreadVectorRange(team, begin, end), sign, reducer=pk.Prod)

    def publish():
        out[row, 0] = total
        out[row, 1] = positive
        out[row, 2] = low
        out[row, 3] = high
        out[row, 4] = parity

    pk.single(pk.PerTeam(team), publish)


def main():
    lengths = np.array([0, 1, 15, 16, 17, 127, 128, 129, 1000])
    x = np.zeros(2200)
    for k in range(len(x)):
        x[k] = (k * k * 31 + 7 * k) % 1009 / 4 - 120
    out = np.zeros((len(lengths), 5))
    policy = pk.TeamPolicy(len(lengths), pk.AUTO, 8)
    for begin in [0, 3, 17]:
        pk.parallel_for(policy, summarise, lengths=lengths, begin=begin, x=x, out=out)
        for length, row in zip(lengths, out):
            print(begin, length, row[0], row[1], row[2], row[3], row[4])

    # Elements that are not neighbours in memory.
    pk.parallel_for(policy, summarise, lengths=lengths, begin=5, x=x[::2], out=out)
    print(out[:, 0].sum(), out[:, 1].sum())


if __name__ == "__main__":
    main()
