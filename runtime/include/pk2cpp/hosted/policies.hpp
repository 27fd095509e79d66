// The policies that kernel.hpp declares, for each space of this Kokkos. Part of the runtime.
#pragma once

#include <pk2cpp/hosted/kernel.hpp>

namespace pk2cpp::hosted {

template <class Space>
Space instance_of(const pk2cpp_policy& policy) {
  return policy.instance != nullptr ? *static_cast<const Space*>(policy.instance) : Space();
}

template <class Space>
RangePolicy<Space> range(const pk2cpp_policy& policy) {
  return {instance_of<Space>(policy), policy.begin[0], std::max(policy.begin[0], policy.end[0])};
}

template <class Space, int Rank>
MDRangePolicy<Space, Rank> md_range(const pk2cpp_policy& policy) {
  using Policy = MDRangePolicy<Space, Rank>;
  typename Policy::point_type lower;
  typename Policy::point_type upper;
  typename Policy::tile_type tile;
  for (int axis = 0; axis < Rank; ++axis) {
    lower[axis] = policy.begin[axis];
    upper[axis] = std::max(policy.begin[axis], policy.end[axis]);
    tile[axis] = policy.tile[axis];
  }
  detail::fit_tiles<Space>(tile.data(), Rank);
  return Policy(instance_of<Space>(policy), lower, upper, tile);
}

template <class Space>
TeamPolicy<Space> teams(const pk2cpp_policy& policy, bool has_lanes, int automatic_lanes) {
  detail::require_at_least("league size", policy.end[0], 0);
  detail::require_at_most("league size", policy.end[0], INT_MAX - 1, Space::name());
  const auto with_lanes = [&](int lanes) {
    const Space space = instance_of<Space>(policy);
    const int league = static_cast<int>(policy.end[0]);
    if (policy.any_team_size) return TeamPolicy<Space>(space, league, Kokkos::AUTO, lanes);
    return TeamPolicy<Space>(space, league, detail::valid_team_size<Space>(policy.team_size, lanes),
                             lanes);
  };
  // With more lanes, a team of a given size might not fit.
  const Index chosen = policy.any_team_size ? automatic_lanes : 1;
  const int asked =
      detail::valid_vector_length<Space>(policy.any_vector_length ? chosen : policy.vector_length);
  TeamPolicy<Space> result = with_lanes(has_lanes ? asked : 1);
  for (const int level : {0, 1}) {
    const auto [per_team, per_thread] = policy.scratch[level];
    if (per_team != 0) result = with_team_scratch(result, level, per_team);
    if (per_thread != 0) result = with_thread_scratch(result, level, per_thread);
  }
  return result;
}

inline void scratch_limit(const char* name, int level, std::int64_t* bytes) {
  const auto ask = [&](auto* space) {
    using Space = std::remove_pointer_t<decltype(space)>;
    if (std::string_view(name) == Space::name())
      *bytes = TeamPolicy<Space>::scratch_size_max(level);
  };
  ask(static_cast<Kokkos::DefaultExecutionSpace*>(nullptr));
  ask(static_cast<Kokkos::DefaultHostExecutionSpace*>(nullptr));
#ifdef KOKKOS_ENABLE_SERIAL
  ask(static_cast<Kokkos::Serial*>(nullptr));
#endif
}

#define PK2CPP_INSTANTIATE(Space)                                            \
  template RangePolicy<Space> range<Space>(const pk2cpp_policy&);            \
  template MDRangePolicy<Space, 2> md_range<Space, 2>(const pk2cpp_policy&); \
  template MDRangePolicy<Space, 3> md_range<Space, 3>(const pk2cpp_policy&); \
  template MDRangePolicy<Space, 4> md_range<Space, 4>(const pk2cpp_policy&); \
  template MDRangePolicy<Space, 5> md_range<Space, 5>(const pk2cpp_policy&); \
  template MDRangePolicy<Space, 6> md_range<Space, 6>(const pk2cpp_policy&); \
  template TeamPolicy<Space> teams<Space>(const pk2cpp_policy&, bool, int);

#ifdef KOKKOS_ENABLE_SERIAL
PK2CPP_INSTANTIATE(Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
PK2CPP_INSTANTIATE(Kokkos::OpenMP)
#endif
#ifdef KOKKOS_ENABLE_THREADS
PK2CPP_INSTANTIATE(Kokkos::Threads)
#endif
#ifdef KOKKOS_ENABLE_CUDA
PK2CPP_INSTANTIATE(Kokkos::Cuda)
#endif

#undef PK2CPP_INSTANTIATE

}  // namespace pk2cpp::hosted

#ifdef KOKKOS_ENABLE_OPENMP
template void pk2cpp::detail::run_workers(const char*, const Kokkos::OpenMP&, Index, Task);
template void pk2cpp::detail::shares::run_workers_as<pk2cpp::detail::shares::Kind::Reduce>(
    const char*, const Kokkos::OpenMP&, Index, Task);
template void pk2cpp::detail::shares::run_workers_as<pk2cpp::detail::shares::Kind::Scan>(
    const char*, const Kokkos::OpenMP&, Index, Task);
#endif
