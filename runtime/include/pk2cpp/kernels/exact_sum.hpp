// math.fsum: a sum of doubles that is rounded only once. It is held as one long integer, which
// counts the least double.
#pragma once

#include <cmath>
#include <cstring>

#include <pk2cpp/kernels/tuple.hpp>

namespace pk2cpp {
namespace detail {

inline constexpr int exact_digits = 68;
inline constexpr std::uint64_t digit_mask = 0xffffffff;

}  // namespace detail

/// Digits of 32 bits from the lowest up, with room for the carries of 2 ** 31 terms. Then the bits
/// of the plain sum of the terms that are not finite.
using ExactSum = FixedList<std::int64_t, detail::exact_digits + 1>;

KOKKOS_INLINE_FUNCTION void add_exactly(ExactSum& sum, double term) {
  if (!std::isfinite(term)) {
    double so_far = 0;
    memcpy(&so_far, &sum[detail::exact_digits], sizeof so_far);
    so_far += term;
    memcpy(&sum[detail::exact_digits], &so_far, sizeof so_far);
    return;
  }
  std::uint64_t bits = 0;
  memcpy(&bits, &term, sizeof bits);
  const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const int place = exponent > 0 ? exponent - 1 : 0;
  const std::uint64_t whole = (bits << 12 >> 12) | (exponent > 0 ? std::uint64_t{1} << 52 : 0);
  const std::uint64_t above = whole >> (32 - place % 32);
  const std::uint64_t digits[] = {whole << place % 32 & detail::digit_mask,
                                  above & detail::digit_mask, above >> 32};
  for (int k = 0; k < 3; ++k)
    sum[place / 32 + k] += static_cast<Index>(digits[k]) * (term < 0 ? -1 : 1);
}

KOKKOS_INLINE_FUNCTION double rounded_sum(ExactSum sum) {
  double not_finite = 0;
  memcpy(&not_finite, &sum[detail::exact_digits], sizeof not_finite);
  if (not_finite != 0) return not_finite;

  Index carry = 0;
  for (int k = 0; k < detail::exact_digits; ++k) carry = (sum[k] + carry) >> 32;
  const int sign = carry < 0 ? -1 : 1;
  carry = 0;
  int top = 2;
  for (int k = 0; k < detail::exact_digits; ++k) {
    carry += sign * sum[k];
    sum[k] = carry & static_cast<Index>(detail::digit_mask);
    carry >>= 32;
    if (k > top && sum[k] != 0) top = k;
  }

  // The leading 64 bits, with the last set if any below them is, round as the whole does.
  auto leading =
      static_cast<std::uint64_t>(sum[top]) << 32 | static_cast<std::uint64_t>(sum[top - 1]);
  auto next = static_cast<std::uint64_t>(sum[top - 2]);
  int exponent = 32 * (top - 1) - 1074;
  for (int moved = 0; moved < 32 && leading >> 63 == 0; ++moved, --exponent) {
    leading = leading << 1 | next >> 31;
    next = next << 1 & detail::digit_mask;
  }
  for (int k = 0; k < top - 2; ++k) next |= static_cast<std::uint64_t>(sum[k]);
  return sign * std::ldexp(static_cast<double>(leading | (next != 0 ? 1 : 0)), exponent);
}

}  // namespace pk2cpp
