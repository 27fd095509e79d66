// Times the generated gemver and a hand-written one in turns. time_dace.py supplies both headers.
// Takes N, and prints the median seconds of each.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "generated.hpp"

// A renamed main() no longer returns 0 by itself.
#pragma GCC diagnostic ignored "-Wreturn-type"
#ifdef __NVCC__
#pragma nv_diag_suppress implicit_return_from_non_void_function
#endif
#define main baseline_main
#include "baseline.hpp"
#undef main

namespace timing {

constexpr int repeats = 41;

Gemver make_problem(int n) {
  Gemver problem;
  problem.A = decltype(problem.A)("A", n, n);
  const auto matrix = problem.A;
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        for (int j = 0; j < n; ++j) matrix(i, j) = (i + 3 * j) % 17 / 17.0;
      });
  int period = 2;
  for (auto* field : {&problem.u1, &problem.v1, &problem.u2, &problem.v2, &problem.w, &problem.x,
                      &problem.y, &problem.z}) {
    const auto vector = *field = decltype(problem.w)("vector", n);
    ++period;
    Kokkos::parallel_for(
        n, KOKKOS_LAMBDA(int i) { vector(i) = 0.5 + i % period; });
  }
  return problem;
}

template <class Work>
double seconds_of(const Work& work) {
  Kokkos::fence();
  const Kokkos::Timer timer;
  work();
  Kokkos::fence();
  return timer.seconds();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

int compare(int n) {
  const Gemver ours = make_problem(n);
  const Gemver theirs = make_problem(n);
  const decltype(ours.w) alpha("alpha", 1);
  const decltype(ours.w) beta("beta", 1);
  Kokkos::deep_copy(alpha, ours.alpha);
  Kokkos::deep_copy(beta, ours.beta);
  const auto run_generated = [&](const Gemver& p) {
    generated::gemver(Kokkos::DefaultExecutionSpace(), p.A, p.u1, p.v1, p.u2, p.v2, p.w, p.x, p.y,
                      p.z, alpha, beta);
  };

  run_generated(ours);
  gemver_tuned(theirs);
  const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), ours.w);
  const auto expected = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), theirs.w);
  for (int i = 0; i < n; ++i) {
    if (std::abs(found(i) - expected(i)) <= 1e-12 * std::abs(expected(i))) continue;
    std::fprintf(stderr, "w[%d] is %.17g, but should be %.17g\n", i, found(i), expected(i));
    return 1;
  }

  std::vector<double> generated_seconds;
  std::vector<double> tuned_seconds;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    generated_seconds.push_back(seconds_of([&] { run_generated(ours); }));
    tuned_seconds.push_back(seconds_of([&] { gemver_tuned(ours); }));
  }
  std::printf("%g %g\n", median(generated_seconds), median(tuned_seconds));
  return 0;
}

}  // namespace timing

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  return argc == 2 ? timing::compare(std::stoi(argv[1])) : 2;
}
