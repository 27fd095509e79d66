// One field of a view of structs, as a view of numbers in the same memory.
#pragma once

#include <pk2cpp/kernels/tuple.hpp>
#include <pk2cpp/kernels/view.hpp>

namespace pk2cpp {
namespace detail {

/// The axes so far. Strides count bytes.
struct FieldAxes {
  Index extents[8] = {};
  Index strides[8] = {};
  int rank = 0;

  void add(Index extent, Index stride) {
    extents[rank] = extent;
    strides[rank++] = stride;
  }
};

template <int Rank, int UnitAxis, class T>
Subview<T, Rank, UnitAxis> field_from(T* first, FieldAxes axes) {
  static_assert(sizeof(T) == alignof(T), "a field must be aligned to its size");
  for (Index& stride : axes.strides) stride /= Index{sizeof(T)};
  return {first, axes.extents, axes.strides};
}

template <int Rank, int UnitAxis, class Struct, class T, class... Members>
auto field_from(Struct* first, FieldAxes axes, T Struct::*member, Members... members);

template <int Rank, int UnitAxis, class T, int Length, class... Members>
auto field_from(FixedList<T, Length>* first, FieldAxes axes, Members... members) {
  axes.add(Length, sizeof(T));
  return field_from<Rank + 1, Rank>(first != nullptr ? first->items : nullptr, axes, members...);
}

template <int Rank, int UnitAxis, class Struct, class T, class... Members>
auto field_from(Struct* first, FieldAxes axes, T Struct::*member, Members... members) {
  return field_from<Rank, -1>(first != nullptr ? &(first->*member) : nullptr, axes, members...);
}

}  // namespace detail

/// Each member is one of the struct before it. One that is a FixedList adds its axes to the view's.
template <class V, class... Members>
auto field(const V& view, Members... members) {
  using Struct = typename detail::ViewTraits<V>::Element;
  constexpr int rank = detail::ViewTraits<V>::rank;
  const Subview<Struct, rank> records = view;
  detail::FieldAxes axes;
  for (int axis = 0; axis != rank; ++axis)
    axes.add(records.extent(axis), records.stride(axis) * Index{sizeof(Struct)});
  return detail::field_from<rank, -1>(records.data(), axes, members...);
}

}  // namespace pk2cpp
