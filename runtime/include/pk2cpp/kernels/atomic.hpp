// Atomic updates with Python's arithmetic, for every element type. Each returns the old value.
#pragma once

#include <cstring>

#include <pk2cpp/kernels/numbers.hpp>

namespace pk2cpp {
namespace detail {

/// The integers that hardware has atomic instructions for.
template <class T>
inline constexpr bool is_word = std::is_integral_v<T> && sizeof(T) >= 4;

/// Unlike ==, this holds for a NaN, on which a retry loop would otherwise spin for ever.
template <class T>
KOKKOS_INLINE_FUNCTION bool same_bits(const T& a, const T& b) {
  constexpr std::size_t words = (sizeof(T) + 7) / 8;
  std::uint64_t x[words] = {};
  std::uint64_t y[words] = {};
  memcpy(x, &a, sizeof(T));
  memcpy(y, &b, sizeof(T));
  for (std::size_t i = 0; i < words; ++i) {
    if (x[i] != y[i]) return false;
  }
  return true;
}

}  // namespace detail

/// `update` gives the new value from the old, and may be called several times.
template <class T, class Update>
KOKKOS_INLINE_FUNCTION T atomic_apply(T* element, const Update& update) {
  for (T expected = *element;;) {
    const T found =
        Kokkos::atomic_compare_exchange(element, expected, static_cast<T>(update(expected)));
    if (detail::same_bits(found, expected)) return found;
    expected = found;
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_add(T* element, detail::Same<T> x) {
#if defined(__CUDA_ARCH__) && defined(__MEMORY_SCOPE_DEVICE)
  // Under Clang, Kokkos asks at each update which memory the element is in.
  if constexpr (detail::is_word<T>)
    return __scoped_atomic_fetch_add(element, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#endif
  if constexpr (detail::is_word<T> || std::is_floating_point_v<T>) {
    return Kokkos::atomic_fetch_add(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return detail::wrapping_add(old, x); });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_sub(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T> || std::is_floating_point_v<T>) {
    return Kokkos::atomic_fetch_sub(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return detail::wrapping_subtract(old, x); });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_mul(T* element, detail::Same<T> x) {
  return pk2cpp::atomic_apply(element, [&](T old) { return detail::wrapping_multiply(old, x); });
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_div(T* element, detail::Same<T> x) {
  if constexpr (std::is_integral_v<T>) {
    return pk2cpp::atomic_apply(element, [&](T old) { return floordiv(old, x); });
  } else if constexpr (detail::is_complex<T>) {
    return pk2cpp::atomic_apply(element, [&](T old) { return pk2cpp::divide(old, x); });
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return old / x; });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_mod(T* element, detail::Same<T> x) {
  return pk2cpp::atomic_apply(element, [&](T old) { return mod(old, x); });
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_min(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T>) {
    return Kokkos::atomic_fetch_min(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return pk2cpp::min(old, x); });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_max(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T>) {
    return Kokkos::atomic_fetch_max(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return pk2cpp::max(old, x); });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_and(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T>) {
    return Kokkos::atomic_fetch_and(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return old & x; });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_or(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T>) {
    return Kokkos::atomic_fetch_or(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return old | x; });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_xor(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T>) {
    return Kokkos::atomic_fetch_xor(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return old ^ x; });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_lshift(T* element, detail::Same<T> x) {
  return pk2cpp::atomic_apply(element, [&](T old) { return shift_left(old, x); });
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_fetch_rshift(T* element, detail::Same<T> x) {
  return pk2cpp::atomic_apply(element, [&](T old) { return shift_right(old, x); });
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_exchange(T* element, detail::Same<T> x) {
  if constexpr (detail::is_word<T> || std::is_floating_point_v<T>) {
    return Kokkos::atomic_exchange(element, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T /*old*/) { return x; });
  }
}

template <class T>
KOKKOS_INLINE_FUNCTION T atomic_compare_exchange(T* element, detail::Same<T> expected,
                                                 detail::Same<T> x) {
  if constexpr (std::is_integral_v<T>) {
    return Kokkos::atomic_compare_exchange(element, expected, x);
  } else {
    return pk2cpp::atomic_apply(element, [&](T old) { return old == expected ? x : old; });
  }
}

}  // namespace pk2cpp
