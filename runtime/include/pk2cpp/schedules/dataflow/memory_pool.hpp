// Memory for local arrays. What is freed is kept for the next, since a new allocation costs a page
// fault for each page, and on a GPU a wait.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include <pk2cpp/common/errors.hpp>
#include <pk2cpp/schedules/dataflow/storage.hpp>

namespace pk2cpp::detail {

struct Allocation {
  void* memory;
  std::size_t bytes;
  const void* queue;  // Of a GPU. Work in one queue runs in order, so it may reuse this at once.
  void (*recycle)(Allocation*);
  std::atomic<int> holders{1};

  void drop() {
    if (--holders == 0) recycle(this);
  }
};

template <class Space>
class MemoryPool {
 public:
  static Allocation* take(const Space& space, std::size_t bytes, const char* name);

 private:
  static constexpr std::size_t always_kept = std::size_t{32} << 20;

  MemoryPool() {
    Kokkos::push_finalize_hook([this] {
      const std::lock_guard lock(mutex_);
      shrink(0);
      is_closed_ = true;
    });
  }

  static MemoryPool& only() {
    static auto* const pool = new MemoryPool;  // Its arrays may outlive all static objects.
    return *pool;
  }

  static const void* queue_of([[maybe_unused]] const Space& space) {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::is_same_v<Space, Kokkos::Cuda>) return space.cuda_stream();
#endif
    if constexpr (!is_host_space<Space>) Kokkos::fence();
    return nullptr;
  }

  static void* allocate([[maybe_unused]] const Space& space, std::size_t bytes) {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::is_same_v<Space, Kokkos::Cuda>) {
      const OnDevice current(space.cuda_device());
      void* memory = nullptr;
      if (cudaMalloc(&memory, bytes) != cudaSuccess) cudaGetLastError();
      return memory;
    }
#endif
    try {
      return typename Space::memory_space().allocate(bytes);
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  static void deallocate(const Allocation& allocation) {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (std::is_same_v<Space, Kokkos::Cuda>)
      return static_cast<void>(cudaFree(allocation.memory));
#endif
    typename Space::memory_space().deallocate(allocation.memory, allocation.bytes);
  }

  static void recycle(Allocation* allocation) {
    MemoryPool& pool = only();
    const std::lock_guard lock(pool.mutex_);
    pool.used_ -= allocation->bytes;
    pool.idle_bytes_ += allocation->bytes;
    pool.idle_.push_back(allocation);
  }

  /// Frees the oldest, until at most so many bytes lie idle.
  void shrink(std::size_t bytes) {
    auto next = idle_.begin();
    for (; next != idle_.end() && idle_bytes_ > bytes && !is_closed_; ++next) {
      idle_bytes_ -= (*next)->bytes;
      deallocate(**next);
      delete *next;
    }
    idle_.erase(idle_.begin(), next);
  }

  std::mutex mutex_;
  std::vector<Allocation*> idle_;
  std::size_t idle_bytes_ = 0;
  std::size_t used_ = 0;
  std::size_t most_used_ = 0;
  bool is_closed_ = false;
};

template <class Space>
Allocation* MemoryPool<Space>::take(const Space& space, std::size_t bytes, const char* name) {
  // A few sizes to each doubling, so that an array that grows in a loop soon finds its own again.
  std::size_t step = 256;
  while (step * 32 < bytes) step *= 2;
  const std::size_t size = (bytes / step + 1) * step;
  const void* const queue = queue_of(space);
  MemoryPool& pool = only();
  const std::lock_guard lock(pool.mutex_);
  // One that is somewhat larger will do, as for an array that shrinks in a loop.
  const auto waste = [&](const Allocation* one) {
    return one->queue == queue && one->bytes >= size ? one->bytes - size : size;
  };
  const auto found = std::min_element(
      pool.idle_.rbegin(), pool.idle_.rend(),
      [&](const Allocation* one, const Allocation* other) { return waste(one) < waste(other); });
  Allocation* allocation = nullptr;
  if (found != pool.idle_.rend() && waste(*found) <= size / 2) {
    allocation = *found;
    allocation->holders = 1;
    pool.idle_.erase(std::prev(found.base()));
    pool.idle_bytes_ -= allocation->bytes;
  } else {
    // With those that lie idle, it holds hardly more than was ever in use at once.
    pool.shrink(std::max(pool.most_used_, pool.used_ + size) - (pool.used_ + size) + always_kept);
    void* memory = allocate(space, size);
    if (memory == nullptr) {
      pool.shrink(0);
      memory = allocate(space, size);
    }
    if (memory == nullptr)
      raise("MemoryError", "cannot allocate " + std::to_string(bytes) +
                               " bytes for the local array '" + name + "'");
    allocation = new Allocation{memory, size, queue, recycle};
  }
  pool.used_ += allocation->bytes;
  pool.most_used_ = std::max(pool.most_used_, pool.used_);
  return allocation;
}

}  // namespace pk2cpp::detail
