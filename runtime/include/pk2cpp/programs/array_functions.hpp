// NumPy's functions that make, reshape and reduce arrays in host code.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include <pk2cpp/kernels/half.hpp>
#include <pk2cpp/kernels/numbers.hpp>
#include <pk2cpp/programs/array.hpp>
#include <pk2cpp/programs/list.hpp>

namespace pk2cpp {
namespace detail {

/// Takes a nested list's extents from its first items.
template <class T>
void measure(const T& /*item*/, Shape& /*shape*/, int /*axis*/) {}
template <class T, int Rank, class Layout>
void measure(const Array<T, Rank, Layout>& array, Shape& shape, int axis) {
  std::copy_n(array.shape().extents, Rank, shape.extents + axis);
}
template <class T>
void measure(const List<T>& list, Shape& shape, int axis) {
  shape.extents[axis] = list.size();
  if (list.size() > 0) measure(list[0], shape, axis + 1);
}

inline void require_extent(Index found, Index wanted) {
  if (found != wanted) raise("ValueError", "the requested array has an inhomogeneous shape");
}

/// Passes each number of a nested list to `store`.
template <class T, class Store>
void flatten(const T& item, const Index* /*extents*/, const Store& store) {
  store(item);
}
template <class T, int Rank, class Layout, class Store>
void flatten(const Array<T, Rank, Layout>& array, const Index* extents, const Store& store) {
  for (int axis = 0; axis != Rank; ++axis)
    require_extent(array.shape().extents[axis], extents[axis]);
  const T* data = array.state().template host<T>(Access::Read);
  Cursor cursor(array.shape());
  for (Index left = size(array); left > 0; --left) store(data[cursor.next()]);
}
template <class T, class Store>
void flatten(const List<T>& list, const Index* extents, const Store& store) {
  require_extent(list.size(), extents[0]);
  for (Index i = 0; i < list.size(); ++i) flatten(list[i], extents + 1, store);
}

template <class To, class From, int Rank, class Layout, class Function>
Array<To, Rank> mapped(const Array<From, Rank, Layout>& array, const Function& function) {
  const auto state = ArrayState::allocate(array.shape(), Order::Right, sizeof(To));
  To* next = state.template host<To>(Access::Write);
  flatten(array, array.shape().extents, [&](From x) { *next++ = function(x); });
  return Array<To, Rank>(state);
}

/// a * b + c with two roundings, as NumPy gets it, whether or not the compiler fuses.
template <class T>
T multiply_then_add(T a, T b, T c) {
  if constexpr (std::is_floating_point_v<T>) {
    const volatile T product = a * b;
    return product + c;
  } else {
    return wrapping_add(wrapping_multiply(a, b), c);
  }
}

/// NumPy's order of additions, whose error grows with the logarithm of the count.
template <class Total, class T>
Total pairwise_sum(const T* items, Index count) {
  constexpr Index ways = is_complex<T> ? 4 : 8;
  if (count > 16 * ways) {
    const Index half = count / 2 / ways * ways;
    return wrapping_add(pairwise_sum<Total>(items, half),
                        pairwise_sum<Total>(items + half, count - half));
  }
  Total parts[ways] = {};
  const auto add = [&](Index part, Total x) { parts[part] = wrapping_add(parts[part], x); };
  Index i = 0;
  for (; i < count / ways * ways; ++i) add(i % ways, convert<Total>(items[i]));
  for (Index gap = 1; gap < ways; gap *= 2) {
    for (Index part = 0; part < ways; part += 2 * gap) add(part, parts[part + gap]);
  }
  for (; i < count; ++i) add(0, convert<Total>(items[i]));
  return parts[0];
}

/// As in NumPy, a NaN wins.
template <class T, class Better>
T extreme(const ArrayState& state, Better better, const std::string& name) {
  if (state.shape.size() == 0) {
    raise("ValueError",
          "zero-size array to reduction operation " + name + " which has no identity");
  }
  const T* data = state.host<T>(Access::Read);
  Cursor cursor(state.shape);
  T best = data[state.shape.offset];
  for (Index left = state.shape.size(); left > 0; --left) {
    const T x = data[cursor.next()];
    if (std::isnan(x)) return x;
    if (better(x, best)) best = x;
  }
  return best;
}

inline Shape reshaped(const Shape& from, Shape to, std::size_t element_bytes) {
  if (!from.is_packed(Order::Right))
    raise("ValueError", "cannot reshape an array that is not contiguous");
  const std::string wanted = to.text();
  Index* const unknown = std::find(to.extents, to.extents + to.rank, -1);
  const bool has_unknown = unknown != to.extents + to.rank;
  if (has_unknown) *unknown = 1;
  to.validate(element_bytes);
  const Index known = to.size();
  if (has_unknown && known > 0) *unknown = from.size() / known;
  if (to.size() != from.size() || (has_unknown && known == 0)) {
    raise("ValueError",
          "cannot reshape array of size " + std::to_string(from.size()) + " into shape " + wanted);
  }
  to = to.packed(Order::Right);
  to.offset = from.offset;
  return to;
}

template <class Result>
inline constexpr int rank_of = 0;
template <class T, int Rank, class Layout>
inline constexpr int rank_of<Array<T, Rank, Layout>> = Rank;

}  // namespace detail

template <class Result, class T, int Rank, class Layout>
Result to_array(const Array<T, Rank, Layout>& array) {
  return Result(detail::copy_of<typename Result::value_type, T>(array.state(), Result::order));
}

/// Of a nested list, or of one number.
template <class Result, class Source>
Result to_array(const Source& source) {
  using T = typename Result::value_type;
  detail::Shape shape = {detail::rank_of<Result>};
  detail::measure(source, shape, 0);
  const auto state = detail::ArrayState::allocate(shape, Result::order, sizeof(T));
  T* const data = state.template host<T>(detail::Access::Write);
  detail::Cursor cursor(state.shape);
  detail::flatten(source, shape.extents,
                  [&](auto x) { data[cursor.next()] = detail::convert<T>(x); });
  return Result(state);
}

template <int Rank>
Array<std::uint16_t, Rank> to_halves(const Array<double, Rank>& array) {
  return detail::mapped<std::uint16_t>(array, to_half);
}

template <int Rank, class Layout>
Array<float, Rank> from_halves(const Array<std::uint16_t, Rank, Layout>& array) {
  return detail::mapped<float>(array, from_half);
}

template <class Item, class T, class Layout>
List<Item> to_list(const Array<T, 1, Layout>& array) {
  const List<Item> list;
  list.reserve(size(array));
  for (Index i = 0; i < size(array); ++i) list.append(detail::convert<Item>(array(i)));
  return list;
}

template <class Item, class T>
List<Item> to_list(const List<T>& items) {
  const List<Item> list;
  for (Index i = 0; i < items.size(); ++i) list.append(detail::convert<Item>(items[i]));
  return list;
}

template <class T, class Start, class Stop, class Step>
Array<T, 1> arange(Start start, Stop stop, Step step) {
  using Number = detail::Arithmetic<std::common_type_t<Start, Stop>, Step>;
  nonzero(step);
  Index count = 0;
  if constexpr (std::is_integral_v<Number>) {
    count = range_length(start, stop, step);
  } else {
    const double steps = std::ceil((static_cast<double>(stop) - start) / step);
    if (!(steps < 0x1p63)) raise("ValueError", "arange: cannot compute length");
    count = steps > 0 ? static_cast<Index>(steps) : 0;
  }
  // NumPy converts the first two values, and continues their difference in the array's type.
  const T first = detail::convert<T>(start);
  const T second = detail::convert<T>(detail::wrapping_add<Number>(start, step));
  const T gap = detail::wrapping_subtract(second, first);
  const Array<T, 1> result = zeros<T>(count);
  T* const data = result.state().template host<T>(detail::Access::Write);
  for (Index i = 0; i < count; ++i) {
    data[i] = i == 0   ? first
              : i == 1 ? second
                       : detail::multiply_then_add(detail::convert<T>(i), gap, first);
  }
  return result;
}

inline Array<double, 1> linspace(double start, double stop, Index count) {
  if (count < 0)
    raise("ValueError", "Number of samples, " + std::to_string(count) + ", must be non-negative.");
  const Array<double, 1> result = zeros<double>(count);
  const auto gaps = static_cast<double>(std::max<Index>(count - 1, 1));
  const double step = (stop - start) / gaps;
  for (Index i = 0; i < count; ++i) {
    const auto position = static_cast<double>(i);
    result.at(i) = step != 0 ? detail::multiply_then_add(position, step, start)
                             : detail::multiply_then_add(position / gaps, stop - start, start);
  }
  if (count > 1) result.at(-1) = stop;
  return result;
}

template <class T, int Rank, class Layout, class... Extents>
auto reshape(const Array<T, Rank, Layout>& array, Extents... extents) {
  const detail::Shape shape =
      detail::reshaped(array.shape(), detail::shape_of(extents...), sizeof(T));
  return Array<T, sizeof...(Extents)>(detail::ArrayState{array.state().buffer, shape});
}

template <class T, int Rank, class Layout>
Array<T, Rank, Kokkos::LayoutStride> transpose(const Array<T, Rank, Layout>& array) {
  return Array<T, Rank, Kokkos::LayoutStride>(
      detail::ArrayState{array.state().buffer, array.shape().transposed()});
}

template <class Total, class T, int Rank, class Layout>
Total sum(const Array<T, Rank, Layout>& array) {
  detail::ArrayState state = array.state();
  if (state.shape.size() == 0) return Total();
  if (!state.shape.is_contiguous()) state = detail::copy_of<T, T>(state, state.order);
  return detail::pairwise_sum<Total>(state.host<T>(detail::Access::Read) + state.shape.offset,
                                     state.shape.size());
}

template <class T, int Rank, class Layout>
T least(const Array<T, Rank, Layout>& array) {
  return detail::extreme<T>(array.state(), std::less<T>(), "minimum");
}

template <class T, int Rank, class Layout>
T greatest(const Array<T, Rank, Layout>& array) {
  return detail::extreme<T>(array.state(), std::greater<T>(), "maximum");
}

}  // namespace pk2cpp
