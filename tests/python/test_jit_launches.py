"""Launches of every kind inside array functions, and loops of small steps."""

import numpy as np
import pytest
from agreement import assert_same, random

import pk2cpp as pk


@pk.workunit
def row_sum(team: pk.TeamMember, sums, a):
    i = team.league_rank()

    def add(j: int, total: pk.Acc[float]):
        total += a[i, j]

    total = pk.parallel_reduce(pk.TeamThreadRange(team, a.shape[1]), add)
    if team.team_rank() == 0:
        sums[i] = total


@pk.workunit
def running_total(i, total: pk.Acc[float], is_final, x):
    total += x[i]
    if is_final:
        x[i] = total


@pk.workunit
def any_bits(i, bits: pk.Acc[pk.int64], k):
    bits |= k[i]


def test_teams_scans_and_other_reducers():
    @pk.jit
    def summarise(a):
        sums = np.empty(len(a))
        policy = pk.TeamPolicy(len(a), pk.AUTO)
        pk.parallel_for("sums", policy, row_sum, sums=sums, a=2 * a[:, 1:])
        sums += 1
        total = pk.parallel_scan(len(sums), running_total, x=sums)
        bits = pk.parallel_reduce(3, any_bits, k=4 << np.arange(3), reducer=pk.BOr)
        return sums / total, bits

    a = random(9, 5)
    expected = np.cumsum(2 * a[:, 1:].sum(axis=1) + 1)
    assert_same(summarise(a), (expected / expected[-1], 28))


def test_a_called_kernel_reaches_the_arrays_around_it():
    @pk.jit
    def largest_of_each(keys, values):
        best = np.zeros(3)
        scale = values.max()

        def keep(i: int):
            best[keys[i]] = max(best[keys[i]], values[i] / scale)

        pk.parallel_for(len(keys), keep)
        return best

    keys, values = np.arange(300) % 3, np.arange(300.0)
    assert_same(largest_of_each(keys, values), values[-3:] / 299)


def test_a_policy_cannot_name_another_space():
    @pk.jit
    def elsewhere(x):
        pk.parallel_scan(pk.RangePolicy(pk.Serial, 0, len(x)), running_total, x=x)

    with pytest.raises(pk.TranslationError, match="default space"):
        elsewhere(random(3))
