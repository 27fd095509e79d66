# A scan's body may run twice for an index, so only the final pass may change anything.
import pykokkos as pk


@pk.workunit
def unguarded(i, acc: pk.Acc[int], final: bool, v: pk.View1D[int]):
    acc += v[i]
    v[i] = acc


@pk.workunit
def adds_once(i, acc: pk.Acc[int], final: bool, v: pk.View1D[int]):
    if final:
        acc += 1
        v[i] = acc


@pk.workunit
def reads_late(i, acc: pk.Acc[int], final: bool, v: pk.View1D[int]):
    if final:
        v[i] = acc
    acc += v[i]


@pk.workunit
def steers(i, acc: pk.Acc[int], final: bool, v: pk.View1D[int]):
    weight = 0
    if acc > 3:
        weight = 1
    acc += v[i] * weight + 1
