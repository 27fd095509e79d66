// Times the factorisation of 32 columns, of lengths from 2^10 to 2^19.
#include <benchmark/benchmark.h>

#include "factorize.hpp"

namespace {

template <class Real>
void factorize(benchmark::State& state) {
  constexpr int columns = 32;
  const auto length = static_cast<int>(state.range(0));
  const qr::Matrix<Real> A = qr::random_matrix<Real>(length, columns);
  const qr::Matrix<Real> Q("Q", length, columns);
  const qr::Matrix<Real> R("R", columns, columns);
  const qr::Factorizer<Real> factorizer;
  while (state.KeepRunning()) {
    Kokkos::deep_copy(Q, A);
    const Kokkos::Timer timer;
    factorizer(Q, R);
    Kokkos::fence();
    state.SetIterationTime(timer.seconds());
  }
  state.SetItemsProcessed(state.iterations() * length);
}

void sweep(benchmark::internal::Benchmark* lengths) {
  lengths->ArgName("length")->RangeMultiplier(2)->Range(1 << 10, 1 << 19);
  lengths->UseManualTime()->Iterations(5)->Unit(benchmark::kMillisecond);
}

BENCHMARK_TEMPLATE(factorize, double)->Apply(sweep);
BENCHMARK_TEMPLATE(factorize, float)->Apply(sweep);

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
