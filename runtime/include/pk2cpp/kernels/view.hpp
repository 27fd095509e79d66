// What kernels do with views, which are any Kokkos::View or a Subview.
#pragma once

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/kernels/slice.hpp>

namespace pk2cpp {

template <class T, int Rank, int UnitAxis = -1>
class Subview;

namespace detail {

template <class V>
struct ViewTraits {
  using Element = void;
  static constexpr int rank = -1;
};

template <class Data, class... Properties>
struct ViewTraits<Kokkos::View<Data, Properties...>> {
  using Element = typename Kokkos::View<Data, Properties...>::non_const_value_type;
  static constexpr int rank = static_cast<int>(Kokkos::ViewTraits<Data, Properties...>::rank);
};

template <class T, int Rank, int UnitAxis>
struct ViewTraits<Subview<T, Rank, UnitAxis>> {
  using Element = std::remove_const_t<T>;
  static constexpr int rank = Rank;
};

template <class V>
using IfView = std::enable_if_t<(ViewTraits<V>::rank >= 0), int>;

}  // namespace detail

/// Whether V is a view of this rank whose elements are T or const T.
template <class V, class T, int Rank>
inline constexpr bool is_view =
    detail::ViewTraits<std::decay_t<V>>::rank ==
    Rank&& std::is_same_v<typename detail::ViewTraits<std::decay_t<V>>::Element,
                          std::remove_const_t<T>>;

/// A view that owns nothing and, unlike Kokkos's, may run backwards. The stride of `UnitAxis`, if
/// there is one, is known to be 1.
template <class T, int Rank, int UnitAxis>
class Subview {
 public:
  using value_type = T;

  Subview() = default;

  KOKKOS_FUNCTION Subview(T* data, const Index* extents, const Index* strides) : data_(data) {
    for (int axis = 0; axis != Rank; ++axis) {
      extents_[axis] = extents[axis];
      strides_[axis] = strides[axis];
    }
  }

  /// The translator knows which views are written, so one type serves for both kinds.
  template <class V, std::enable_if_t<is_view<V, T, Rank> && UnitAxis == -1, int> = 0>
  KOKKOS_FUNCTION Subview(const V& view) : data_(const_cast<T*>(view.data())) {
    if constexpr (Rank > 0) {
      for (int axis = 0; axis < Rank; ++axis) {
        extents_[axis] = static_cast<Index>(view.extent(axis));
        strides_[axis] = static_cast<Index>(view.stride(axis));
      }
    }
  }

  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "a view takes one index for each axis");
    Index offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset += static_cast<Index>(indices) * stride(axis++)), ...);
    return data_[offset];
  }

  KOKKOS_FUNCTION T* data() const { return data_; }
  KOKKOS_FUNCTION Index extent(Index axis) const { return extents_[axis]; }
  KOKKOS_FORCEINLINE_FUNCTION Index stride(Index axis) const {
    return axis == UnitAxis ? 1 : strides_[axis];
  }
  KOKKOS_FUNCTION Index size() const {
    Index count = 1;
    for (int axis = 0; axis != Rank; ++axis) count *= extents_[axis];
    return count;
  }

 private:
  static constexpr int slots = Rank + (Rank == 0 ? 1 : 0);  // C++ has no empty arrays.

  T* data_ = nullptr;
  Index extents_[slots] = {};
  Index strides_[slots] = {};
};

/// As in Kokkos, an axis past the last has the extent 1.
template <class V, detail::IfView<V> = 0>
KOKKOS_INLINE_FUNCTION Index extent(const V& view, Index axis) {
  return axis < detail::ViewTraits<V>::rank
             ? static_cast<Index>(view.extent(static_cast<int>(axis)))
             : 1;
}

template <class V, detail::IfView<V> = 0>
KOKKOS_INLINE_FUNCTION Index size(const V& view) {
  return static_cast<Index>(view.size());
}

/// A negative index counts from the end, as in Python.
KOKKOS_FORCEINLINE_FUNCTION constexpr Index wrap_index(Index index, Index extent) {
#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(PK2CPP_ON_DEVICE)
  // A branch that is not taken lets a CPU run further ahead of a load that misses the caches.
  return __builtin_expect_with_probability(index < 0, 0, 0.9999) != 0 ? index + extent : index;
#else
  return index < 0 ? index + extent : index;
#endif
}

namespace detail {

/// Builds the part of a view that subscripts choose, an axis at a time.
template <int Rank>
struct Selection {
  Index offset = 0;
  Index extents[Rank + 1] = {};
  Index strides[Rank + 1] = {};
  int rank = 0;

  KOKKOS_FUNCTION void add(Index index, Index /*extent*/, Index stride) {
    offset += index * stride;
  }

  KOKKOS_FUNCTION void add(const Bounds& slice, Index extent, Index stride) {
    const Bounds::Choice choice = slice.choose(extent);
    offset += choice.first * stride;
    extents[rank] = choice.count;
    strides[rank++] = choice.step * stride;
  }
};

/// The first index below `length` at which `before` is false, if it is true for all before that.
template <class Before>
KOKKOS_INLINE_FUNCTION Index partition_point(Index length, const Before& before) {
  Index low = 0;
  while (low < length) {
    const Index middle = low + (length - low) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      length = middle;
    }
  }
  return low;
}

}  // namespace detail

/// Each subscript is a Slice, or an index that is in range.
template <class V, class... Subscripts, detail::IfView<V> = 0>
KOKKOS_INLINE_FUNCTION auto subview(const V& view, Subscripts... subscripts) {
  using T = typename detail::ViewTraits<V>::Element;
  constexpr int rank = detail::count_slices<Subscripts...>;
  const Subview<T, sizeof...(Subscripts)> whole = view;
  detail::Selection<rank> part;
  [[maybe_unused]] int axis = 0;
  ((part.add(subscripts, whole.extent(axis), whole.stride(axis)), ++axis), ...);
  // A view with no elements may have no address to count from.
  T* const data = whole.data() == nullptr ? nullptr : whole.data() + part.offset;
  return Subview<T, rank>(data, part.extents, part.strides);
}

template <class V, class T>
KOKKOS_INLINE_FUNCTION Index lower_bound(const V& view, Index length, T value) {
  using Common = std::common_type_t<typename detail::ViewTraits<V>::Element, T>;
  return detail::partition_point(
      length, [&](Index i) { return static_cast<Common>(view(i)) < static_cast<Common>(value); });
}

template <class V, class T>
KOKKOS_INLINE_FUNCTION Index upper_bound(const V& view, Index length, T value) {
  using Common = std::common_type_t<typename detail::ViewTraits<V>::Element, T>;
  return detail::partition_point(length, [&](Index i) {
    return !(static_cast<Common>(value) < static_cast<Common>(view(i)));
  });
}

}  // namespace pk2cpp
