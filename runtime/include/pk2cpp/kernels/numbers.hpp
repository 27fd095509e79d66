// Python's arithmetic where C++'s differs. Integers wrap, and no operand is undefined behaviour.
#pragma once

#include <cmath>

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/common/console.hpp>

namespace pk2cpp {
namespace detail {

/// The type that arithmetic on A and B is done in. A bare literal is an int, but means an int64.
template <class A, class B, class C = std::common_type_t<A, B>>
using Arithmetic = std::conditional_t<std::is_integral_v<C> && std::is_signed_v<C>, Index, C>;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T wrapping_add(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    return a + b;
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T wrapping_subtract(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
  } else {
    return a - b;
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T wrapping_multiply(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

/// A product that no compiler fuses with an addition, whatever its flags.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T rounded_product(T a, T b) {
#if defined(__CUDA_ARCH__)
  return sizeof(T) == sizeof(float) ? __fmul_rn(a, b) : __dmul_rn(a, b);
#elif defined(__clang__)
#pragma clang fp contract(off)
  return a * b;
#elif defined(__FP_FAST_FMA)
  return std::fma(a, b, T(-0.0));  // Unlike a barrier, this leaves the loop free to be vectorised.
#else
  return a * b;
#endif
}

/// Smith's method, which scales by the larger part of the divisor. NumPy multiplies by the
/// reciprocal of the denominator where CPython divides, so their last digits differ.
template <bool AsNumPy, class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> complex_quotient(Kokkos::complex<T> a,
                                                           Kokkos::complex<T> b) {
  if (b.real() == 0 && b.imag() == 0) return {a.real() / T(0), a.imag() / T(0)};
  const bool is_flat = std::fabs(b.real()) >= std::fabs(b.imag());
  const T large = is_flat ? b.real() : b.imag();
  const T small = is_flat ? b.imag() : b.real();
  const T ratio = small / large;
  const T denominator = large + rounded_product(small, ratio);
  const T of_real = rounded_product(a.real(), ratio);
  const T of_imag = rounded_product(a.imag(), ratio);
  const T real = is_flat ? a.real() + of_imag : of_real + a.imag();
  const T imag = is_flat ? a.imag() - of_real : of_imag - a.real();
  if constexpr (AsNumPy) {
    const T scale = 1 / denominator;
    return {rounded_product(real, scale), rounded_product(imag, scale)};
  } else {
    return {real / denominator, imag / denominator};
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T power_by_squaring(T base, std::uint64_t exponent) {
  T result = T(1);
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = wrapping_multiply(result, base);
    base = wrapping_multiply(base, base);
  }
  return result;
}

/// Whether base ** exponent is at most `limit`.
KOKKOS_INLINE_FUNCTION bool power_fits(std::uint64_t base, std::uint64_t exponent,
                                       std::uint64_t limit) {
  if (base <= 1) return true;
  for (; exponent > 0 && limit > 0; --exponent) limit /= base;
  return limit > 0;
}

template <class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> complex_power(Kokkos::complex<T> a,
                                                        Kokkos::complex<T> b) {
  // Python and NumPy multiply for small whole exponents, so that 1j ** 2 is exactly -1.
  if (b.imag() == 0 && b.real() == std::floor(b.real()) && std::fabs(b.real()) <= 100) {
    const auto product = power_by_squaring(a, static_cast<std::uint64_t>(std::fabs(b.real())));
    return b.real() < 0 ? complex_quotient<false>(Kokkos::complex<T>(1), product) : product;
  }
  const T radius = std::hypot(a.real(), a.imag());
  if (radius == 0) return b.real() > 0 ? Kokkos::complex<T>() : Kokkos::complex<T>(NAN, NAN);
  const T angle = std::atan2(a.imag(), a.real());
  T length = std::pow(radius, b.real());
  T phase = angle * b.real();
  if (b.imag() != 0) {
    length /= std::exp(angle * b.imag());
    phase += b.imag() * std::log(radius);
  }
  return {length * std::cos(phase), length * std::sin(phase)};
}

/// A GPU's pow() is slow, and can be off in the last place even for x ** 1. For a small whole
/// exponent, products that carry their rounding errors along are quicker and round as a CPU's does.
template <class T>
KOKKOS_INLINE_FUNCTION T float_power(T base, T exponent) {
#ifdef PK2CPP_ON_DEVICE
  if (exponent == 1) return base;
  const double x = base;
  if (exponent > 1 && exponent <= 16 && exponent == std::floor(exponent)) {
    double high = x;
    double low = 0;
    for (int step = 1; step < exponent; ++step) {
      const double product = std::fma(high, x, 0.0);
      low = std::fma(low, x, std::fma(high, x, -product));
      high = product;
    }
    if (std::fabs(high) > 0x1p-900 && std::fabs(high) < 0x1p1000) return static_cast<T>(high + low);
  }
#endif
  return std::pow(base, exponent);
}

}  // namespace detail

template <class A, class B, class T = detail::Arithmetic<A, B>>
KOKKOS_INLINE_FUNCTION T mod(A dividend, B divisor) {
  const auto a = static_cast<T>(+dividend);
  const auto b = static_cast<T>(+divisor);
  if constexpr (std::is_floating_point_v<T>) {
    const T rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(T(0), b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  } else if constexpr (std::is_signed_v<T>) {
    if (b == 0 || b == -1) return 0;
    if (b > 0 && (b & (b - 1)) == 0) return a & (b - 1);
    if (a >= 0 && a < b) return a;  // As most indices that may wrap are.
    const T rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    return a < b ? a : b == 0 ? T(0) : static_cast<T>(a % b);
  }
}

template <class A, class B, class T = detail::Arithmetic<A, B>>
KOKKOS_INLINE_FUNCTION T floordiv(A dividend, B divisor) {
  const auto a = static_cast<T>(+dividend);
  const auto b = static_cast<T>(+divisor);
  if constexpr (std::is_floating_point_v<T>) {
    if (b == 0) return a / b;
    // Not floor(a / b), whose division may round up to a whole number: 1 // 0.1 is 9.
    const T rest = std::fmod(a, b);
    const T quotient = (a - rest) / b - T(rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (quotient == 0) return std::copysign(T(0), a / b);
    const T whole = std::floor(quotient);
    return quotient - whole > T(0.5) ? whole + 1 : whole;
  } else if constexpr (std::is_signed_v<T>) {
    if (b == 0) return 0;
    if (b == -1) return detail::wrapping_subtract(T(0), a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  } else {
    return b == 0 ? T(0) : static_cast<T>(a / b);
  }
}

template <class A, class B, class T = detail::Arithmetic<A, B>>
KOKKOS_INLINE_FUNCTION T power(A base, B exponent) {
  const auto a = static_cast<T>(base);
  const auto b = static_cast<T>(exponent);
  if constexpr (detail::is_complex<T>) {
    return detail::complex_power(a, b);
  } else if constexpr (std::is_floating_point_v<T>) {
    return b == 2 ? a * a : detail::float_power(a, b);
  } else {
    if (b == 2) return detail::wrapping_multiply(a, a);
    if (detail::is_negative(b))
      fail("error: the integer {} is raised to the negative power {}", a, b);
    return detail::power_by_squaring(a, static_cast<std::uint64_t>(b));
  }
}

template <class A, class B, class T = detail::Arithmetic<A, B>>
KOKKOS_INLINE_FUNCTION constexpr T shift_left(A value, B count) {
  if (static_cast<std::uint64_t>(count) >= 8 * sizeof(T)) return 0;
  return static_cast<T>(static_cast<std::uint64_t>(value) << count);
}

template <class A, class B, class T = detail::Arithmetic<A, B>>
KOKKOS_INLINE_FUNCTION constexpr T shift_right(A value, B count) {
  if (static_cast<std::uint64_t>(count) < 8 * sizeof(T))
    return static_cast<T>(static_cast<T>(value) >> count);
  return static_cast<T>(detail::is_negative(value) ? -1 : 0);
}

template <class A, class T = std::common_type_t<A>>
KOKKOS_INLINE_FUNCTION auto abs(A number) {
  const T x = number;
  if constexpr (detail::is_complex<T>) {
    return std::hypot(x.real(), x.imag());
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(x);
  } else {
    return static_cast<T>(detail::magnitude(x));
  }
}

PK2CPP_ANY_TYPE
template <class First, class... Rest, class T = std::common_type_t<First, Rest...>>
KOKKOS_INLINE_FUNCTION T min(First first, Rest... rest) {
  auto least = static_cast<T>(first);
  ((least = static_cast<T>(rest) < least ? static_cast<T>(rest) : least), ...);
  return least;
}

PK2CPP_ANY_TYPE
template <class First, class... Rest, class T = std::common_type_t<First, Rest...>>
KOKKOS_INLINE_FUNCTION T max(First first, Rest... rest) {
  auto greatest = static_cast<T>(first);
  ((greatest = greatest < static_cast<T>(rest) ? static_cast<T>(rest) : greatest), ...);
  return greatest;
}

/// a / b of complex numbers, to NumPy's digits.
template <class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> divide(Kokkos::complex<T> a, Kokkos::complex<T> b) {
  return detail::complex_quotient<true>(a, b);
}

/// Likewise, to CPython's.
template <class T>
KOKKOS_INLINE_FUNCTION Kokkos::complex<T> python_divide(Kokkos::complex<T> a,
                                                        Kokkos::complex<T> b) {
  return detail::complex_quotient<false>(a, b);
}

/// a / b of integers, rounded once.
template <class A, class B>
KOKKOS_INLINE_FUNCTION double true_divide(A a, B b) {
  const std::uint64_t top = detail::magnitude(a);
  const std::uint64_t bottom = detail::magnitude(b);
  if ((top | bottom) >> 53 == 0 || top == 0 || bottom == 0) {
    return static_cast<double>(a) / static_cast<double>(b);
  }
  // Long division to 64 bits, of which the last notes whether anything is left.
  std::uint64_t quotient = top / bottom;
  std::uint64_t rest = top % bottom;
  int exponent = 0;
  for (; quotient >> 63 == 0; --exponent) {
    const bool fits = rest >= bottom - rest;
    rest = fits ? rest - (bottom - rest) : 2 * rest;
    quotient = 2 * quotient + (fits ? 1 : 0);
  }
  const double size = std::ldexp(static_cast<double>(quotient | (rest != 0 ? 1 : 0)), exponent);
  return detail::is_negative(a) != detail::is_negative(b) ? -size : size;
}

/// float(a ** b).
KOKKOS_INLINE_FUNCTION double real_power(Index a, Index b) {
  const std::uint64_t base = detail::magnitude(a);
  const double size = b >= 0 && detail::power_fits(base, b, UINT64_MAX)
                          ? static_cast<double>(detail::power_by_squaring(base, b))
                          : std::pow(static_cast<double>(base), static_cast<double>(b));
  return a < 0 && b % 2 != 0 ? -size : size;
}

/// The sign of a - b, without rounding either; NaN if one of them is.
template <class A, class B>
KOKKOS_INLINE_FUNCTION double order(A a, B b) {
  if constexpr (std::is_floating_point_v<A> && std::is_floating_point_v<B>) {
    return a < b ? -1.0 : a > b ? 1.0 : a == b ? 0.0 : static_cast<double>(NAN);
  } else if constexpr (std::is_floating_point_v<A>) {
    return 0.0 - order(b, a);
  } else if constexpr (std::is_floating_point_v<B>) {
    if (static_cast<double>(a) != b) return order(static_cast<double>(a), b);
    if (b >= 0x1p64) return -1;
    return b < 0 ? order(a, static_cast<Index>(b)) : order(a, static_cast<std::uint64_t>(b));
  } else {
    if (detail::is_negative(a) != detail::is_negative(b)) return detail::is_negative(a) ? -1 : 1;
    const auto x = static_cast<std::uint64_t>(a);
    const auto y = static_cast<std::uint64_t>(b);
    return x < y ? -1 : x > y ? 1 : 0;
  }
}

// NumPy's functions, of which a NaN is the result.

template <class T>
KOKKOS_INLINE_FUNCTION T minimum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return a < b || std::isnan(a) ? a : b;
  return a < b ? a : b;
}

template <class T>
KOKKOS_INLINE_FUNCTION T maximum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return a > b || std::isnan(a) ? a : b;
  return a > b ? a : b;
}

template <class T>
KOKKOS_INLINE_FUNCTION auto sign(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x > 0 ? T(1) : x < 0 ? T(-1) : x == 0 ? T(0) : x;
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<Index>(x > 0) - static_cast<Index>(x < 0);
  } else {
    return static_cast<T>(x != 0);
  }
}

}  // namespace pk2cpp
