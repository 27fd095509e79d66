// How files of format 1 run the loops of DaCe programs, in terms of what later files call.
#pragma once

#include <pk2cpp/schedules/products.hpp>

namespace pk2cpp {
namespace detail::format1 {

template <class T>
struct Zero {
  KOKKOS_FUNCTION T operator()(Index /*i*/, Index /*j*/) const { return T(); }
};

struct MultiplyAdd {
  template <class T>
  KOKKOS_FUNCTION T operator()(T sum, T left, T right) const {
    return sum + left * right;
  }
};

template <class Box, class Body, class Axes>
struct WarpForEach;

template <class Box, class Body, int... Axes>
struct WarpForEach<Box, Body, std::integer_sequence<int, Axes...>> {
  Box starts;
  Box extents;  // From the last axis to the first.
  Body body;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index position = Index{team.league_rank()} * team.team_size() + team.team_rank();
    if (position >= extents.product()) return;
    const Box offsets = extents.point(position, extents.at);
    body(team, (starts.at[Axes] + offsets.at[sizeof...(Axes) - 1 - Axes])...);
  }
};

}  // namespace detail::format1

template <class Where>
using MemberIn = TeamOf<Where>;

/// Calls body(first, last), or body(worker, first, last).
template <class Where, class Body>
void for_each_share(const char* label, const Where& where, Index start, Index stop, Index cost,
                    const Body& body) {
  if constexpr (std::is_invocable_v<Body, Index, Index>) {
    pk2cpp::in_shares(label, where, start, stop, cost, body);
  } else if (start < stop) {
    const Index workers = detail::shares::count_workers(where, stop - start, cost);
    const auto task = [&](Index worker) {
      body(worker, start + detail::share_start(stop - start, worker, workers),
           start + detail::share_start(stop - start, worker + 1, workers));
    };
    detail::run_workers(label, detail::instance_of(where), workers, task);
  }
}

template <class Where, class Body>
void for_each_strip(const char* label, const Where& where, Index start, Index stop, Index cost,
                    Index widest, const Body& body) {
  pk2cpp::in_shares(label, where, start, stop, cost, [&](Index first, Index last) {
    for (; first < last; first += widest) body(first, std::min(first + widest, last));
  });
}

template <class Where, class Body>
void deal_strips(const char* label, const Where& where, Index start, Index stop, Index cost,
                 Index widest, const Body& body) {
  pk2cpp::in_turns(label, where, start, stop, cost, 1, [&](Index first, Index last) {
    for (; first < last; first += widest) body(first, std::min(first + widest, last));
  });
}

template <class Where, class... Views>
Index rows_in_cache(const Where& where, const Views&... views) {
  return pk2cpp::rows_that_fit(where, views...);
}

template <class Body, class... Reducers>
void reduce_in_lanes(Index start, Index stop, const Body& body, const Reducers&... reducers) {
  (reducers.init(reducers.reference()), ...);
  pk2cpp::in_lanes(start, stop, body, reducers...);
}

template <class Where, class Body, class... Reducers>
void reduce_in_shares(const char* label, const Where& where, Index start, Index stop, Index cost,
                      const Body& body, const Reducers&... reducers) {
  const auto share = [&](Index first, Index last, typename Reducers::value_type&... partial) {
    pk2cpp::in_lanes(first, last, body, Reducers(partial)...);
  };
  pk2cpp::in_shares(label, where, start, stop, cost, share, reducers...);
}

template <class Where, class Body, class... Bounds>
void for_each_point(const char* label, const Where& where, const Tuple<Bounds...>& starts,
                    const Tuple<Bounds...>& stops, const Body& body) {
  const auto box = pk2cpp::domain(where, starts, stops);
  const auto points = pk2cpp::walk<Along<sizeof...(Bounds) - 1>>(box, body);
  Kokkos::parallel_for(label, points.range(box), points);
}

template <class Where, class Body, class... Bounds>
void for_each_row(const char* label, const Where& where, const Tuple<Bounds...>& starts,
                  const Tuple<Bounds...>& stops, const Body& body) {
  constexpr int rank = sizeof...(Bounds);
  const auto box = pk2cpp::domain(where, starts, stops);
  detail::format1::WarpForEach<detail::walks::Place<rank>, Body,
                               std::make_integer_sequence<int, rank>>
      rows = {{}, {}, body};
  for (int axis = 0; axis < rank; ++axis) {
    rows.starts.at[axis] = box.m_lower[axis];
    rows.extents.at[rank - 1 - axis] = std::max<Index>(box.m_upper[axis] - box.m_lower[axis], 0);
  }
  Kokkos::parallel_for(label, pk2cpp::warps<1>(where, rows.extents.product(), 0), rows);
}

/// Whether loops along these views' axes are so short that a barrier beats a launch.
template <class... Views>
bool suits_one_team(const Views&... views) {
  constexpr Index longest = 1 << 13;
  const auto is_short = [&](const auto& view) {
    for (int axis = 0; axis < detail::ViewTraits<std::decay_t<decltype(view)>>::rank; ++axis) {
      if (static_cast<Index>(view.extent(axis)) > longest) return false;
    }
    return true;
  };
  return (is_short(views) && ...);
}

/// Calls body(team) in every thread of one team, as large as the body allows.
template <class Where, class Body>
void in_one_team(const char* label, const Where& where, const Body& body) {
  using Policy = TeamPolicy<SpaceOf<Where>>;
  const auto space = detail::instance_of(where);
  const int most = Policy(space, 1, 1).team_size_max(body, Kokkos::ParallelForTag());
  int size = 1;
  while (2 * size <= std::min(most, detail::chosen::large)) size *= 2;
  Kokkos::parallel_for(label, Policy(space, 1, size), body);
}

template <class Where, class First, class Last, class Left, class Right, class Add>
void tiled_product(const char* label, const Where& where, Index i_start, Index i_stop,
                   Index k_start, Index k_stop, const First& first, const Last& last,
                   const Left& left, const Right& right, const Add& add) {
  if (k_start >= k_stop) return;
  pk2cpp::in_tiles(label, where, i_start, i_stop, k_start, k_stop, first, last, left, right,
                   detail::format1::Zero<std::decay_t<decltype(left(0, 0))>>(),
                   detail::format1::MultiplyAdd(), add);
}

}  // namespace pk2cpp
