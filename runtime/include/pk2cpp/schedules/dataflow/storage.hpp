// Where an array function runs, its workers' arrays, and whether its arguments overlap.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string>

#include <pk2cpp/common/errors.hpp>
#include <pk2cpp/kernels/policy.hpp>
#include <pk2cpp/kernels/view.hpp>
#include <pk2cpp/schedules/footprint.hpp>

namespace pk2cpp {

/// A program's first argument, `Where`, is an instance of an execution space or a policy for one.
template <class Where>
using SpaceOf = typename std::decay_t<Where>::execution_space;

template <class Where>
inline constexpr bool runs_on_host = detail::is_host_space<SpaceOf<Where>>;

namespace detail {

template <class Where>
SpaceOf<Where> instance_of(const Where& where) {
  if constexpr (std::is_same_v<Where, SpaceOf<Where>>) {
    return where;
  } else {
    return where.space();
  }
}

inline std::size_t valid_extent(Index extent) {
  if (extent < 0)
    raise("ValueError", "a local array has the negative extent " + std::to_string(extent));
  return static_cast<std::size_t>(extent);
}

/// The product of the extents, which must not wrap around to a size that can be allocated.
template <class T, class... Extents>
std::size_t count_elements(Extents... extents) {
  if ((static_cast<double>(sizeof(T)) * ... * static_cast<double>(extents)) >= 0x1p62)
    throw std::bad_alloc();
  return (std::size_t{1} * ... * static_cast<std::size_t>(extents));
}

}  // namespace detail

inline void require_extent(Index actual, Index declared, const char* axis, const char* reason) {
  if (actual == declared) return;
  raise("ValueError", std::string(axis) + " has length " + std::to_string(actual) + ", but " +
                          reason + " " + std::to_string(declared));
}

template <class Where>
RangePolicy<SpaceOf<Where>> range_in(const Where& where, Index start, Index stop) {
  return {detail::instance_of(where), start, std::max(start, stop)};
}

template <class Where, class... Corners>
auto md_range_in(const Where& where, const Corners&... corners) {
  return pk2cpp::md_range_on(detail::instance_of(where), corners...);
}

template <class Where, class... Sizes>
auto teams_in(const Where& where, Index league, Sizes... sizes) {
  return pk2cpp::teams_on(detail::instance_of(where), league, sizes...);
}

/// An array that, unlike a Kokkos::View, a worker on the host may allocate.
template <class T, int Rank>
class HostArray {
 public:
  template <class... Extents>
  explicit HostArray(T value, Extents... extents) : extents_{std::max<Index>(extents, 0)...} {
    const std::size_t count = detail::count_elements<T>(std::max<Index>(extents, 0)...);
    // Rows of whole vectors then cross no lines of the cache.
    constexpr std::size_t line = 64;
    owner_.reset(new T[count + line]);
    data_ = owner_.get() + (0 - reinterpret_cast<std::uintptr_t>(owner_.get())) % line / sizeof(T);
    std::fill_n(data_, count, value);
  }

  template <class... Indices>
  T& operator()(Indices... indices) const {
    Index offset = 0;
    int axis = 0;
    ((offset = offset * extents_[axis++] + indices), ...);
    return data_[static_cast<std::size_t>(offset)];
  }

  Index extent(Index axis) const { return extents_[axis]; }

 private:
  Index extents_[Rank];
  std::unique_ptr<T[]> owner_;
  T* data_;
};

template <class T, int Rank>
Index extent(const HostArray<T, Rank>& array, Index axis) {
  return array.extent(axis);
}

template <class T, class... Extents>
HostArray<T, sizeof...(Extents)> private_array(Extents... extents) {
  return HostArray<T, sizeof...(Extents)>(T(), extents...);
}

/// For files of format 1: a row for each worker's updates of `target`. No two rows share a line of
/// the cache.
template <class Where, class V, class T>
HostArray<T, 2> partials(const Where& where, const V& target, T identity) {
  constexpr Index gap = 128 / sizeof(T);
  return HostArray<T, 2>(identity, detail::instance_of(where).concurrency(),
                         static_cast<Index>(target.extent(0)) + gap);
}

/// The value of an element once all earlier launches are done.
template <class Where, class V, class... Indices>
auto fetch(const Where& where, const V& view, Indices... indices) {
  using T = typename detail::ViewTraits<V>::Element;
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const T* address = view.data();
  int axis = 0;
  const auto advance = [&](Index index) {
    if (index < 0 || index >= static_cast<Index>(view.extent(axis))) {
      raise("IndexError", "index " + std::to_string(index) + " is out of range");
    }
    address += index * static_cast<Index>(view.stride(axis++));
  };
  (advance(indices), ...);
  const auto space = detail::instance_of(where);
  space.fence();
  if constexpr (runs_on_host<Where>) {
    return *address;
  } else {
    T value = T();
    Kokkos::deep_copy(
        value, Kokkos::View<const T, typename SpaceOf<Where>::memory_space, Unmanaged>(address));
    return value;
  }
}

template <class... Views>
std::array<detail::Footprint, sizeof...(Views)> footprints(const Views&... views) {
  return {detail::footprint(detail::bare(views))...};
}

/// Whether each element that a program writes has one name. False too if an array is empty.
template <std::size_t Written, std::size_t Read>
bool disjoint(const std::array<detail::Footprint, Written>& written,
              const std::array<detail::Footprint, Read>& read) {
  std::array<detail::Footprint, Written + Read> all;
  std::copy(read.begin(), read.end(), std::copy(written.begin(), written.end(), all.begin()));
  return detail::are_apart(all.data(), Written, all.size()) &&
         std::none_of(all.begin(), all.end(), [](const auto& one) { return one.is_empty(); });
}

}  // namespace pk2cpp
