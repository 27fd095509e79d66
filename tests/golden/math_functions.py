# Math functions by every route to their names, and what they give outside their domains.
import math
from math import hypot as length

import numpy as np
import pykokkos as pk


@pk.workunit
def evaluate(i, inputs, out):
    x = inputs[i]
    out[0, i] = math.sin(x) + 2 * pk.cos(x) + 3 * tan(x)
    out[1, i] = math.asin(x) + 2 * math.acos(x) + 3 * math.atan(x) + math.atan2(x, -2)
    out[2, i] = math.sinh(x) + 2 * math.cosh(x) + 3 * math.tanh(x)
    out[3, i] = math.asinh(x) + 2 * math.acosh(x + 2) + 3 * math.atanh(x)
    out[4, i] = math.exp(x) + 2 * math.expm1(x) + math.pow(2, x) + math.log1p(x)
    out[5, i] = math.log(x + 1) + 2 * math.log2(x + 1) + 3 * math.log10(x + 1) + math.log(9, x + 2)
    out[6, i] = sqrt(x + 1) + 2 * pk.rsqrt(x + 1) + length(x, 3) + math.fabs(x)
    out[7, i] = fmin(x, 0) + 2 * fmax(x, 0) + math.fmod(9 * x, 2) + math.remainder(9 * x, 2)
    out[8, i] = math.erf(x) + 3 * math.erfc(x) + math.lgamma(x + 1) + math.gamma(x + 2)
    out[9, i] = math.degrees(x) + math.radians(x) + math.copysign(math.pi, x) + math.tau / math.e
    out[10, i] = pk.cyl_bessel_j0(x + 1) + 2 * pk.cyl_bessel_j1(x + 1)
    fraction, whole = math.modf(9 * x)
    out[11, i] = 10 * whole - fraction
    out[12, i] = 100 * math.floor(9 * x) + 10 * math.ceil(9 * x) + math.trunc(9 * x) % 4
    out[13, i] = math.gcd(12, 8 * i) + 100 * math.isqrt(50 * i)
    out[14, i] = math.isnan(math.sqrt(x)) + 2 * math.isinf(math.log(i)) + 4 * math.isfinite(x * math.inf)


def main():
    out = np.zeros((15, 3))
    pk.parallel_for(3, evaluate, inputs=np.array([-0.625, 0.125, 0.75]), out=out)
    for k, row in enumerate(out):
        print(f"{k:2} {row[0]:14.6f} {row[1]:14.6f} {row[2]:14.6f}")


if __name__ == "__main__":
    main()
