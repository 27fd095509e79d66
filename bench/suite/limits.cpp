// Starting Kokkos, and kernels that run at the machine's limits.
#if defined(__SSE2__) && !defined(__NVCC__)
#include <immintrin.h>
#endif

#include "arrays.hpp"

using namespace suite;

extern "C" void suite_start() { Kokkos::initialize(); }
extern "C" void suite_stop() { Kokkos::finalize(); }
extern "C" void suite_fence() { Kokkos::fence(); }
extern "C" bool suite_on_gpu() { return on_gpu; }
extern "C" int suite_workers() { return Space().concurrency(); }
extern "C" int suite_kokkos_version() { return KOKKOS_VERSION; }

/// On a CPU the fastest copy stores past the caches, which neither Kokkos nor memcpy is sure to do.
SUITE_ENTRY(limit_copy) {
  const auto to = arrays[0].vector();
  const auto from = arrays[1].vector();
#if defined(__SSE2__) && !defined(__NVCC__)
  const int workers = Space().concurrency();
  const std::size_t share = to.size() / workers / 8 * 8;
  Kokkos::parallel_for("copy", Range(0, workers).set_chunk_size(1), [&](int worker) {
    // NumPy aligns an array to 16 bytes.
    double* const target = &to(worker * share);
    const double* const source = &from(worker * share);
    for (std::size_t i = 0; i < share; i += 2) _mm_stream_pd(target + i, _mm_load_pd(source + i));
    _mm_sfence();
  });
#else
  Kokkos::deep_copy(Space(), to, from);
#endif
}

/// Independent multiply-adds in registers. The result is how many operations it does.
SUITE_ENTRY(limit_flops) {
  constexpr int chains = on_gpu ? 8 : 48;
  constexpr int length = 4096;
  const auto values = arrays[0].vector();
  const int count = arrays[0].extent(0) / chains;
  Kokkos::parallel_for(
      "flops", Range(0, count), KOKKOS_LAMBDA(int i) {
        double chain[chains];
        for (int c = 0; c < chains; ++c) chain[c] = values(i * chains + c);
        for (int step = 0; step < length; ++step) {
          for (double& value : chain) value = value * 0.999 + 0.001;
        }
        for (int c = 0; c < chains; ++c) values(i * chains + c) = chain[c];
      });
  result = 2.0 * count * chains * length;
}
