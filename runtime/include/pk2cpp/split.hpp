// Vector reductions with several independent partial results in each lane.
//
// With one, every step waits for the one before. Several fill the SIMD registers of a CPU, and
// keep several loads in flight on a GPU.
#pragma once

#include <pk2cpp/reducers.hpp>
#include <pk2cpp/team.hpp>

namespace pk2cpp {
namespace detail {

template <class Reducer, class Body>
struct Split {
  using T = typename Reducer::value_type;

  const Body& body;
  Index start;
  Index stop;
  Index lanes;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index lane, T& result) const {
    Index i = start + lane;
#ifdef PK2CPP_ON_DEVICE
    if (lanes == 32) i = rounds<4>(i, 32, result);
#else
    constexpr int ways = sizeof(T) <= 4 ? 32 : sizeof(T) <= 8 ? 16 : 4;
    i = rounds<ways>(i, 1, result);
#endif
    for (; i < stop; i += lanes) body(i, result);
  }

  /// Runs the iterations from `i`, `gap` apart, in as many whole rounds of `Ways` as there are.
  /// Returns the first that is left.
  template <int Ways>
  KOKKOS_FORCEINLINE_FUNCTION Index rounds(Index i, Index gap, T& result) const {
    if (i >= stop || stop - i <= (Ways - 1) * gap) return i;
    T parts[Ways];
    for (T& part : parts) part = Reducer::identity();
    for (const Index last = stop - (Ways - 1) * gap; i < last; i += Ways * gap) {
      for (int way = 0; way < Ways; ++way) body(i + way * gap, parts[way]);
    }
    fold_halves<Ways / 2>(parts);
    Reducer::fold(result, parts[0]);
    return i;
  }

  template <int Half>
  KOKKOS_FORCEINLINE_FUNCTION static void fold_halves(T* parts) {
    for (int way = 0; way < Half; ++way) Reducer::fold(parts[way], parts[way + Half]);
    if constexpr (Half > 1) fold_halves<Half / 2>(parts);
  }
};

}  // namespace detail

/// Turns the body of a reduction from `start` to `stop` into one for a range of lanes(team).
template <class Reducer, class Team, class Body>
KOKKOS_FORCEINLINE_FUNCTION detail::Split<Reducer, Body> split(const Team& team, Index start,
                                                               Index stop, const Body& body) {
  return {body, start, stop, lanes(team)};
}

}  // namespace pk2cpp
