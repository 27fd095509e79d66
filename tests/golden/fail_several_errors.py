# Independent errors of different kinds, in a helper and two kernels, are all reported in one run.
import pykokkos as pk


def mean(a, b):
    return (a + c) / 2


@pk.workunit
def smooth(i, line):
    line[i] = mean(line[i], line[i + 1])
    line[i, 0] = 0.0
    line[i * 0.5] = 1.0


@pk.workunit
def report(i, line):
    pk.printf("%f %f\n", line[i])
    line[i] = line.lenght


if __name__ == "__main__":
    line = pk.View([4], float)
    pk.parallel_for(3, smooth, line=line)
    pk.parallel_for(3, report, line=line)
    pk.parallel_for(3, report)
