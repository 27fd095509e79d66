// Neighbouring threads of a team, which share one iteration of a loop. On CUDA they are all or part
// of a warp. Anywhere else a group is one thread.
#pragma once

#include <pk2cpp/kernels/team.hpp>

namespace pk2cpp {
namespace detail::groups {

template <class Space>
inline constexpr int widest = 1;
#ifdef KOKKOS_ENABLE_CUDA
template <>
inline constexpr int widest<Kokkos::Cuda> = 32;
#endif

}  // namespace detail::groups

/// How many threads suit an iteration whose loops have so many steps in all: a power of two.
template <class Where>
Index group_width(const Where& /*where*/, Index steps) {
  constexpr Index fewest_steps_of_thread = 4;
  Index width = 1;
  while (width < detail::groups::widest<typename Where::execution_space> &&
         2 * width * fewest_steps_of_thread <= steps)
    width *= 2;
  return width;
}

class Group {
 public:
  KOKKOS_FUNCTION Group(int team_rank, int width) : thread_(team_rank), width_(width) {}

  KOKKOS_FUNCTION Index rank() const { return thread_ & (width_ - 1); }
  KOKKOS_FUNCTION Index size() const { return width_; }
  KOKKOS_FUNCTION bool is_leader() const { return rank() == 0; }

  KOKKOS_FUNCTION void barrier() const {
#ifdef __CUDA_ARCH__
    __syncwarp(lanes());
#endif
  }

  /// Joins the results of its threads, so that each has the same totals.
  template <class... Reducers>
  KOKKOS_FORCEINLINE_FUNCTION void join(const Reducers&... reducers) const {
    (combine(reducers), ...);
    barrier();
  }

  template <class Reducer>
  KOKKOS_FORCEINLINE_FUNCTION void combine([[maybe_unused]] const Reducer& reducer) const {
#ifdef __CUDA_ARCH__
    auto& own = reducer.reference();
    for (int distance = width_ / 2; distance > 0; distance /= 2) {
      auto other = own;
      detail::exchange_words(
          other, [&](std::uint64_t& word) { word = __shfl_xor_sync(lanes(), word, distance); });
      // Both threads take the two in one order, which matters to a NaN and to the sign of a zero.
      const bool is_first = (thread_ & distance) == 0;
      const auto second = is_first ? other : own;
      own = is_first ? own : other;
      reducer.join(own, second);
    }
#endif
  }

 private:
  KOKKOS_FUNCTION unsigned lanes() const {
    return ~0U >> (32 - width_) << (thread_ & 31 & -width_);
  }

  int thread_;
  int width_;
};

}  // namespace pk2cpp
