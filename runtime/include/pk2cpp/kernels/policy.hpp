// Execution policies, with an error wherever Kokkos would abort.
#pragma once

#include <algorithm>
#include <climits>
#include <utility>

#include <pk2cpp/common/errors.hpp>
#include <pk2cpp/common/format.hpp>
#include <pk2cpp/kernels/reducers.hpp>
#include <pk2cpp/kernels/tuple.hpp>

namespace pk2cpp {

template <class Space>
using RangePolicy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>;

/// The index that runs fastest is the one that does in the space's own layout.
template <class Space, int Rank>
using MDRangePolicy = Kokkos::MDRangePolicy<Space, Kokkos::Rank<Rank>, Kokkos::IndexType<Index>>;

template <class Space>
using TeamPolicy = Kokkos::TeamPolicy<Space>;

namespace detail {

inline void require_at_least(const char* what, Index value, Index least) {
  if (value < least)
    raise("ValueError", format("the {} is {}, but must be at least {}", what, value, least));
}

inline void require_at_most(const char* what, Index value, Index limit, const char* space) {
  if (value > limit)
    raise("ValueError",
          format("the {} is {}, but the limit on {} is {}", what, value, space, limit));
}

template <class Point, class... Ts, std::size_t... Axes>
Point to_point(const Tuple<Ts...>& tuple, std::index_sequence<Axes...> /*all*/) {
  Point point = {};
  ((point[Axes] = static_cast<Index>(pk2cpp::get<Axes>(tuple))), ...);
  return point;
}

/// Tile sizes change no result, so they are cut down to what the space can launch. In Serial each
/// is a piece of a row, which keeps the order of nested loops.
template <class Space>
void fit_tiles(Index* tiles, int rank) {
  constexpr bool on_host = is_host_space<Space>;
  Index* const end = tiles + rank;
  require_at_least("tile size", *std::min_element(tiles, end), 0);
  if constexpr (is_serial<Space>) {
    std::fill(tiles, end - 1, 1);
    end[-1] = 1024;
    return;
  }
  if (std::find(tiles, end, 0) != end) return std::fill(tiles, end, 0);  // Kokkos chooses.
  constexpr Index threads_in_depth = 64;
  for (int axis = 2; axis < rank && !on_host; ++axis)
    tiles[axis] = std::min(tiles[axis], threads_in_depth);
  const auto product = [&](int first) {
    double result = 1;
    for (int axis = first; axis < rank; ++axis) result *= static_cast<double>(tiles[axis]);
    return result;
  };
  while (!on_host && product(2) > threads_in_depth) *std::max_element(tiles + 2, end) /= 2;
  while (product(0) > (on_host ? INT_MAX : 512)) *std::max_element(tiles, end) /= 2;
}

struct IdleTeam {
  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& /*team*/) const {}
};

template <class Space>
Kokkos::AUTO_t valid_vector_length(Kokkos::AUTO_t automatic) {
  return automatic;
}

/// The length changes no result either, and Kokkos wants a power of two.
template <class Space>
int valid_vector_length(Index requested) {
  require_at_least("vector length", requested, 1);
  const Index most = std::min<Index>(requested, TeamPolicy<Space>::vector_length_max());
  int length = 1;
  while (length <= most / 2) length *= 2;
  return length;
}

template <class Space, class Length>
Kokkos::AUTO_t valid_team_size(Kokkos::AUTO_t automatic, Length /*length*/) {
  return automatic;
}

template <class Space, class Length>
int valid_team_size(Index size, Length length) {
  require_at_least("team size", size, 1);
  const int limit = TeamPolicy<Space>(1, Kokkos::AUTO, length)
                        .team_size_max(IdleTeam(), Kokkos::ParallelForTag());
  require_at_most("team size", size, limit, Space::name());
  return static_cast<int>(size);
}

template <class Policy>
void require_scratch(Index level, Index bytes) {
  if (level != 0 && level != 1)
    raise("ValueError", format("the scratch level is {}, but must be 0 or 1", level));
  const char* what =
      level == 0 ? "scratch size in bytes at level 0" : "scratch size in bytes at level 1";
  require_at_least(what, bytes, 0);
  if (bytes > 0)
    require_at_most(what, bytes, Policy::scratch_size_max(static_cast<int>(level)),
                    Policy::execution_space::name());
}

/// A body and its reducer as one functor, the only form that every Kokkos can give a limit for.
template <class Team, class Body, class Reducer>
struct BodyWithReducer {
  using value_type = typename Reducer::value_type;

  Body body;
  Reducer reducer;

  KOKKOS_FUNCTION void operator()(const Team& team, value_type& partial) const {
    body(team, partial);
  }
  KOKKOS_FUNCTION void init(value_type& value) const { reducer.init(value); }
#if KOKKOS_VERSION < 30700
  KOKKOS_FUNCTION void join(volatile value_type& into, const volatile value_type& other) const {
    reducer.join(into, other);
  }
#else
  KOKKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    reducer.join(into, other);
  }
#endif
};

}  // namespace detail

template <class Space>
RangePolicy<Space> range(Index start, Index stop) {
  return RangePolicy<Space>(start, std::max(start, stop));
}

/// One iteration, on the instance of the space that `policy` runs on.
template <class Policy>
auto once(const Policy& policy) {
  return RangePolicy<typename Policy::execution_space>(policy.space(), 0, 1);
}

template <class Space, class... Starts, class... Stops, class... Tiles>
auto md_range_on(const Space& space, const Tuple<Starts...>& starts, const Tuple<Stops...>& stops,
                 const Tuple<Tiles...>& tiles = Tuple<>()) {
  constexpr int rank = sizeof...(Starts);
  using Policy = MDRangePolicy<Space, rank>;
  using Point = typename Policy::point_type;
  const auto lower = detail::to_point<Point>(starts, std::index_sequence_for<Starts...>());
  auto upper = detail::to_point<Point>(stops, std::index_sequence_for<Stops...>());
  auto tile =
      detail::to_point<typename Policy::tile_type>(tiles, std::index_sequence_for<Tiles...>());
  for (int axis = 0; axis < rank; ++axis) {
    upper[axis] = std::max(lower[axis], upper[axis]);
  }
  detail::fit_tiles<Space>(tile.data(), rank);
  return Policy(space, lower, upper, tile);
}

template <class Space, class... Corners>
auto md_range(const Corners&... corners) {
  return pk2cpp::md_range_on(Space(), corners...);
}

/// The team size and the vector length are numbers or Kokkos::AUTO.
template <class Space, class Size, class Length = Index>
TeamPolicy<Space> teams_on(const Space& space, Index league, Size size, Length length = 1) {
  detail::require_at_least("league size", league, 0);
  detail::require_at_most("league size", league, INT_MAX - 1, Space::name());
  const auto lanes = detail::valid_vector_length<Space>(length);
  return TeamPolicy<Space>(space, static_cast<int>(league),
                           detail::valid_team_size<Space>(size, lanes), lanes);
}

template <class Space, class... Sizes>
TeamPolicy<Space> teams(Index league, Sizes... sizes) {
  return pk2cpp::teams_on(Space(), league, sizes...);
}

template <class Policy>
Policy with_team_scratch(Policy policy, Index level, Index bytes) {
  detail::require_scratch<Policy>(level, bytes);
  return policy.set_scratch_size(static_cast<int>(level), Kokkos::PerTeam(static_cast<int>(bytes)));
}

template <class Policy>
Policy with_thread_scratch(Policy policy, Index level, Index bytes) {
  detail::require_scratch<Policy>(level, bytes);
  return policy.set_scratch_size(static_cast<int>(level),
                                 Kokkos::PerThread(static_cast<int>(bytes)));
}

/// Reserves `bytes` for each team, unless the policy has more.
template <class Policy>
Policy with_least_team_scratch(Policy policy, Index level, Index bytes) {
  // Kokkos tells only the sum of what a team and its threads have.
  const auto reserved =
      with_thread_scratch(policy, level, 0).scratch_size(static_cast<int>(level), 1);
  return with_team_scratch(policy, level, std::max(bytes, static_cast<Index>(reserved)));
}

template <class Policy>
Index given_team_size(const Policy& policy) {
  if (policy.team_size() < 1)
    raise("ValueError", "a scratch size reads 'team_size', which this policy leaves to pk.AUTO");
  return policy.team_size();
}

/// Raises unless the space can run this body in teams of the policy's size and scratch memory.
template <class Policy, class Body, class Tag>
void require_fit(const Policy& policy, const Body& body, const Tag& tag) {
  const int size = std::max(policy.team_size(), 1);  // Kokkos may not have chosen one yet.
  for (const int level : {0, 1}) {
    detail::require_scratch<Policy>(level, static_cast<Index>(policy.scratch_size(level, size)));
  }
  if (size > 1) {
    detail::require_at_most("team size", size, policy.team_size_max(body, tag),
                            Policy::execution_space::name());
  }
}

template <class Policy, class Body, class Reducer>
void require_fit(const Policy& policy, const Body& body, const Kokkos::ParallelReduceTag& tag,
                 const Reducer& reducer) {
  if constexpr (Kokkos::is_reducer<Reducer>::value) {
    require_whole_shuffles(policy);
    require_fit(policy,
                detail::BodyWithReducer<typename Policy::member_type, Body, Reducer>{body, reducer},
                tag);
  } else {
    require_fit(policy, body, tag);
  }
}

}  // namespace pk2cpp
