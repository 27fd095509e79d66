// The checks of arithmetic on rows whose lengths are known only when the kernel runs. NumPy would
// copy an operand that a store overlaps, but a kernel allocates nothing.
#pragma once

#include <pk2cpp/common/console.hpp>
#include <pk2cpp/kernels/view.hpp>

namespace pk2cpp {
namespace detail {

struct Bytes {
  Index first;  // The address of the first element.
  Index begin;
  Index end;
  Index item;
  Index step = 0;  // Between the elements of a view of rank 1.
  bool is_empty = false;

  template <class V>
  KOKKOS_FUNCTION explicit Bytes(const V& view)
      : first(reinterpret_cast<Index>(view.data())),
        begin(first),
        end(first + sizeof *view.data()),
        item(sizeof *view.data()) {
    for (int axis = 0; axis < ViewTraits<V>::rank; ++axis) {
      const Index stride = static_cast<Index>(view.stride(axis)) * item;
      (stride < 0 ? begin : end) += stride * (pk2cpp::extent(view, axis) - 1);
      is_empty = is_empty || pk2cpp::extent(view, axis) == 0;
      if (ViewTraits<V>::rank == 1) step = stride;
    }
  }

  KOKKOS_FUNCTION bool meets(const Bytes& other) const {
    if (is_empty || other.is_empty || begin >= other.end || other.begin >= end) return false;
    // As two columns of one table do, they may alternate.
    if (step == 0 || step != other.step) return true;
    const Index period = step < 0 ? -step : step;
    const Index ahead = ((other.first - first) % period + period) % period;
    return ahead < item || period - ahead < other.item;
  }
};

[[noreturn]] KOKKOS_INLINE_FUNCTION void fail_for_overlap(const char* place) {
  fail(
      "{}: this store overlaps what it reads, and is too long for a kernel to copy; "
      "store into a second array",
      place);
}

}  // namespace detail

KOKKOS_INLINE_FUNCTION void match_extents(const char* place, Index first, Index second) {
  if (first != second)
    fail("{}: ValueError: an axis of length {} meets one of length {}", place, first, second);
}

template <class Target, class Source>
KOKKOS_INLINE_FUNCTION void require_apart(const char* place, const Target& target,
                                          const Source& source) {
  if (detail::Bytes(target).meets(detail::Bytes(source))) detail::fail_for_overlap(place);
}

template <class Target, class... Sources>
KOKKOS_INLINE_FUNCTION bool must_reverse(const char* place, const Target& target,
                                         const Sources&... sources) {
  const detail::Bytes stored(target);
  const detail::Bytes all[] = {detail::Bytes(sources)...};
  bool backwards = false;
  bool forwards = false;
  for (const detail::Bytes& read : all) {
    if (!stored.meets(read)) continue;
    const Index shift = stored.first - read.first;
    if (stored.step == 0 || stored.step != read.step || stored.item != read.item ||
        shift % stored.step != 0)
      detail::fail_for_overlap(place);
    backwards = backwards || shift / stored.step > 0;
    forwards = forwards || shift / stored.step < 0;
  }
  if (backwards && forwards) detail::fail_for_overlap(place);
  return backwards;
}

}  // namespace pk2cpp
