// Giving each worker of a host space a part of a range, whose loops the body then writes out. In
// each, `cost` is about how many short steps one iteration stands for. A range too small to pay for
// a launch runs in the calling thread.
#pragma once

#include <tuple>
#include <vector>

#include <pk2cpp/kernels/reducers.hpp>
#include <pk2cpp/schedules/accesses.hpp>
#include <pk2cpp/schedules/workers.hpp>

namespace pk2cpp {
namespace detail::shares {

/// What Kokkos Tools see a launch as.
enum class Kind { Reduce, Scan };

struct Counted {
  using value_type = int;
  Task task;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] Index worker, int& /*unused*/,
                                  [[maybe_unused]] bool is_final = true) const {
#ifndef PK2CPP_ON_DEVICE
    if (is_final) task(worker);
#endif
  }
};

/// As run_workers.
template <Kind Seen, class Space>
void run_workers_as(const char* label, const Space& space, Index workers, Task task) {
  run_workers_by(space, workers, task, [&](Task guarded) {
    auto policy = RangePolicy<Space>(space, 0, workers).set_chunk_size(1);
    int unused = 0;
    if constexpr (Seen == Kind::Reduce) {
      Kokkos::parallel_reduce(label, policy, Counted{guarded}, unused);
    } else {
      Kokkos::parallel_scan(label, policy, Counted{guarded}, unused);
    }
  });
}

template <class Where>
Index count_workers(const Where& where, Index count, Index cost) {
  constexpr double least_per_worker = 1 << 13;
  const double work = static_cast<double>(count) * static_cast<double>(cost);
  if (work < 2 * least_per_worker) return 1;
  const Index most = std::min<Index>(instance_of(where).concurrency(), count);
  return std::max<Index>(
      static_cast<Index>(std::min(work / least_per_worker, static_cast<double>(most))), 1);
}

/// No store can change a local copy of the captures, and no load from one can fail. So they stay in
/// registers, as the partial results do, and a condition around one does not stop vectorisation.
template <class Body, class... Ts>
[[gnu::noinline, gnu::flatten]] std::tuple<Ts...> run_piece(const Body& body, Index first,
                                                            Index last, Ts... partial) {
  const Body local = body;
  local(first, last, partial...);
  return {partial...};
}

/// `pieces(worker, run)` calls run(first, last) for each piece of that worker.
template <class Where, class Pieces, class Body, class... Reducers>
void run_pieces(const char* label, const Where& where, Index workers, const Pieces& pieces,
                const Body& body, const Reducers&... reducers) {
  using Totals = std::tuple<typename Reducers::value_type...>;
  Totals totals;
  std::vector<Totals> others(sizeof...(Reducers) > 0 ? static_cast<std::size_t>(workers - 1) : 0);
  const auto task = [&](Index worker) {
    Totals own{Reducers::identity()...};
    pieces(worker, [&](Index first, Index last) {
      if (first >= last) return;
      own = std::apply(
          [&](const auto&... partial) { return shares::run_piece(body, first, last, partial...); },
          own);
    });
    if (workers > 1) lines::publish();
    if constexpr (sizeof...(Reducers) > 0)
      (worker == 0 ? totals : others[static_cast<std::size_t>(worker - 1)]) = own;
  };
  if constexpr (sizeof...(Reducers) == 0) {
    detail::run_workers(label, instance_of(where), workers, task);
  } else {
    run_workers_as<Kind::Reduce>(label, instance_of(where), workers, task);
    std::tie(reducers.reference()...) = totals;
    for (const Totals& other : others)
      std::apply([&](const auto&... total) { (Reducers::fold(reducers.reference(), total), ...); },
                 other);
  }
}

template <class Reducer, int Count>
struct Parts {
  typename Reducer::value_type items[Count];

  Parts() {
    for (auto& item : items) item = Reducer::identity();
  }

  template <int Left = Count>
  auto total() {
    if constexpr (Left == 1) {
      return items[0];
    } else {
      PK2CPP_VECTORIZE
      for (int way = 0; way < Left / 2; ++way) Reducer::fold(items[way], items[way + Left / 2]);
      return total<Left / 2>();
    }
  }
};

}  // namespace detail::shares

/// Calls body(first, last, partial...) for one part of the range in each worker, and gives each
/// reducer its total.
template <class Where, class Body, class... Reducers>
void in_shares(const char* label, const Where& where, Index start, Index stop, Index cost,
               const Body& body, const Reducers&... reducers) {
  const Index count = std::max<Index>(stop - start, 0);
#ifdef PK2CPP_HOSTED
  // Launches from an interpreter already take turns, and this one is over before it can be seen.
  if constexpr (sizeof...(Reducers) > 0) {
    constexpr Index few = 1024;
    if (count > 0 && count <= few && cost == 1 && !Kokkos::Profiling::profileLibraryLoaded()) {
      std::tie(reducers.reference()...) =
          detail::shares::run_piece(body, start, stop, Reducers::identity()...);
      return;
    }
  }
#endif
  const Index workers = detail::shares::count_workers(where, count, cost);
  const auto pieces = [&](Index worker, const auto& run) {
    run(start + detail::share_start(count, worker, workers),
        start + detail::share_start(count, worker + 1, workers));
  };
  detail::shares::run_pieces(label, where, workers, pieces, body, reducers...);
}

/// Likewise, but the workers take turns at pieces, which suits iterations of unequal cost.
template <class Where, class Body, class... Reducers>
void in_turns(const char* label, const Where& where, Index start, Index stop, Index cost,
              Index multiple, const Body& body, const Reducers&... reducers) {
  constexpr Index turns = 32;
  const Index count = std::max<Index>(stop - start, 0);
  const Index workers = detail::shares::count_workers(where, count, cost);
  const Index width = workers == 1 ? count : (count / (turns * workers * multiple) + 1) * multiple;
  const auto pieces = [&](Index worker, const auto& run) {
    for (Index first = start + worker * width; first < stop; first += workers * width)
      run(first, std::min(first + width, stop));
  };
  detail::shares::run_pieces(label, where, workers, pieces, body, reducers...);
}

/// Calls body(i, partial...) with enough partial results to keep the vector units busy, and folds
/// those into the reducers' results.
template <class Body, class... Reducers>
void in_lanes(Index start, Index stop, const Body& body, const Reducers&... reducers) {
  constexpr int ways = 16;
  Index i = start;
  const auto run_rest = [&] {
    for (; i < stop; ++i) body(i, reducers.reference()...);
  };
  const auto run_whole = [&](auto... parts) {
    for (; stop - i >= ways; i += ways) {
      PK2CPP_VECTORIZE
      PK2CPP_KEEP_ROLLED
      for (int way = 0; way < ways; ++way) body(i + way, parts.items[way]...);
    }
    // The last few steps need not wait for the totals.
    run_rest();
    (Reducers::fold(reducers.reference(), parts.total()), ...);
  };
  if (stop - i >= ways) return run_whole(detail::shares::Parts<Reducers, ways>()...);
  run_rest();
}

/// How many rows of each of these views stay in the cache together, from one launch to the next.
template <class Where, class... Views>
Index rows_that_fit(const Where& where, const Views&... views) {
  constexpr Index bytes_per_worker = 1 << 21;
  constexpr Index fewest_per_worker = 4;
  const Index bytes = ((Index{sizeof(typename detail::ViewTraits<Views>::Element)} *
                        pk2cpp::size(views) / std::max<Index>(pk2cpp::extent(views, 0), 1)) +
                       ... + 1);
  return std::max(bytes_per_worker / bytes, fewest_per_worker) *
         detail::instance_of(where).concurrency();
}

}  // namespace pk2cpp
