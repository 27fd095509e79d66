# A reduction's body sees one worker's share of the sum. With one iteration, that is all of it.
import pykokkos as pk


@pk.workunit
def number(i, acc: pk.Acc[int], slots):
    acc += 5
    slots[i] = acc


if __name__ == "__main__":
    slots = pk.View([1], int)
    print(pk.parallel_reduce(1, number, slots=slots), slots)
