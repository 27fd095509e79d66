// Loads and stores with advice for the caches, and the bounds of slices.
#pragma once

#include <cstring>

#include <pk2cpp/kernels/tuple.hpp>
#include <pk2cpp/schedules/dataflow/storage.hpp>

namespace pk2cpp {

/// Where a bound of a slice with a step of 1 lies, from 0 to the extent.
KOKKOS_INLINE_FUNCTION constexpr Index slice_bound(Index bound, Index extent) {
  const Index index = bound < 0 ? bound + extent : bound;
  return index < 0 ? 0 : index > extent ? extent : index;
}

namespace detail {

/// How many neighbours in a row of V one aligned load may fetch.
template <class V>
inline constexpr int pack_size = 1;

#ifdef __CUDA_ARCH__
/// Loads the whole pack. A compiler shares that load among the pack's elements.
template <int Size, class T>
__device__ __forceinline__ T read_from_pack(const T* pack, Index position) {
  std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t> items[4] = {};
  if constexpr (sizeof(T) == 8) {
    asm("ld.global.nc.v2.b64 {%0, %1}, [%2];" : "=l"(items[0]), "=l"(items[1]) : "l"(pack));
  } else if constexpr (Size == 2) {
    asm("ld.global.nc.v2.b32 {%0, %1}, [%2];" : "=r"(items[0]), "=r"(items[1]) : "l"(pack));
  } else {
    asm("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];"
        : "=r"(items[0]), "=r"(items[1]), "=r"(items[2]), "=r"(items[3])
        : "l"(pack));
  }
  const auto bits = position == 0   ? items[0]
                    : position == 1 ? items[1]
                    : position == 2 ? items[2]
                                    : items[3];
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
#endif

}  // namespace detail

/// An element of a view that nothing writes during the launch, so that its load may pass any store.
template <class V, class... Indices>
KOKKOS_FORCEINLINE_FUNCTION auto read_only(const V& view, Indices... indices) {
  using T = typename detail::ViewTraits<V>::Element;
#ifdef __CUDA_ARCH__
  // Unlike __ldg, these are not volatile, so a compiler may also share them or take them out of a
  // loop.
  [[maybe_unused]] const T* const address = &view(indices...);
  T value;
  if constexpr (constexpr int size = detail::pack_size<V>; size > 1) {
    const Index all[] = {static_cast<Index>(indices)...};
    const Index position = all[sizeof...(Indices) - 1] % size;
    value = detail::read_from_pack<size>(address - position, position);
  } else if constexpr (std::is_same_v<T, double>) {
    asm("ld.global.nc.f64 %0, [%1];" : "=d"(value) : "l"(address));
  } else if constexpr (std::is_same_v<T, float>) {
    asm("ld.global.nc.f32 %0, [%1];" : "=f"(value) : "l"(address));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    asm("ld.global.nc.b64 %0, [%1];" : "=l"(value) : "l"(address));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
    asm("ld.global.nc.b32 %0, [%1];" : "=r"(value) : "l"(address));
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    value = __ldg(address);
  } else {
    value = *address;
  }
  return value;
#else
  return static_cast<T>(view(indices...));
#endif
}

template <class T>
void prefetch([[maybe_unused]] const T& element) {
#ifdef __GNUC__
  __builtin_prefetch(&element, 1);
#endif
}

/// Keeps the loop that calls it from being vectorised.
inline void keep_scalar() {
#ifdef __GNUC__
  asm volatile("");
#endif
}

namespace detail::lines {

inline constexpr std::size_t bytes = 64;

#if defined(__x86_64__) && defined(__GNUC__) && !defined(PK2CPP_ON_DEVICE)
inline constexpr bool can_stream = true;

/// This is assembly because <immintrin.h> takes longer to compile than a kernel.
template <std::size_t Bytes>
KOKKOS_FORCEINLINE_FUNCTION void store_past_caches(void* to, const void* from) {
#if defined(__AVX512F__)
  constexpr std::size_t piece_bytes = 64;
#elif defined(__AVX__)
  constexpr std::size_t piece_bytes = 32;
#else
  constexpr std::size_t piece_bytes = 16;
#endif
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attributes.
  typedef char Piece __attribute__((vector_size(piece_bytes), may_alias));
  for (std::size_t at = 0; at < Bytes / piece_bytes; ++at) {
    Piece piece;
    std::memcpy(&piece, static_cast<const char*>(from) + at * piece_bytes, piece_bytes);
#ifdef __AVX__
    asm volatile("vmovntdq %1, %0" : "=m"(static_cast<Piece*>(to)[at]) : "x"(piece));
#else
    asm volatile("movntdq %1, %0" : "=m"(static_cast<Piece*>(to)[at]) : "x"(piece));
#endif
  }
}

/// Other threads see such stores only after this.
inline void publish() { asm volatile("sfence" ::: "memory"); }
#else
inline constexpr bool can_stream = false;

template <std::size_t Bytes>
void store_past_caches(void* to, const void* from) {
  std::memcpy(to, from, Bytes);
}

inline void publish() {}
#endif

}  // namespace detail::lines

/// Whether an output is so large that the next kernel would not find it in a cache anyway.
template <class Where>
bool is_beyond_caches(const Where& where, Index bytes) {
  constexpr Index shared_cache = Index{32} << 20;
  constexpr Index cache_per_worker = Index{4} << 20;
  return detail::lines::can_stream && bytes > shared_cache &&
         bytes > cache_per_worker * detail::instance_of(where).concurrency();
}

/// How many elements from this one come before the start of a line of the cache.
template <class T>
Index to_next_line(const T& element) {
  return static_cast<Index>((0 - reinterpret_cast<std::uintptr_t>(&element)) %
                            detail::lines::bytes / sizeof(T));
}

/// Stores whole lines from this element on, past the caches if it starts one.
template <class T, int Length>
void stream(T& element, const FixedList<T, Length>& values) {
  if (reinterpret_cast<std::uintptr_t>(&element) % detail::lines::bytes == 0) {
    detail::lines::store_past_caches<sizeof(values.items)>(&element, values.items);
  } else {
    for (int n = 0; n < Length; ++n) (&element)[n] = values[n];
  }
}

}  // namespace pk2cpp
