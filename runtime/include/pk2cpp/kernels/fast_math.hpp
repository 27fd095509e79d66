// The mathematical functions of fast math. Where the C library has vector versions, a loop that
// calls these can be vectorised; they are within 4 units in the last place.
#pragma once

#include <pk2cpp/kernels/math.hpp>
#include <pk2cpp/kernels/numbers.hpp>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(__NVCC__)
#define PK2CPP_GLIBC_MINOR __GLIBC_MINOR__
#else
#define PK2CPP_GLIBC_MINOR 0
#endif

// Under another name, so that code without fast math keeps the scalar function.
#define PK2CPP_WITH_VECTORS(name, ...)                                                        \
  template <class T>                                                                          \
  using name##_type = T(__VA_ARGS__);                                                         \
  [[gnu::simd("notinbranch"), gnu::const, gnu::nothrow]] name##_type<double> name asm(#name); \
  [[gnu::simd("notinbranch"), gnu::const, gnu::nothrow]] name##_type<float> name asm(#name "f");
#define PK2CPP_SCALAR(name, ...) using std::name;

#if PK2CPP_GLIBC_MINOR >= 22
#define PK2CPP_SINCE_22 PK2CPP_WITH_VECTORS
#else
#define PK2CPP_SINCE_22 PK2CPP_SCALAR
#endif
#if PK2CPP_GLIBC_MINOR >= 35
#define PK2CPP_SINCE_35 PK2CPP_WITH_VECTORS
#else
#define PK2CPP_SINCE_35 PK2CPP_SCALAR
#endif

namespace pk2cpp::fast {

PK2CPP_SINCE_22(cos, T)
PK2CPP_SINCE_22(exp, T)
PK2CPP_SINCE_22(log, T)
PK2CPP_SINCE_22(pow, T, T)
PK2CPP_SINCE_22(sin, T)
PK2CPP_SINCE_35(acos, T)
PK2CPP_SINCE_35(acosh, T)
PK2CPP_SINCE_35(asin, T)
PK2CPP_SINCE_35(asinh, T)
PK2CPP_SINCE_35(atan, T)
PK2CPP_SINCE_35(atan2, T, T)
PK2CPP_SINCE_35(atanh, T)
PK2CPP_SINCE_35(cbrt, T)
PK2CPP_SINCE_35(cosh, T)
PK2CPP_SINCE_35(erf, T)
PK2CPP_SINCE_35(erfc, T)
PK2CPP_SINCE_35(exp2, T)
PK2CPP_SINCE_35(expm1, T)
PK2CPP_SINCE_35(log10, T)
PK2CPP_SINCE_35(log1p, T)
PK2CPP_SINCE_35(log2, T)
PK2CPP_SINCE_35(sinh, T)
PK2CPP_SINCE_35(tan, T)
PK2CPP_SINCE_35(tanh, T)

/// Scaling by a power of two keeps the squares in range, with no call and no branch.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T hypot(T x, T y) {
#ifdef PK2CPP_ON_DEVICE
  return std::hypot(x, y);
#else
  constexpr T large = static_cast<T>(sizeof(T) == 4 ? 0x1p50 : 0x1p500);
  constexpr T factor = static_cast<T>(sizeof(T) == 4 ? 0x1p90 : 0x1p600);
  const T a = std::fabs(x);
  const T b = std::fabs(y);
  const T longer = a > b ? a : b;
  const T scale = longer > large ? 1 / factor : longer < 1 / large ? factor : 1;
  const T undo = longer > large ? factor : longer < 1 / large ? 1 / factor : 1;
  const T length = std::sqrt((a * scale) * (a * scale) + (b * scale) * (b * scale)) * undo;
  return (a == T(INFINITY)) | (b == T(INFINITY)) ? T(INFINITY) : length;
#endif
}

/// Multiplies for a small whole exponent, which a compiler picks out if that is a constant.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T power(T base, T exponent) {
#if defined(__GNUC__) && !defined(PK2CPP_ON_DEVICE)
  if (!__builtin_constant_p(exponent)) return fast::pow(base, exponent);
#endif
  if (!(std::fabs(exponent) <= 8) || exponent != std::floor(exponent))
    return fast::pow(base, exponent);
  const auto count = static_cast<int>(std::fabs(exponent));
  const T square = base * base;
  const T fourth = square * square;
  const T product = ((count & 1) != 0 ? base : T(1)) * ((count & 2) != 0 ? square : T(1)) *
                    ((count & 4) != 0 ? fourth : T(1)) * (count == 8 ? fourth * fourth : T(1));
  return exponent < 0 ? 1 / product : product;
}

}  // namespace pk2cpp::fast

#undef PK2CPP_SINCE_35
#undef PK2CPP_SINCE_22
#undef PK2CPP_SCALAR
#undef PK2CPP_WITH_VECTORS
#undef PK2CPP_GLIBC_MINOR
