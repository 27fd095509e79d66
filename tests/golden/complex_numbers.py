# Complex scalars, views and sums, in both precisions.
import numpy as np
import pykokkos as pk


@pk.workunit
def rotate(i, turn, z: pk.View1D[pk.complex128], narrow: pk.View1D[pk.complex64], sizes):
    w = complex(i, 1 - i) * turn + 0.5j
    z[i] = w / (1 + 1j) - w.conjugate()
    narrow[i] = pk.complex64(w.imag, -w.real)
    narrow[i] *= 2
    sizes[i] = abs(w) if w != -2 + 1j else -1.0


@pk.workunit
def power_sum(i, acc: pk.Acc[pk.complex128], z):
    acc += z[i] * z[i]


def main():
    z = pk.View([4], pk.complex128)
    narrow = pk.View([4], pk.complex64)
    sizes = np.zeros(4)
    pk.parallel_for(4, rotate, turn=0.5 + 2j, z=z, narrow=narrow, sizes=sizes)
    for i in range(4):
        print(f"{z[i].real:.4f} {z[i].imag:.4f} {narrow[i].real:.1f} {narrow[i].imag:.1f} {sizes[i]:.6f}")
    total = pk.parallel_reduce(4, power_sum, z=z)
    print(f"{total.real:.6f} {total.imag:.6f}")


if __name__ == "__main__":
    main()
