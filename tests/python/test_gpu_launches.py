"""Launches on a GPU: other libraries' arrays and streams, and failures."""

import numpy as np
import pytest

import pk2cpp as pk

SIZE = 1 << 24


def slow_increment(i, x):
    value = x[i]
    for _ in range(200):
        value = value * 1.0 + 0.125
    x[i] = value


def shift(i, left, right):
    for k in range(4):
        right[k] = left[k] + 1


def test_a_launch_keeps_its_place_on_cupys_current_stream(cupy):
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        with stream:
            x = cupy.zeros(SIZE)
            for _ in range(10):
                x += 1
                pk.parallel_for(SIZE, slow_increment, x=x)
            assert bool((x == 260).all())


def test_a_launch_keeps_its_place_on_torchs_current_stream(torch):
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            x = torch.zeros(SIZE, dtype=torch.float64, device="cuda")
            for _ in range(10):
                x += 1
                pk.parallel_for(SIZE, slow_increment, x=x)
            assert bool((x == 260).all())


def test_a_launch_on_a_named_stream(cupy):
    pk.set_device_id(0)
    stream = cupy.cuda.Stream(non_blocking=True)
    x = cupy.ones(SIZE)
    for _ in range(4):
        space = pk.ExecutionSpaceInstance(pk.Cuda, stream)
        pk.parallel_for(pk.RangePolicy(space, 0, SIZE), slow_increment, x=x)
    stream.synchronize()
    assert bool((x == 101).all())
    with pytest.raises(ValueError, match="there is no device 99"):
        pk.set_device_id(99)


def test_strided_and_overlapping_arrays_of_the_host_and_the_device(cupy):
    for library in (np, cupy):
        values = library.zeros(10)
        pk.parallel_for(1, shift, left=values[:1:-2], right=values[7::-2])
        assert values.tolist() == [0, 4, 0, 3, 0, 2, 0, 1, 0, 0]
    with pytest.raises(TypeError, match="'left' is on a GPU"):
        pk.parallel_for(pk.RangePolicy(pk.OpenMP, 0, 1), shift, left=values, right=values)


def test_a_failed_check_leaves_the_device_usable(gpu, capsys):
    def read(i, acc, data):
        if i == 0:
            print("first", data[0])
        acc += data[i * int(data[0])]  # A plainer subscript would be checked before the launch.

    policy = pk.RangePolicy(pk.DebugCuda, 0, 3)
    with pytest.raises(pk.KernelError, match=r"test_gpu_launches.py:\d+: .*index 2"):
        pk.parallel_reduce(policy, read, data=np.ones(2))
    assert pk.parallel_reduce(policy, read, data=np.ones(3)) == 3
    assert capsys.readouterr().out == "first 1.0\n" * 2


def test_more_points_than_32_bits_count(cupy):
    def mark(i, j, acc, seen):
        seen[i, j] += 1
        acc += i + j

    def clear(i, seen):
        seen[i] -= 1

    rows, columns = 70_001, 66_003
    seen = cupy.zeros((rows, columns), "uint8")
    policy = pk.MDRangePolicy([0, 0], [rows, columns])
    total = pk.parallel_reduce(policy, mark, seen=seen, initial_value=5)
    assert total == 5 + rows * columns * (rows + columns - 2) // 2
    assert seen.min() == seen.max() == 1
    pk.parallel_for(seen.size, clear, seen=seen.reshape(-1))
    assert not seen.any()


def test_integers_past_what_an_earlier_launch_had(cupy):
    def mix(i, out, scale):
        out[i % 4] = (i + scale) // 3 + min(i, scale) % 7 + (i < scale) + scale / 2

    for start, scale in [(0, 6), (0, -6), (-4, 6), (0, 1 << 31), (1 << 33, 6), (0, -(1 << 40))]:
        found, expected = cupy.zeros(4), np.zeros(4)
        pk.parallel_for(range(start, start + 4), mix, out=found, scale=scale)
        for i in range(start, start + 4):
            mix(i, expected, scale)
        assert found.tolist() == expected.tolist()
