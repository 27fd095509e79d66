// Which memory a view covers, for the guards of code that needs its arguments not to overlap.
#pragma once

#include <pk2cpp/kernels/view.hpp>

namespace pk2cpp {
namespace detail {

/// The addresses from a view's first byte to just past its last.
struct Footprint {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  bool repeats = false;  // It may show one element at several indices.

  std::uintptr_t period = 0;  // Its bytes lie in runs, which start so far apart.
  std::uintptr_t run = 0;

  bool is_empty() const { return begin == end; }

  /// False too for two fields of the same records, whose runs alternate.
  bool meets(const Footprint& other) const {
    if (begin >= other.end || other.begin >= end) return false;
    if (period == 0 || period != other.period) return true;
    const std::uintptr_t ahead = (other.begin % period + period - begin % period) % period;
    return ahead < run || period - ahead < other.run;
  }
};

template <class T, int Rank, int UnitAxis>
Footprint footprint(const Subview<T, Rank, UnitAxis>& view) {
  const auto step = [&](int axis) { return magnitude(view.stride(axis)); };
  const auto reach = [&](int axis) { return step(axis) * magnitude(view.extent(axis) - 1); };
  const auto origin = reinterpret_cast<std::uintptr_t>(view.data());
  Footprint whole = {origin, origin + sizeof(T)};
  for (int axis = 0; axis != Rank; ++axis) {
    if (view.extent(axis) == 0) return {};
    if (view.stride(axis) < 0) {
      whole.begin -= reach(axis) * sizeof(T);
    } else {
      whole.end += reach(axis) * sizeof(T);
    }
    // Each axis must step over all that the finer ones reach.
    std::uint64_t finer = 0;
    for (int other = 0; other != Rank; ++other) {
      if (other != axis && step(other) <= step(axis)) finer += reach(other);
    }
    whole.repeats = whole.repeats || (view.extent(axis) > 1 && step(axis) <= finer);
    if (step(axis) * sizeof(T) > whole.period) {
      whole.period = step(axis) * sizeof(T);
      whole.run = (finer + 1) * sizeof(T);
    }
  }
  return whole;
}

/// Whether each element of the first `written` of `count` views has no other name among them.
inline bool are_apart(const Footprint* views, std::size_t written, std::size_t count) {
  for (std::size_t one = 0; one < written; ++one) {
    if (views[one].repeats) return false;
    for (std::size_t other = one + 1; other < count; ++other) {
      if (views[one].meets(views[other])) return false;
    }
  }
  return true;
}

/// The axis of V whose stride is known to be 1, or -1.
template <class V>
inline constexpr int unit_axis = -1;
template <class T, int Rank, int UnitAxis>
inline constexpr int unit_axis<Subview<T, Rank, UnitAxis>> = UnitAxis;
template <class Data, class... Properties>
inline constexpr int unit_axis<Kokkos::View<Data, Properties...>> = [] {
  using Traits = Kokkos::ViewTraits<Data, Properties...>;
  constexpr int rank = static_cast<int>(Traits::rank);
  if (std::is_same_v<typename Traits::array_layout, Kokkos::LayoutRight>) return rank - 1;
  return std::is_same_v<typename Traits::array_layout, Kokkos::LayoutLeft> && rank > 0 ? 0 : -1;
}();

template <class V>
using Bare = Subview<typename ViewTraits<V>::Element, ViewTraits<V>::rank, unit_axis<V>>;

/// The same elements and layout, without an owner or traits.
template <class V>
Bare<V> bare(const V& view) {
  constexpr int rank = ViewTraits<V>::rank;
  Index extents[rank + 1] = {};
  Index strides[rank + 1] = {};
  if constexpr (rank > 0) {
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = static_cast<Index>(view.extent(axis));
      strides[axis] = static_cast<Index>(view.stride(axis));
    }
  }
  return {const_cast<typename ViewTraits<V>::Element*>(view.data()), extents, strides};
}

}  // namespace detail

template <class A, class B>
bool overlap(const A& a, const B& b) {
  return detail::footprint(detail::bare(a)).meets(detail::footprint(detail::bare(b)));
}

/// False too if they are one vector under two names.
template <class A, class B>
bool overlap_partly(const A& a, const B& b) {
  const auto one = detail::bare(a);
  const auto other = detail::bare(b);
  const bool are_one = static_cast<const void*>(one.data()) == other.data() &&
                       sizeof(*one.data()) == sizeof(*other.data()) &&
                       one.stride(0) == other.stride(0);
  return !are_one && pk2cpp::overlap(a, b);
}

}  // namespace pk2cpp
