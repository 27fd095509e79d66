// Giving each worker of a host space a share of a loop.
#pragma once

#include <algorithm>

#include <pk2cpp/common/threads.hpp>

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

// Goes before a short loop of fixed length. GCC vectorises it worse if it unrolls it first.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__NVCC__)
#define PK2CPP_KEEP_ROLLED _Pragma("GCC unroll 4")
#else
#define PK2CPP_KEEP_ROLLED
#endif

namespace pk2cpp {
namespace detail {

/// Refers to a function of a worker's number. Its type is erased, so that all loops share one
/// launch to compile.
class Task {
 public:
  template <class Function>
  Task(const Function& function)
      : function_(&function), call_([](const void* erased, Index worker) {
          (*static_cast<const Function*>(erased))(worker);
        }) {}

  void operator()(Index worker) const { call_(function_, worker); }

 private:
  const void* function_;
  void (*call_)(const void*, Index);
};

#ifdef PK2CPP_HOSTED
void run_task(Task task, Index worker);  // So that an interpreter can interrupt it.
#else
inline void run_task(Task task, Index worker) { task(worker); }
#endif

/// `launch(task)` has Kokkos call its argument for each worker. What one throws is thrown from
/// here.
template <class Space, class Launch>
void run_workers_by(const Space& space, Index workers, Task task, const Launch& launch) {
  if (workers == 1 && !Kokkos::Profiling::profileLibraryLoaded()) {
    const auto turn = InstanceTurn(space).take();
    return run_task(task, 0);
  }
  const WholePool pool;
  FirstError error;
  launch([&](Index worker) { error.attempt(run_task, task, worker); });
  error.raise_any();
}

/// The workers may run at once, or one after another.
template <class Space>
void run_workers(const char* label, const Space& space, Index workers, Task task) {
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>;
  run_workers_by(space, workers, task, [&](Task guarded) {
    Kokkos::parallel_for(label, Policy(space, 0, workers).set_chunk_size(1), guarded);
    space.fence();
  });
}

/// Where a worker's share of `count` iterations begins.
inline Index share_start(Index count, Index worker, Index workers) {
  return count / workers * worker + std::min(count % workers, worker);
}

}  // namespace detail
}  // namespace pk2cpp
