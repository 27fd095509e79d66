// The arrays that an array function makes, and windows on them.
#pragma once

#include <utility>

#include <pk2cpp/schedules/dataflow/memory_pool.hpp>
#include <pk2cpp/schedules/dataflow/storage.hpp>

namespace pk2cpp {
namespace detail {

/// A share in an allocation. Only the host counts them.
class Share {
 public:
  Share() = default;
  explicit Share(Allocation* taken) : allocation(taken) {}
  KOKKOS_FUNCTION Share(const Share& other) : allocation(other.allocation) {
#ifndef PK2CPP_ON_DEVICE
    if (allocation != nullptr) ++allocation->holders;
#endif
  }
  KOKKOS_FUNCTION Share& operator=(Share other) {
    Allocation* const old = allocation;
    allocation = other.allocation;
    other.allocation = old;
    return *this;
  }
  KOKKOS_FUNCTION ~Share() {
#ifndef PK2CPP_ON_DEVICE
    if (allocation != nullptr) allocation->drop();
#endif
  }

  Allocation* allocation = nullptr;
};

}  // namespace detail

/// A Subview that keeps its memory alive, if that is an array function's own. Copies share it.
template <class T, int Rank, int UnitAxis = Rank - 1>
class SharedView : public Subview<T, Rank, UnitAxis> {
 public:
  SharedView() = default;

  SharedView(T* data, const Index* extents, const Index* strides, const detail::Share& owner)
      : Subview<T, Rank, UnitAxis>(data, extents, strides), share(owner), is_assigned(true) {}

  template <class V, std::enable_if_t<is_view<V, T, Rank> && UnitAxis == -1, int> = 0>
  SharedView(const V& view);

  template <int Axis, std::enable_if_t<Axis != UnitAxis && UnitAxis == -1, int> = 0>
  KOKKOS_FUNCTION SharedView(const SharedView<T, Rank, Axis>& view)
      : Subview<T, Rank, UnitAxis>(view), share(view.share), is_assigned(view.is_assigned) {}

  mutable detail::Share share;
  bool is_assigned = false;
};

namespace detail {

template <class T, int Rank, int UnitAxis>
struct ViewTraits<SharedView<T, Rank, UnitAxis>> : ViewTraits<Subview<T, Rank, UnitAxis>> {};

template <class T, int Rank, int UnitAxis>
inline constexpr int unit_axis<SharedView<T, Rank, UnitAxis>> = UnitAxis;

template <class V>
Share share_of(const V& /*view*/) {
  return {};
}

template <class T, int Rank, int UnitAxis>
Share share_of(const SharedView<T, Rank, UnitAxis>& view) {
  return view.share;
}

template <class T, class... Extents>
SharedView<T, sizeof...(Extents)> in_rows(T* data, const Share& owner, Extents... extents) {
  constexpr int rank = sizeof...(Extents);
  const Index lengths[rank] = {static_cast<Index>(extents)...};
  Index strides[rank];
  strides[rank - 1] = 1;
  for (int axis = rank - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * lengths[axis];
  return {data, lengths, strides, owner};
}

}  // namespace detail

template <class T, int Rank, int UnitAxis>
template <class V, std::enable_if_t<is_view<V, T, Rank> && UnitAxis == -1, int>>
SharedView<T, Rank, UnitAxis>::SharedView(const V& view)
    : Subview<T, Rank, UnitAxis>(view), share(detail::share_of(view)), is_assigned(true) {}

/// In the space's memory, with the last index running fastest.
template <class T, class Where, class... Extents>
auto empty_array(const Where& where, const char* name, Extents... extents) {
  const std::size_t count = detail::count_elements<T>(detail::valid_extent(extents)...);
  const detail::Share owner(detail::MemoryPool<SpaceOf<Where>>::take(detail::instance_of(where),
                                                                     count * sizeof(T), name));
  return detail::in_rows(static_cast<T*>(owner.allocation->memory), owner, extents...);
}

/// The same, of zeros.
template <class T, class Where, class... Extents>
auto local_array(const Where& where, const char* name, Extents... extents) {
  using Flat = Kokkos::View<T*, typename SpaceOf<Where>::memory_space,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  auto array = empty_array<T>(where, name, extents...);
  Kokkos::deep_copy(detail::instance_of(where),
                    Flat(array.data(), static_cast<std::size_t>(array.size())), T());
  return array;
}

/// Lets go of an array that will not be used again.
template <class T, int Rank, int UnitAxis>
void release(const SharedView<T, Rank, UnitAxis>& array) {
  array.share = {};
}

template <class T, int Rank, int UnitAxis>
KOKKOS_INLINE_FUNCTION bool is_assigned(const SharedView<T, Rank, UnitAxis>& array) {
  return array.is_assigned;
}

template <class V>
KOKKOS_INLINE_FUNCTION Index stride(const V& view, Index axis) {
  return static_cast<Index>(view.stride(static_cast<int>(axis)));
}

/// Whether it is in row-major order, with no gaps.
template <class V>
KOKKOS_INLINE_FUNCTION bool is_dense(const V& view) {
  Index expected = 1;
  for (int axis = detail::ViewTraits<V>::rank; axis-- > 0; expected *= extent(view, axis)) {
    if (extent(view, axis) != 1 && stride(view, axis) != expected) return false;
  }
  return true;
}

/// The elements of a dense view, in another shape.
template <class V, class... Extents>
auto dense_window(const V& view, Extents... extents) {
  return detail::in_rows(detail::bare(view).data(), detail::share_of(view), extents...);
}

/// Other elements in the view's memory. Each axis is given as an extent, then a stride.
template <class V, class... Numbers>
auto window(const V& view, Index offset, Numbers... axes) {
  constexpr int rank = sizeof...(Numbers) / 2;
  const Index given[] = {static_cast<Index>(axes)...};
  Index extents[rank];
  Index strides[rank];
  for (int axis = 0; axis < rank; ++axis) {
    extents[axis] = given[2 * axis];
    strides[axis] = given[2 * axis + 1];
  }
  auto* const data = detail::bare(view).data();
  return SharedView<typename detail::ViewTraits<V>::Element, rank, -1>(
      data == nullptr ? nullptr : data + offset, extents, strides, detail::share_of(view));
}

}  // namespace pk2cpp
