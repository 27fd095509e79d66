// A loop of small launches as one kernel. Its threads, the crew, all run at once, and wait for
// each other at barriers where the launches would have ended.
#pragma once

#include <atomic>

#include <pk2cpp/kernels/reducers.hpp>
#include <pk2cpp/schedules/dataflow/local_arrays.hpp>
#include <pk2cpp/schedules/teams.hpp>

namespace pk2cpp {
namespace detail::crews {

/// What a team tells the others. The first one also counts their arrivals at barriers.
struct alignas(16) Slot {
  unsigned words[4];
};

inline constexpr int most_results = 8;  // Of one loop.

/// A barrier within one team is cheaper by about as much as so many more rounds cost.
inline constexpr Index rounds_in_one_team = 8;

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

}  // namespace detail::crews

template <class Team>
class Crew {
 public:
  KOKKOS_FUNCTION Crew(const Team& team, detail::crews::Slot* slots) : team_(team), slots_(slots) {}

  KOKKOS_FUNCTION Index rank() const {
    return team_.league_rank() * team_.team_size() + team_.team_rank();
  }
  KOKKOS_FUNCTION Index size() const { return team_.league_size() * team_.team_size(); }
  KOKKOS_FUNCTION bool is_leader() const { return rank() == 0; }

  /// Afterwards each thread sees what all have stored.
  KOKKOS_FUNCTION void barrier() const {
    team_.team_barrier();
    if (team_.league_size() == 1) return;
    expected_ += static_cast<unsigned>(team_.league_size());
    if (team_.team_rank() == 0) {
      unsigned* const arrivals = slots_[0].words;
      Kokkos::memory_fence();
      Kokkos::atomic_add(arrivals, 1U);
      while (static_cast<int>(*static_cast<volatile unsigned*>(arrivals) - expected_) < 0) continue;
      Kokkos::memory_fence();
    }
    team_.team_barrier();
  }

  /// Joins the results of all threads, so that each has the same totals. It is a barrier too.
  template <class... Reducers>
  KOKKOS_FUNCTION void join(const Reducers&... reducers) const {
    static_assert(sizeof...(Reducers) <= detail::crews::most_results);
    (team_.team_reduce(reducers), ...);
    if (team_.league_size() == 1) return barrier();
    // A fast team may come to the next join while a slow one still reads from this.
    turn_ ^= 1;
    int result = 0;
    if (team_.team_rank() == 0)
      ((slot<Reducers>(result++, team_.league_rank()) = reducers.reference()), ...);
    barrier();
    result = 0;
    (gather(reducers, result++), ...);
  }

 private:
  template <class Reducer>
  KOKKOS_FUNCTION auto& slot(int result, int team) const {
    const int row = turn_ * detail::crews::most_results + result;
    return reinterpret_cast<typename Reducer::value_type&>(
        slots_[1 + row * team_.league_size() + team]);
  }

  template <class Reducer>
  KOKKOS_FUNCTION void gather(const Reducer& reducer, int result) const {
    reducer.init(reducer.reference());
    for (int team = team_.team_rank(); team < team_.league_size(); team += team_.team_size())
      reducer.join(reducer.reference(), slot<Reducer>(result, team));
    team_.team_reduce(reducer);
  }

  const Team& team_;
  detail::crews::Slot* slots_;
  mutable unsigned expected_ = 0;
  mutable int turn_ = 0;
};

template <class Where>
using CrewOf = Crew<TeamOf<Where>>;

/// Shares a loop among the crew. With reducers, it ends in a barrier and gives them their totals.
template <class Team, class Body, class... Reducers>
KOKKOS_FORCEINLINE_FUNCTION void in_crew(const Crew<Team>& crew, Index start, Index stop,
                                         const Body& body, const Reducers&... reducers) {
  (reducers.init(reducers.reference()), ...);
  for (Index i = start + crew.rank(); i < stop; i += crew.size()) body(i, reducers.reference()...);
  if constexpr (sizeof...(Reducers) > 0) crew.join(reducers...);
}

/// Whether barriers beat launches, for loops of at most so many points. `steps` is about how many
/// iterations of inner loops a point has.
template <class Where>
bool suits_one_kernel(const Where& where, Index points, Index steps) {
  const Index teams = detail::crews::Capacity<SpaceOf<Where>>::teams(detail::instance_of(where));
  const Index rounds = points / (teams * detail::chosen::large) + 1;
  return rounds <= detail::crews::rounds_in_one_team && rounds * steps <= 24;
}

/// Calls body(crew) in each thread of a crew that suits loops of so many points.
template <class Where, class Body>
void as_one_kernel(const char* label, const Where& where, Index points, const Body& body) {
  namespace crews = detail::crews;
  constexpr int large = detail::chosen::large;
  const auto space = detail::instance_of(where);
  const Index wanted = detail::walks::parts_of(points, large);
  const Index teams = wanted <= crews::rounds_in_one_team
                          ? 1
                          : std::min<Index>(wanted, crews::Capacity<SpaceOf<Where>>::teams(space));
  SharedView<unsigned, 2> words;
  if (teams > 1)
    words = local_array<unsigned>(where, "slots", 1 + teams * 2 * crews::most_results, 4);
  auto* const slots = reinterpret_cast<crews::Slot*>(words.data());
  const Kokkos::TeamPolicy<SpaceOf<Where>, Kokkos::LaunchBounds<large, 1>> policy(
      space, static_cast<int>(teams), runs_on_host<Where> ? space.concurrency() : large);
  Kokkos::parallel_for(
      label, policy,
      KOKKOS_LAMBDA(const TeamOf<Where>& team) { body(CrewOf<Where>(team, slots)); });
}

}  // namespace pk2cpp
