// Sharing loops among the workers of a host space. In each, `cost` is about how many innermost
// iterations one iteration stands for; a loop too small to pay for a launch runs in place.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include <pk2cpp/dataflow/storage.hpp>
#include <pk2cpp/reducers.hpp>

// Goes before a loop whose iterations touch nothing that another one writes.
#if defined(__NVCC__)
#define PK2CPP_VECTORIZE
#elif defined(__clang__)
// Clang warns wherever it cannot follow the advice.
#pragma clang diagnostic ignored "-Wpass-failed"
#define PK2CPP_VECTORIZE _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define PK2CPP_VECTORIZE _Pragma("GCC ivdep")
#else
#define PK2CPP_VECTORIZE
#endif

namespace pk2cpp {
namespace detail {

template <class Where>
Index workers_for(const Where& where, Index count, Index cost) {
  constexpr double least_per_worker = 1 << 14;
  const double work = static_cast<double>(count) * static_cast<double>(cost);
  if (work < 2 * least_per_worker) return 1;
  const Index most = std::min<Index>(instance_of(where).concurrency(), count);
  return std::max<Index>(
      static_cast<Index>(std::min(work / least_per_worker, static_cast<double>(most))), 1);
}

/// The task's type is erased, so that all of a program's loops share one launch to compile.
template <class Where>
void run_workers(const char* label, const Where& where, Index workers,
                 const std::function<void(Index)>& task) {
  if (workers == 1) return task(0);
  Kokkos::parallel_for(label, range_in(where, 0, workers).set_chunk_size(1),
                       [&task](Index worker) { task(worker); });
  instance_of(where).fence();
}

/// Where a worker's share of `count` iterations begins.
inline Index share_start(Index count, Index worker, Index workers) {
  return count / workers * worker + std::min(count % workers, worker);
}

/// Enough partial results to keep the vector units busy.
inline constexpr int ways = 16;

template <class Reducer>
struct Ways {
  typename Reducer::value_type parts[ways];

  Ways() {
    for (auto& part : parts) part = Reducer::identity();
  }

  auto total() {
    for (int half = ways / 2; half > 0; half /= 2) {
      for (int way = 0; way < half; ++way) Reducer::fold(parts[way], parts[way + half]);
    }
    return parts[0];
  }
};

template <class Body, class... Reducers>
inline auto fold_in_ways(Index start, Index stop, const Body& body, Ways<Reducers>... partial) {
  Index i = start;
  for (; stop - i >= ways; i += ways) {
    // GCC forgets that the iterations are independent if it unrolls before it vectorises.
    PK2CPP_VECTORIZE
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#pragma GCC unroll 4
#endif
    for (int way = 0; way < ways; ++way) body(i + way, partial.parts[way]...);
  }
  auto totals = std::make_tuple(partial.total()...);
  for (; i < stop; ++i) std::apply([&](auto&... total) { body(i, total...); }, totals);
  return totals;
}

}  // namespace detail

/// Calls body(first, last), or body(worker, first, last), for one part of the range per worker.
template <class Where, class Body>
void for_each_share(const char* label, const Where& where, Index start, Index stop, Index cost,
                    const Body& body) {
  if (start >= stop) return;
  const Index workers = detail::workers_for(where, stop - start, cost);
  const auto task = [&](Index worker) {
    const Index first = start + detail::share_start(stop - start, worker, workers);
    const Index last = start + detail::share_start(stop - start, worker + 1, workers);
    if constexpr (std::is_invocable_v<Body, Index, Index>) {
      body(first, last);
    } else {
      body(worker, first, last);
    }
  };
  detail::run_workers(label, where, workers, std::cref(task));
}

/// Calls body(first, last) for strips of the range, none wider than `widest`.
template <class Where, class Body>
void for_each_strip(const char* label, const Where& where, Index start, Index stop, Index cost,
                    Index widest, const Body& body) {
  for_each_share(label, where, start, stop, cost, [&](Index first, Index last) {
    for (; first < last; first += widest) body(first, std::min(first + widest, last));
  });
}

/// Likewise, but the workers take the strips in turn, which suits iterations of unequal cost.
template <class Where, class Body>
void deal_strips(const char* label, const Where& where, Index start, Index stop, Index cost,
                 Index widest, const Body& body) {
  if (start >= stop) return;
  const Index workers = detail::workers_for(where, stop - start, cost);
  const Index width = std::clamp<Index>((stop - start) / (4 * workers), 1, widest);
  const auto task = [&](Index worker) {
    for (Index first = start + worker * width; first < stop; first += workers * width) {
      body(first, std::min(first + width, stop));
    }
  };
  detail::run_workers(label, where, workers, std::cref(task));
}

/// Calls body(i, partial...) in the vector lanes of this worker, and gives each reducer its total.
template <class Body, class... Reducers>
void reduce_in_lanes(Index start, Index stop, const Body& body, const Reducers&... reducers) {
  std::tie(reducers.reference()...) =
      detail::fold_in_ways(start, stop, body, detail::Ways<Reducers>()...);
}

/// Likewise, in the lanes of all workers.
template <class Where, class Body, class... Reducers>
void reduce_in_shares(const char* label, const Where& where, Index start, Index stop, Index cost,
                      const Body& body, const Reducers&... reducers) {
  using Totals = std::tuple<typename Reducers::value_type...>;
  const Index count = std::max<Index>(stop - start, 0);
  const Index workers = detail::workers_for(where, count, cost);
  std::vector<Totals> others(static_cast<std::size_t>(workers - 1));
  const auto task = [&](Index worker) {
    const Totals totals = detail::fold_in_ways(
        start + detail::share_start(count, worker, workers),
        start + detail::share_start(count, worker + 1, workers), body, detail::Ways<Reducers>()...);
    if (worker == 0) {
      std::tie(reducers.reference()...) = totals;
    } else {
      others[static_cast<std::size_t>(worker - 1)] = totals;
    }
  };
  detail::run_workers(label, where, workers, std::cref(task));
  for (const Totals& totals : others) {
    std::apply([&](const auto&... total) { (Reducers::fold(reducers.reference(), total), ...); },
               totals);
  }
}

}  // namespace pk2cpp
