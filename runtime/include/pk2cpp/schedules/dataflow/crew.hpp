// A loop of small launches as one kernel. Its threads, the crew, all run at once, and wait for
// each other at barriers where the launches would have ended.
#pragma once

#include <pk2cpp/kernels/reducers.hpp>
#include <pk2cpp/schedules/dataflow/groups.hpp>
#include <pk2cpp/schedules/dataflow/local_arrays.hpp>
#include <pk2cpp/schedules/teams.hpp>

namespace pk2cpp {
namespace detail::crews {

/// Room for one partial result.
struct alignas(16) Slot {
  unsigned words[4];
};

inline constexpr int most_results = 8;  // Of one loop.

/// A round gives each thread one point of a loop.
inline constexpr Index most_rounds = 8;

/// One team has cheap barriers, and its L1 cache outlasts them. That is worth some more rounds.
inline bool suits_one_team(Index rounds, Index operations) {
  return rounds <= most_rounds || (rounds <= 2 * most_rounds && rounds * operations <= 256);
}

template <class Space>
struct Capacity {
  /// How many teams are sure to run at once.
  static int teams(const Space& space);
};

template <class Space>
int Capacity<Space>::teams([[maybe_unused]] const Space& space) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::is_same_v<Space, Kokkos::Cuda>) {
    // Two crews, each half started, would wait for ever. So only one stream has large ones.
    static const cudaStream_t first = space.cuda_stream();
    if (space.cuda_stream() == first) return space.cuda_device_prop().multiProcessorCount;
  }
#endif
  return 1;
}

/// Counts one more arrival, and returns once there have been so many.
KOKKOS_INLINE_FUNCTION void meet(unsigned* arrivals, unsigned expected) {
  unsigned seen = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  // Kokkos has only full fences, which take longer.
  asm volatile("red.release.gpu.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
  do {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
  } while (static_cast<int>(seen - expected) < 0);
#else
  Kokkos::memory_fence();
  Kokkos::atomic_add(arrivals, 1U);
  do {
    seen = *static_cast<volatile unsigned*>(arrivals);
  } while (static_cast<int>(seen - expected) < 0);
  Kokkos::memory_fence();
#endif
}

template <int Batch, class Body, class... Partials>
KOKKOS_FORCEINLINE_FUNCTION void in_batches(Index i, Index stop, Index step, const Body& body,
                                            Partials&... partials) {
  for (; i + (Batch - 1) * step < stop; i += Batch * step) {
    PK2CPP_UNROLL
    for (int n = 0; n < Batch; ++n) body(i + n * step, partials...);
  }
  if constexpr (Batch > 1) in_batches<Batch / 2>(i, stop, step, body, partials...);
}

}  // namespace detail::crews

/// A crew in which a group, and not a thread, takes each iteration of a loop.
template <class Whole>
struct Groups {
  const Whole& crew;
  int width;

  KOKKOS_FUNCTION Index rank() const { return static_cast<int>(crew.rank()) / width; }
  KOKKOS_FUNCTION Index size() const { return static_cast<int>(crew.size()) / width; }

  template <class... Reducers>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Reducers&... reducers) const {
    crew.join(reducers...);
  }
};

template <class Team>
class Crew {
  using Slot = detail::crews::Slot;
  static constexpr int warp = detail::groups::widest<typename Team::execution_space>;

 public:
  /// The first of the `slots` counts the arrivals at barriers.
  KOKKOS_FUNCTION Crew(const Team& team, Slot* slots)
      : team_(team),
        of_teams_(slots),
        of_warps_(team_array<Slot>(team, 2 * team.team_size() / warp).data()) {}

  static Index scratch_bytes(int team_size) { return Index{2 * sizeof(Slot)} * (team_size / warp); }
  static Index slots(Index teams) { return 1 + teams * 2 * detail::crews::most_results; }

  KOKKOS_FUNCTION Index rank() const {
    return team_.league_rank() * team_.team_size() + team_.team_rank();
  }
  KOKKOS_FUNCTION Index size() const { return team_.league_size() * team_.team_size(); }
  KOKKOS_FUNCTION bool is_leader() const { return rank() == 0; }

  /// The one that this thread is in, and all of them.
  KOKKOS_FUNCTION Group group(Index width) const {
    return {team_.team_rank(), static_cast<int>(width)};
  }
  KOKKOS_FUNCTION Groups<Crew> groups(Index width) const {
    return {*this, static_cast<int>(width)};
  }

  /// Afterwards each thread sees what all have stored.
  KOKKOS_FUNCTION void barrier() const {
    team_.team_barrier();
    if (team_.league_size() == 1) return;
    expected_ += static_cast<unsigned>(team_.league_size());
    if (team_.team_rank() == 0) detail::crews::meet(of_teams_[0].words, expected_);
    team_.team_barrier();
  }

  /// Joins the results of all threads, so that each has the same totals. It is a barrier too.
  template <class... Reducers>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Reducers&... reducers) const {
    static_assert(sizeof...(Reducers) <= detail::crews::most_results);
    (join_team(reducers), ...);
    const Index teams = team_.league_size();
    if (teams == 1) return;
    Slot* const rows = of_teams_ + 1 + teams * detail::crews::most_results * (teams_turn_ ^= 1);
    int row = 0;
    if (team_.team_rank() == 0) (post(reducers, rows[row++ * teams + team_.league_rank()]), ...);
    barrier();
    row = 0;
    (gather(reducers, rows + row++ * teams, teams), ...);
  }

 private:
  template <class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void join_team(const Reducer& reducer) const {
    const Index warps = team_.team_size() / warp;
    Slot* const row = of_warps_ + (warps_turn_ ^= 1) * warps;
    group(warp).combine(reducer);
    if (group(warp).is_leader()) post(reducer, row[team_.team_rank() / warp]);
    team_.team_barrier();
    gather(reducer, row, warps);
  }

  template <class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION static void post(const Reducer& reducer, Slot& slot) {
    reinterpret_cast<typename Reducer::value_type&>(slot) = reducer.reference();
  }

  template <class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void gather(const Reducer& reducer, const Slot* row,
                                          Index count) const {
    reducer.init(reducer.reference());
    for (int at = team_.team_rank() % warp; at < count; at += warp) {
      reducer.join(reducer.reference(),
                   reinterpret_cast<const typename Reducer::value_type&>(row[at]));
    }
    group(warp).combine(reducer);
  }

  const Team& team_;
  // Each has two halves, used in turn: a fast thread may come to the next join while a slow one
  // still reads from this.
  Slot* of_teams_;
  Slot* of_warps_;
  mutable int teams_turn_ = 0;
  mutable int warps_turn_ = 0;
  mutable unsigned expected_ = 0;
};

template <class Where>
using CrewOf = Crew<TeamOf<Where>>;

/// Shares a loop among a crew, its groups, or the threads of one group. With reducers, it ends in a
/// barrier and gives them their totals. A thread takes a `Batch` of iterations at once, so that
/// their loads overlap.
template <int Batch = 1, class Members, class Body, class... Reducers>
KOKKOS_FORCEINLINE_FUNCTION void in_crew(const Members& members, Index start, Index stop,
                                         const Body& body, const Reducers&... reducers) {
  (reducers.init(reducers.reference()), ...);
  detail::crews::in_batches<Batch>(start + members.rank(), stop, members.size(), body,
                                   reducers.reference()...);
  if constexpr (sizeof...(Reducers) > 0) members.join(reducers...);
}

/// Starts to fetch an element for a later step, if the view has it.
template <class V, class... Indices>
KOKKOS_FORCEINLINE_FUNCTION void read_ahead([[maybe_unused]] const V& view,
                                            [[maybe_unused]] Indices... indices) {
#ifdef __CUDA_ARCH__
  const Index all[] = {static_cast<Index>(indices)...};
  int is_inside = 1;
  Index offset = 0;
  for (int axis = 0; axis < static_cast<int>(sizeof...(Indices)); ++axis) {
    is_inside &=
        static_cast<std::uint64_t>(all[axis]) < static_cast<std::uint64_t>(view.extent(axis));
    offset += all[axis] * pk2cpp::stride(view, axis);
  }
  // A branch would keep the loads around it apart.
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p prefetch.global.L1 [%0]; }"
               :
               : "l"(view.data() + offset), "r"(is_inside));
#endif
}

/// Whether barriers beat launches, for loops that can use at most so many threads. `steps` is about
/// how many iterations of inner loops a thread has for each of its points.
template <class Where>
bool suits_one_kernel(const Where& where, Index threads, Index steps) {
  const Index teams = detail::crews::Capacity<SpaceOf<Where>>::teams(detail::instance_of(where));
  const Index rounds = threads / (teams * detail::chosen::large) + 1;
  return rounds <= detail::crews::most_rounds && rounds * steps <= 24;
}

/// Calls body(crew) in each thread of a crew that suits such loops, with about so many operations
/// for each point.
template <class Where, class Body>
void as_one_kernel(const char* label, const Where& where, Index threads, Index operations,
                   const Body& body) {
  namespace crews = detail::crews;
  constexpr int large = detail::chosen::large;
  const auto space = detail::instance_of(where);
  const Index wanted = detail::walks::parts_of(threads, large);
  const Index teams = crews::suits_one_team(wanted, operations)
                          ? 1
                          : std::min<Index>(wanted, crews::Capacity<SpaceOf<Where>>::teams(space));
  SharedView<unsigned, 2> words;
  if (teams > 1) words = local_array<unsigned>(where, "slots", CrewOf<Where>::slots(teams), 4);
  auto* const slots = reinterpret_cast<crews::Slot*>(words.data());
  const int size = runs_on_host<Where> ? space.concurrency() : large;
  Kokkos::TeamPolicy<SpaceOf<Where>, Kokkos::LaunchBounds<large, 1>> policy(
      space, static_cast<int>(teams), size);
  policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(CrewOf<Where>::scratch_bytes(size)) +
                                             detail::chosen::alignment));
  Kokkos::parallel_for(
      label, policy,
      KOKKOS_LAMBDA(const TeamOf<Where>& team) { body(CrewOf<Where>(team, slots)); });
}

}  // namespace pk2cpp
