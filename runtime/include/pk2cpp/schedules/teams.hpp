// The team policies that schedules choose for a GPU, and the scratch memory that they reserve. On
// a CPU a team is one thread with one lane, and the same code is right.
#pragma once

#include <pk2cpp/kernels/team.hpp>
#include <pk2cpp/schedules/dataflow/storage.hpp>
#include <pk2cpp/schedules/walk.hpp>

namespace pk2cpp {

template <class Where>
using TeamOf = typename TeamPolicy<SpaceOf<Where>>::member_type;

namespace detail::chosen {

inline constexpr int large = 512;
inline constexpr int alignment = 16;

template <class T, class Memory, class... Extents>
KOKKOS_FORCEINLINE_FUNCTION auto take(const Memory& memory, Extents... extents) {
  constexpr int rank = sizeof...(Extents);
  const Index lengths[] = {static_cast<Index>(extents)...};
  Index strides[rank] = {};
  Index count = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = count;
    count *= lengths[axis];
  }
  const Index bytes = walks::parts_of(count * Index{sizeof(T)}, alignment) * alignment;
  void* data = memory.get_shmem_aligned(bytes, alignment);
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(data));
  data = __builtin_assume_aligned(data, alignment);
#endif
  return Subview<T, rank, rank - 1>(static_cast<T*>(data), lengths, strides);
}

template <class Space, std::size_t... Axes, class... Bounds>
Domain<Space, sizeof...(Axes)> between(const Space& space, const Tuple<Bounds...>& starts,
                                       const Tuple<Bounds...>& stops,
                                       std::index_sequence<Axes...> /*all*/) {
  return {space, {pk2cpp::get<Axes>(starts)...}, {pk2cpp::get<Axes>(stops)...}};
}

}  // namespace detail::chosen

template <class Where, class... Bounds>
auto domain(const Where& where, const Tuple<Bounds...>& starts, const Tuple<Bounds...>& stops) {
  return detail::chosen::between(detail::instance_of(where), starts, stops,
                                 std::index_sequence_for<Bounds...>());
}

/// Teams with at least `count` threads in all, each of which has a warp of vector lanes. Told that
/// `Resident` teams on each processor are enough, a compiler spends registers on loading ahead.
template <int Resident, class Where>
auto warps(const Where& where, Index count, Index bytes_per_warp) {
  constexpr int lanes = runs_on_host<Where> ? 1 : 32;
  constexpr int size = runs_on_host<Where> ? 1 : 4;
  using Policy = Kokkos::TeamPolicy<SpaceOf<Where>, Kokkos::LaunchBounds<size * lanes, Resident>>;
  Policy policy(detail::instance_of(where), static_cast<int>(detail::walks::parts_of(count, size)),
                size, lanes);
  if (bytes_per_warp > 0)
    policy.set_scratch_size(
        0, Kokkos::PerThread(static_cast<int>(bytes_per_warp) + detail::chosen::alignment));
  return policy;
}

template <class Where>
auto large_teams(const Where& where, Index count, Index bytes_per_team) {
  constexpr int size = runs_on_host<Where> ? 1 : detail::chosen::large;
  using Policy = Kokkos::TeamPolicy<SpaceOf<Where>, Kokkos::LaunchBounds<size>>;
  return Policy(detail::instance_of(where), static_cast<int>(count), size)
      .set_scratch_size(
          0, Kokkos::PerTeam(static_cast<int>(bytes_per_team) + detail::chosen::alignment));
}

/// How many large teams the space runs at once.
template <class Where>
Index resident_teams(const Where& where) {
  return detail::walks::parts_of(detail::instance_of(where).concurrency(),
                                 runs_on_host<Where> ? 1 : detail::chosen::large);
}

template <class T, class Team, class... Extents>
KOKKOS_FORCEINLINE_FUNCTION auto warp_array(const Team& team, Extents... extents) {
  return detail::chosen::take<T>(team.thread_scratch(0), extents...);
}

template <class T, class Team, class... Extents>
KOKKOS_FORCEINLINE_FUNCTION auto team_array(const Team& team, Extents... extents) {
  return detail::chosen::take<T>(team.team_scratch(0), extents...);
}

}  // namespace pk2cpp
