# In Python the second name would share the first one's list or object; a copy would not.
import pykokkos as pk


@pk.classtype
class Counter:
    def __init__(self):
        self.count: int = 0


@pk.workunit
def share(i, out):
    first = [1, 2]
    second = first
    second[0] = 5
    one = Counter()
    other = one
    other.count += 1
    out[i] = first[0] + one.count


if __name__ == "__main__":
    pk.parallel_for(3, share, out=pk.View([3], int))
