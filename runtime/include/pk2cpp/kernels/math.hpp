// The math module, for the host and for kernels. Domain errors give NaN or infinity.
#pragma once

#include <cmath>
#include <complex>

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/common/console.hpp>
#include <pk2cpp/kernels/tuple.hpp>

namespace pk2cpp {

using std::acos;
using std::acosh;
using std::asin;
using std::asinh;
using std::atan;
using std::atan2;
using std::atanh;
using std::cbrt;
using std::ceil;
using std::copysign;
using std::cos;
using std::cosh;
using std::erf;
using std::erfc;
using std::exp;
using std::exp2;
using std::expm1;
using std::fabs;
using std::fdim;
using std::floor;
using std::fma;
using std::fmax;
using std::fmin;
using std::fmod;
using std::hypot;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::lgamma;
using std::log;
using std::log10;
using std::log1p;
using std::log2;
using std::logb;
using std::nearbyint;
using std::nextafter;
using std::pow;
using std::remainder;
using std::rint;
using std::round;
using std::signbit;
using std::sin;
using std::sinh;
using std::sqrt;
using std::tan;
using std::tanh;
using std::tgamma;
using std::trunc;

// The standard library takes more care over branch cuts and overflow, but only runs on the host.
#ifdef PK2CPP_ON_DEVICE
#define PK2CPP_COMPLEX_CALL(name, z) Kokkos::name(z)
#else
#define PK2CPP_COMPLEX_CALL(name, z) std::name(std::complex<T>((z).real(), (z).imag()))
#endif
#define PK2CPP_COMPLEX_FUNCTION(name)                                    \
  template <class T>                                                     \
  KOKKOS_INLINE_FUNCTION Kokkos::complex<T> name(Kokkos::complex<T> z) { \
    const auto result = PK2CPP_COMPLEX_CALL(name, z);                    \
    return {result.real(), result.imag()};                               \
  }

PK2CPP_COMPLEX_FUNCTION(sqrt)
PK2CPP_COMPLEX_FUNCTION(exp)
PK2CPP_COMPLEX_FUNCTION(log)
PK2CPP_COMPLEX_FUNCTION(sin)
PK2CPP_COMPLEX_FUNCTION(cos)
PK2CPP_COMPLEX_FUNCTION(tan)
PK2CPP_COMPLEX_FUNCTION(sinh)
PK2CPP_COMPLEX_FUNCTION(cosh)
PK2CPP_COMPLEX_FUNCTION(tanh)

#undef PK2CPP_COMPLEX_FUNCTION
#undef PK2CPP_COMPLEX_CALL

template <class T>
KOKKOS_INLINE_FUNCTION T conj(T x) {
  if constexpr (detail::is_complex<T>) x.imag() = -x.imag();
  return x;
}

template <class A, class T = std::common_type_t<A>>
KOKKOS_INLINE_FUNCTION T degrees(A x) {
  return x * (T(180) / T(3.141592653589793));
}

template <class A, class T = std::common_type_t<A>>
KOKKOS_INLINE_FUNCTION T radians(A x) {
  return x * (T(3.141592653589793) / T(180));
}

template <class A, class T = std::common_type_t<A>>
KOKKOS_INLINE_FUNCTION T rsqrt(A x) {
  return 1 / std::sqrt(x);
}

template <class T>
KOKKOS_INLINE_FUNCTION T cyl_bessel_j0(T x) {
  return static_cast<T>(::j0(static_cast<double>(x)));
}

template <class T>
KOKKOS_INLINE_FUNCTION T cyl_bessel_j1(T x) {
  return static_cast<T>(::j1(static_cast<double>(x)));
}

template <class T>
KOKKOS_INLINE_FUNCTION T ldexp(T x, Index exponent) {
  constexpr Index ample = 1 << 16;
  return std::ldexp(x, static_cast<int>(exponent > ample    ? ample
                                        : exponent < -ample ? -ample
                                                            : exponent));
}

KOKKOS_INLINE_FUNCTION Index frexp_exponent(double x) {
  int exponent = 0;
  if (std::isfinite(x)) static_cast<void>(std::frexp(x, &exponent));
  return exponent;
}

KOKKOS_INLINE_FUNCTION Index gcd(Index a, Index b) {
  std::uint64_t x = detail::magnitude(a);
  for (std::uint64_t y = detail::magnitude(b); y != 0;) {
    const std::uint64_t rest = x % y;
    x = y;
    y = rest;
  }
  return static_cast<Index>(x);
}

KOKKOS_INLINE_FUNCTION Index isqrt(Index x) {
  if (x < 0) fail("error: isqrt() of the negative number {}", x);
  const auto square = static_cast<std::uint64_t>(x);
  auto root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(x)));
  while (root * root > square) --root;
  while ((root + 1) * (root + 1) <= square) ++root;
  return static_cast<Index>(root);
}

namespace detail {

/// The unrounded sum high + low, which has twice the precision of a double.
struct Wide {
  double high;
  double low;
};

// The products are written as fma() so that the compiler cannot fuse them with what follows.
KOKKOS_INLINE_FUNCTION Wide wide_product(double a, Wide b) {
  const double high = std::fma(a, b.high, 0.0);
  return {high, std::fma(a, b.high, -high) + a * b.low};
}

KOKKOS_INLINE_FUNCTION Wide wide_quotient(double a, Wide b) {
  const double high = a / b.high;
  return {high, (std::fma(-high, b.high, a) - high * b.low) / b.high};
}

/// Python rounds the exact value, so that round(2.675, 2) is 2.67. Scaling by 10 ** digits would
/// round first, and so the error of the scaling is kept to settle what then looks like a tie.
KOKKOS_INLINE_FUNCTION double round_double(double x, Index digits) {
  if (!std::isfinite(x) || digits > 323) return x;
  if (digits < -308) return 0 * x;
  const auto twos = static_cast<int>(digits);
  Wide fives = {1, 0};
  for (std::uint64_t i = 0; i < magnitude(digits); ++i) {
    const Wide next = wide_product(5, fives);
    fives.high = next.high + next.low;
    fives.low = next.low - (fives.high - next.high);
  }
  const double shifted = std::ldexp(x, twos);
  const Wide scaled = digits >= 0 ? wide_product(shifted, fives) : wide_quotient(shifted, fives);
  if (!(std::fabs(scaled.high) < 0x1p53)) return x;
  double whole = std::rint(scaled.high);
  const double excess = scaled.high - whole;
  whole += scaled.low > 0.5 - excess ? 1 : scaled.low < -0.5 - excess ? -1 : 0;
  const Wide result = digits >= 0 ? wide_quotient(whole, fives) : wide_product(whole, fives);
  return std::copysign(std::ldexp(fives.low == 0 ? result.high : result.high + result.low, -twos),
                       x);
}

/// A float32 is NumPy's, which does scale first.
KOKKOS_INLINE_FUNCTION float round_float(float x, Index digits) {
  double power = 1;
  for (std::uint64_t i = 0; i < magnitude(digits) && i < 40; ++i) power *= 10;
  const float scale = power < 1e39 ? static_cast<float>(power) : INFINITY;
  return digits >= 0 ? std::rint(x * scale) / scale : std::rint(x / scale) * scale;
}

template <class T>
KOKKOS_INLINE_FUNCTION T round_integer(T x, Index digits) {
  if (digits >= 0) return x;
  if (digits < -19) return 0;
  std::uint64_t unit = 1;
  for (Index i = digits; i < 0; ++i) unit *= 10;
  const std::uint64_t units = magnitude(x) / unit;
  const std::uint64_t rest = magnitude(x) % unit;
  const bool up = rest > unit / 2 || (rest == unit / 2 && units % 2 == 1);
  const std::uint64_t size = (units + (up ? 1 : 0)) * unit;
  return static_cast<T>(is_negative(x) ? 0 - size : size);
}

}  // namespace detail

/// Python's round(x, digits): a tie goes to the even neighbour.
template <class T>
KOKKOS_INLINE_FUNCTION auto round(T x, Index digits) {
  if constexpr (std::is_same_v<T, double>) {
    return detail::round_double(x, digits);
  } else if constexpr (std::is_same_v<T, float>) {
    return detail::round_float(x, digits);
  } else {
    return detail::round_integer<std::conditional_t<std::is_signed_v<T>, Index, T>>(x, digits);
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION Tuple<T, T> sin_and_cos(T angle) {
#ifdef PK2CPP_ON_DEVICE
  T sine;
  T cosine;
  if constexpr (std::is_same_v<T, float>) {
    ::sincosf(angle, &sine, &cosine);
  } else {
    ::sincos(angle, &sine, &cosine);
  }
  return {sine, cosine};
#else
  return {std::sin(angle), std::cos(angle)};
#endif
}

}  // namespace pk2cpp
