// What Kokkos's own ranges lack: the order of the indices, several iterations at a time, and small
// launches that start no threads. None of this depends on what a body does.
#pragma once

#include <algorithm>
#include <utility>

#include <pk2cpp/common/threads.hpp>
#include <pk2cpp/kernels/bounds.hpp>
#include <pk2cpp/libraries/library.hpp>
#include <pk2cpp/schedules/footprint.hpp>

namespace pk2cpp {

/// The position of the index that changes fastest, and that of one with which it forms tiles.
template <int Fastest, int Across = Fastest>
struct Along {
  static constexpr bool has_tiles = Fastest != Across;

  /// Level 0 changes fastest.
  static constexpr int level_of(int index, int rank) {
    const auto key = [rank](int of) {
      return of == Fastest ? -2 : of == Across ? -1 : Fastest == 0 ? of : rank - of;
    };
    int level = 0;
    for (int other = 0; other < rank; ++other) level += key(other) < key(index) ? 1 : 0;
    return level;
  }
};

/// About how many one iteration has, or 0 if there is no telling. Only speed depends on it.
template <int Count>
struct Operations {
  static constexpr bool are_few = Count > 0 && Count <= 64;
  static constexpr bool need_few_registers = Count > 0 && Count <= 200;

  /// Such a launch is over before other threads would have started.
  static bool are_brief(Index iterations) {
    return Count > 0 && iterations < (1 << 14) / std::max(Count, 1) &&
           !Kokkos::Profiling::profileLibraryLoaded();
  }
};

/// A box of indices in a space, which costs less to make than an MDRangePolicy.
template <class Space, int Rank>
struct Domain {
  using execution_space = Space;

  Space instance;
  Index m_lower[Rank];
  Index m_upper[Rank];

  const Space& space() const { return instance; }
};

namespace detail::walks {

template <class Policy>
inline constexpr int box_rank = md_rank<Policy>;
template <class Space, int Rank>
inline constexpr int box_rank<Domain<Space, Rank>> = Rank;

template <class V, class = void>
inline constexpr bool is_left = unit_axis<V> == 0;
template <class V>
inline constexpr bool is_left<V, std::void_t<typename V::array_layout>> =
    std::is_same_v<typename V::array_layout, Kokkos::LayoutLeft>;

KOKKOS_INLINE_FUNCTION constexpr Index parts_of(Index count, Index length) {
  return (count + length - 1) / length;
}

/// Divides numbers below 2 ** 31 by multiplying, since a GPU has no instruction that divides.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(Index value) {
    const auto divisor = static_cast<std::uint64_t>(std::clamp<Index>(value, 1, INT32_MAX));
    while (std::uint64_t{1} << (shift_ - 31) < divisor) ++shift_;
    factor_ = static_cast<std::uint32_t>(((std::uint64_t{1} << shift_) + divisor - 1) / divisor);
  }

  KOKKOS_FORCEINLINE_FUNCTION friend std::uint32_t operator/(std::uint32_t number,
                                                             const Divisor& by) {
    return static_cast<std::uint32_t>(std::uint64_t{number} * by.factor_ >> by.shift_);
  }

 private:
  std::uint32_t factor_ = 0;
  int shift_ = 31;
};

template <int Rank, class Number = Index>
struct Place {
  Number at[Rank];

  KOKKOS_FORCEINLINE_FUNCTION Place moved(int level, Number distance) const {
    Place place = *this;
    place.at[level] += distance;
    return place;
  }

  KOKKOS_FUNCTION Index product() const {
    Index count = 1;
    for (const Index extent : at) count *= extent;
    return count;
  }

  /// The point at `position` in a box of these extents, which are also given as divisors.
  template <class Count, class Divisors>
  KOKKOS_FORCEINLINE_FUNCTION Place point(Count position, const Divisors& divisors) const {
    Place found = {};
    for (int level = 0; level < Rank - 1; ++level) {
      const Count rest = position / divisors[level];
      found.at[level] = position - rest * static_cast<Count>(at[level]);
      position = rest;
    }
    found.at[Rank - 1] = position;
    return found;
  }
};

/// A body, and the box of its indices by level.
template <class Order, class Body, class Indices>
struct Points;

template <class Order, class Body, int... Indices>
struct Points<Order, Body, std::integer_sequence<int, Indices...>> {
  static constexpr int rank = sizeof...(Indices);
  template <int Of>
  static constexpr int level = Order::level_of(Of, rank);

  Body body;
  Place<rank> start = {};
  Place<rank> extents = {};

  Points(const Body& given, const Place<rank>& lower, const Place<rank>& upper) : body(given) {
    ((start.at[level<Indices>] = lower.at[Indices]), ...);
    ((extents.at[level<Indices>] = std::max<Index>(upper.at[Indices] - lower.at[Indices], 0)), ...);
  }

  template <class Number, class... Partial>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Place<rank, Number>& offsets,
                                       Partial&... partial) const {
    body((start.at[level<Indices>] + offsets.at[level<Indices>])..., partial...);
  }
};

/// Each worker of a CPU takes a share of the lines, or of the tiles.
template <class Order, class Length, class Reducer, class Box>
struct InLines : Box {
  using Box::Box;
  using Offsets = Place<Box::rank>;
  static constexpr Index side = 64;

  template <class Policy>
  void divide(const Policy& policy) {
    workers = std::clamp<Index>(this->extents.product(), 1, policy.space().concurrency());
    turn = InstanceTurn(policy.space());
  }

  template <class Policy>
  auto range(const Policy& policy) const {
    using Range = Kokkos::RangePolicy<typename Policy::execution_space, Kokkos::IndexType<Index>>;
    return Range(policy.space(), 0, workers).set_chunk_size(1);
  }

  template <class... Partial>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] Index worker,
                                  [[maybe_unused]] Partial&... partial) const {
#ifndef PK2CPP_ON_DEVICE
    run_share(*this, worker, workers, partial...);
#endif
  }

  /// No store can change a local copy of the walk, so its fields may stay in registers.
  template <class... Partial>
  [[gnu::noinline, gnu::flatten]] static void run_share(const InLines& shared, Index worker,
                                                        Index count, Partial&... partial) {
    const InLines self = shared;
    Offsets box = self.extents;
    if constexpr (Order::has_tiles) {
      for (const int level : {0, 1}) box.at[level] = parts_of(box.at[level], side);
    }
    const Index size = box.product();
    Index position = size / count * worker + std::min(size % count, worker);
    const Index end = position + size / count + (worker < size % count ? 1 : 0);
    if (position == end) return;
    for (Offsets first = box.point(position, box.at); position < end;) {
      const Index length = std::min(end - position, box.at[0] - first.at[0]);
      if constexpr (Order::has_tiles) {
        for (Index n = 0; n < length; ++n) self.run_tile(first.moved(0, n), partial...);
      } else {
        self.run_line(first, length, partial...);
      }
      position += length;
      first.at[0] = 0;
      for (int level = 1; level < Box::rank && ++first.at[level] == box.at[level]; ++level)
        first.at[level] = 0;
    }
  }

  template <class... Partial>
  void run_tile(Offsets first, Partial&... partial) const {
    for (const int level : {0, 1}) first.at[level] *= side;
    const Index width = std::min(this->extents.at[0] - first.at[0], side);
    for (Index row = 0; row < std::min(this->extents.at[1] - first.at[1], side); ++row)
      run_line(first.moved(1, row), width, partial...);
  }

  void run_line(const Offsets& first, Index length) const {
    for (Index i = 0; i < length; ++i) this->run(first.moved(0, i));
  }

  /// With one partial result, each step would wait for the one before.
  template <class T>
  void run_line(const Offsets& first, Index length, T& partial) const {
    constexpr int ways = sizeof(T) > 8 ? 4 : sizeof(T) > 4 ? 16 : 32;
    T total = partial;
    Index i = 0;
    if constexpr (Length::are_few) {
      if (length >= ways) {
        T parts[ways];
        for (T& part : parts) part = Reducer::identity();
        for (; length - i >= ways; i += ways) {
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#pragma GCC unroll 4
#endif
          for (int way = 0; way < ways; ++way) this->run(first.moved(0, i + way), parts[way]);
        }
        for (int half = ways / 2; half > 0; half /= 2) {
          for (int way = 0; way < half; ++way) Reducer::fold(parts[way], parts[way + half]);
        }
        Reducer::fold(total, parts[0]);
      }
    }
    for (; i < length; ++i) this->run(first.moved(0, i), total);
    partial = total;
  }

  Index workers = 1;
  InstanceTurn turn;
};

/// These releases give each thread of a parallel_for one index, but in a loop. A compiler that sees
/// the loop end here keeps nothing in registers for a next turn, so more threads run at once.
KOKKOS_FORCEINLINE_FUNCTION void end_thread() {
#if defined(__CUDA_ARCH__) && KOKKOS_VERSION < 50100 && \
    !defined(KOKKOS_IMPL_DEBUG_CUDA_SERIAL_EXECUTION)
  asm volatile("exit;");
  __builtin_unreachable();
#endif
}

/// Neighbouring threads of a GPU take neighbouring points, and each takes a batch of short
/// iterations. They count in 32 bits, since finding a point can otherwise cost more than a body.
template <class Order, class Length, class Reducer, class Box>
struct InThreads : Box {
  using Box::Box;
  using Count = std::uint32_t;
  using Offsets = Place<Box::rank, Count>;
  static constexpr int rank = Box::rank;
  static constexpr int warp = 32;
  static constexpr int most_batch = Length::are_few ? 4 : 1;

  /// A warp covers `across` values of level 0 and `down` of level 1: in a tile, whole sectors of
  /// both.
  static constexpr int across = Order::has_tiles ? 8 : warp;
  static constexpr int down = warp / across;

  /// From one iteration of a batch to the next.
  static constexpr int level = rank == 1 ? 0 : 1;
  static constexpr int gap = rank == 1 ? warp : down;

  template <class Policy>
  void divide(const Policy& /*policy*/) {
    constexpr Index plenty = 1 << 19;
    Place<rank> sides = this->extents;
    const Index size = sides.product();
    batch = size >= plenty && sides.at[level] >= 2 * most_batch * gap ? most_batch : 1;
    if constexpr (rank == 1) {
      sides.at[0] = parts_of(sides.at[0], Index{batch} * warp) * warp;
    } else {
      lead = 0;
      // Whole, aligned warps waste a few threads in each line, so it must be a long one.
      if (Order::has_tiles || sides.at[0] >= Index{8} * warp) {
        lead = static_cast<Count>(this->start.at[0] & (across - 1));
        sides.at[0] = parts_of(sides.at[0] + lead, across) * warp;
      }
      sides.at[1] = parts_of(sides.at[1], Index{batch} * gap);
    }
    threads = size > 0 ? sides.product() : 0;
    for (int each = 0; each < rank; ++each) {
      grid.at[each] = static_cast<Count>(sides.at[each]);
      divisors[each] = Divisor(sides.at[each]);
    }
  }

  bool fits_one_launch() const { return std::max(threads, this->extents.product()) <= 1 << 30; }

  template <class Policy>
  auto range(const Policy& policy) const {
    // Told that half the threads are enough, a compiler spends registers on loading ahead.
    using Bounds = std::conditional_t<std::is_void_v<Reducer> && Length::need_few_registers,
                                      Kokkos::LaunchBounds<128, 8>, Kokkos::LaunchBounds<>>;
    using Range =
        Kokkos::RangePolicy<typename Policy::execution_space, Kokkos::IndexType<int>, Bounds>;
    return Range(policy.space(), 0, static_cast<int>(threads));
  }

  template <class... Partial>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int thread, Partial&... partial) const {
    const Offsets first = locate(static_cast<Count>(thread));
    if (rank == 1 || exists(first, 0)) run_batch(first, partial...);
    if constexpr (sizeof...(Partial) == 0) end_thread();
  }

  KOKKOS_FORCEINLINE_FUNCTION Offsets locate(Count thread) const {
    const Count size = most_batch == 1 ? 1 : batch;
    if constexpr (rank == 1) {
      const Count lane = thread % warp;
      return {{(thread - lane) * size + lane}};
    } else {
      Offsets point = grid.point(thread, divisors);
      const Count column = point.at[0];
      point.at[0] = column / warp * across + column % across - lead;  // It may wrap.
      point.at[1] = point.at[1] * size * gap + column % warp / across;
      return point;
    }
  }

  template <class... Partial>
  KOKKOS_FORCEINLINE_FUNCTION void run_batch(const Offsets& first, Partial&... partial) const {
    if constexpr (most_batch == 1) {
      if (exists(first, level)) this->run(first, partial...);
    } else if (batch > 1 && exists(first.moved(level, (most_batch - 1) * gap), level)) {
      PK2CPP_UNROLL
      for (Count n = 0; n < most_batch; ++n) this->run(first.moved(level, n * gap), partial...);
    } else {
#ifdef PK2CPP_ON_DEVICE
#pragma unroll 1
#endif
      for (Count n = 0; n < batch; ++n) {
        const Offsets point = first.moved(level, n * gap);
        if (exists(point, level)) this->run(point, partial...);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool exists(const Offsets& point, int along) const {
    return point.at[along] < static_cast<Count>(this->extents.at[along]);
  }

  Offsets grid = {};  // Has a point for each thread.
  Divisor divisors[rank];
  Index threads = 0;
  Count batch = 1;
  Count lead = 0;  // How many threads of a line come before its first point.
};

template <class Body, class T, class = void>
inline constexpr bool has_ending = false;
template <class Body, class T>
inline constexpr bool
    has_ending<Body, T, decltype(std::declval<const Body&>().final(std::declval<T&>()))> = true;

inline constexpr const char* part_label = "pk2cpp::part_of_a_large_launch";

/// A way through the points, with what Kokkos asks of a functor that reduces.
template <class Way, class Length, class Reducer, bool OnHost>
struct Walk : Way {
  using Way::Way;
  using value_type = typename Reducer::value_type;

  KOKKOS_FUNCTION void init(value_type& value) const { value = Reducer::identity(); }
  KOKKOS_FUNCTION void join(Partial<value_type>& into, const Partial<value_type>& other) const {
    pk2cpp::fold<Reducer>(into, other);
  }
  KOKKOS_FUNCTION void final([[maybe_unused]] value_type& result) const {
    if constexpr (!OnHost) {
      if (has_earlier) Reducer::fold(result, earlier);
    }
    if constexpr (has_ending<decltype(this->body), value_type>) {
      if (is_last) this->body.final(result);
    }
  }

  /// Runs a copy that has another box of the launch, and so takes over what came earlier.
  template <class Policy>
  void run_first(Walk part, const Policy& policy) {
    part.is_last = false;
    Kokkos::parallel_reduce(part_label, part.range(policy), part, earlier);
    has_earlier = true;
  }

  /// `result` is a value or a view of rank 0.
  template <class Result>
  bool ran_in_place([[maybe_unused]] Result& result) const {
    if constexpr (OnHost) {
      if (Length::are_brief(this->extents.product())) {
        const auto held = this->turn.take();
        value_type total = Reducer::identity();
        Way::run_share(*this, 0, 1, total);
        final(total);
        if constexpr (std::is_same_v<Result, value_type>) {
          result = total;
        } else {
          *result.data() = total;
        }
        return true;
      }
    }
    return false;
  }

  value_type earlier = {};  // The result of the parts that have run.
  bool has_earlier = false;
  bool is_last = true;
};

template <class Way, class Length, bool OnHost>
struct Walk<Way, Length, void, OnHost> : Way {
  using Way::Way;

  template <class Policy>
  void run_first(const Walk& part, const Policy& policy) {
    Kokkos::parallel_for(part_label, part.range(policy), part);
  }

  bool ran_in_place() const {
    if constexpr (OnHost) {
      if (Length::are_brief(this->extents.product())) {
        const auto held = this->turn.take();
        Way::run_share(*this, 0, 1);
        return true;
      }
    }
    return false;
  }
};

/// Launches halves of the box until what is left of it has few enough points for 32 bits.
template <class Walk, class Policy>
void cut_to_fit(Walk& walk, const Policy& policy) {
  while (!walk.fits_one_launch()) {
    const auto level =
        std::max_element(walk.extents.at, walk.extents.at + Walk::rank) - walk.extents.at;
    Walk half = walk;
    half.extents.at[level] /= 2;
    walk.start.at[level] += half.extents.at[level];
    walk.extents.at[level] -= half.extents.at[level];
    half.divide(policy);
    walk.divide(policy);
    cut_to_fit(half, policy);
    walk.run_first(half, policy);
  }
}

}  // namespace detail::walks

template <class V>
inline constexpr bool is_column_major = detail::walks::is_left<V>;

/// A functor that calls the body for each point of the policy. Launch it over its own `range`,
/// at once: on a GPU, parts of a very large box have run already.
/// Serial keeps the order of nested loops, as Python does.
template <class Order, class Length = Operations<0>, class Reducer = void, class Policy, class Body>
auto walk(const Policy& policy, const Body& body) {
  namespace walks = detail::walks;
  using Space = typename Policy::execution_space;
  constexpr int rank = std::max(walks::box_rank<Policy>, 1);
  constexpr bool on_host = detail::is_host_space<Space>;
  using Taken = std::conditional_t<detail::is_serial<Space>, Along<rank - 1>, Order>;
  using Box = walks::Points<Taken, Body, std::make_integer_sequence<int, rank>>;
  using Way = std::conditional_t<on_host, walks::InLines<Taken, Length, Reducer, Box>,
                                 walks::InThreads<Taken, Length, Reducer, Box>>;
  walks::Place<rank> lower = {};
  walks::Place<rank> upper = {};
  for (int axis = 0; axis < rank; ++axis) {
    lower.at[axis] = pk2cpp::start_of(policy, axis);
    upper.at[axis] = pk2cpp::stop_of(policy, axis);
  }
  walks::Walk<Way, Length, Reducer, on_host> made(body, lower, upper);
  made.divide(policy);
  if constexpr (!on_host) walks::cut_to_fit(made, policy);
  return made;
}

/// Runs a brief launch over a range in the calling thread, and says whether it did.
template <class Length, class Policy, class Body>
bool ran_in_place([[maybe_unused]] const Policy& policy, [[maybe_unused]] const Body& body) {
  if constexpr (detail::is_host_space<typename Policy::execution_space>) {
    const Index stop = pk2cpp::stop_of(policy, 0);
    if (Length::are_brief(stop - pk2cpp::start_of(policy, 0))) {
      const auto held = detail::InstanceTurn(policy.space()).take();
      for (Index i = pk2cpp::start_of(policy, 0); i < stop; ++i) body(i);
      return true;
    }
  }
  return false;
}

}  // namespace pk2cpp
