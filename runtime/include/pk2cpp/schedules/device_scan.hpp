// What the threads of a CUDA device do in a prefix sum of one pass. one_pass.hpp launches it.
#pragma once

#include <cstring>

#include <pk2cpp/kernels/numbers.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace pk2cpp::detail::scans {

inline constexpr int warp_size = 32;

/// A sum that one team leaves for others. Each word has half of its bits and a mark, so a reader
/// needs no fence to know that it is whole.
struct Notice {
  unsigned long long words[2];

  template <class T>
  __device__ void post(T value) volatile {
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof(T));
    words[0] = bits | 1ULL << 63;
    words[1] = bits | 1ULL;
  }

  template <class T>
  __device__ T await() const volatile {
    unsigned long long low = 0;
    unsigned long long high = 0;
    while (low == 0 || high == 0) {
      low = words[0];
      high = words[1];
    }
    return decode<T>(low, high);
  }

  template <class T>
  KOKKOS_FUNCTION static T decode(unsigned long long low, unsigned long long high) {
    const unsigned long long bits = (low & 0xffffffffULL) | (high & ~0xffffffffULL);
    T value;
    memcpy(&value, &bits, sizeof(T));
    return value;
  }
};

/// Blocks form groups, of as many as a team has threads. A team reads the sums of the earlier
/// blocks of its group, one in each thread, and the sum of all the earlier groups. CUDA may start
/// the teams in any order, so each takes the next block: those that it waits for are then under
/// way.
template <class Body, class T>
struct DeviceScan {
  static constexpr int threads = 256;
  static constexpr int warps = threads / warp_size;
  static constexpr int batch = 8;
  static constexpr Index block_length = threads * batch;

  Body body;
  Index start;
  Index stop;
  Notice* of_blocks;
  Notice* of_groups;          // Each includes the groups before it.
  unsigned long long* taken;  // How many blocks have a team.

  __device__ void operator()() const {
    __shared__ int block;
    if (threadIdx.x == 0) block = static_cast<int>(atomicAdd(taken, 1ULL));
    __syncthreads();
    const Index first = start + block * block_length;
    if (stop - first >= block_length) {
      run<true>(block, first);
    } else {
      run<false>(block, first);
    }
  }

  template <bool Whole>
  __device__ __forceinline__ void run(int block, Index first) const {
    __shared__ T of_warps[warps];
    __shared__ T found_by_warps[warps];
    const int thread = static_cast<int>(threadIdx.x);
    const int lane = thread % warp_size;
    const int warp = thread / warp_size;
    first += warp * warp_size * batch + lane;

    T sums[batch] = {};
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      if (Whole || first + n * warp_size < stop) body(first + n * warp_size, sums[n], false);
    }
    T in_warp = T();
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      const T inclusive = scan_lanes(sums[n], lane);
      const T exclusive = __shfl_up_sync(~0U, inclusive, 1);
      sums[n] = lane == 0 ? in_warp : wrapping_add(in_warp, exclusive);
      in_warp = wrapping_add(in_warp, __shfl_sync(~0U, inclusive, warp_size - 1));
    }
    if (lane == 0) of_warps[warp] = in_warp;
    __syncthreads();
    const T in_block = add_first(of_warps, warps);

    const int group = block / threads;
    const int place = block % threads;
    if (thread == 0) of_blocks[block].post(in_block);
    T found = T();
    if (thread < place || (thread == threads - 1 && group > 0)) {
      found = (thread < place ? of_blocks[block - place + thread] : of_groups[group - 1])
                  .template await<T>();
    }
    found = scan_lanes(found, lane);
    if (lane == warp_size - 1) found_by_warps[warp] = found;
    __syncthreads();
    const T before_block = add_first(found_by_warps, warps);
    if (thread == 0 && (place == threads - 1 || block == static_cast<int>(gridDim.x) - 1)) {
      of_groups[group].post(wrapping_add(before_block, in_block));
    }

    const T before_warp = wrapping_add(before_block, add_first(of_warps, warp));
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      T sum = wrapping_add(before_warp, sums[n]);
      if (Whole || first + n * warp_size < stop) body(first + n * warp_size, sum, true);
    }
  }

  __device__ __forceinline__ static T scan_lanes(T sum, int lane) {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const T earlier = __shfl_up_sync(~0U, sum, distance);
      if (lane >= distance) sum = wrapping_add(earlier, sum);
    }
    return sum;
  }

  __device__ __forceinline__ static T add_first(const T* sums, int count) {
    T total = T();
#pragma unroll
    for (int n = 0; n < warps; ++n) {
      if (n < count) total = wrapping_add(total, sums[n]);
    }
    return total;
  }
};

}  // namespace pk2cpp::detail::scans

#endif
