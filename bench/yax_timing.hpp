// Checks and times versions of the batched y'Ax on one set of random data. yax.py supplies them.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_Random.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <pk2cpp.hpp>
#include <type_traits>
#include <vector>

namespace timing {

using Space = Kokkos::DefaultExecutionSpace;
using Teams = Kokkos::TeamPolicy<Space>;
using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Space>;
using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Space>;

struct Version {
  const char* name;
  std::function<double(const Matrix& y, const Cube& A, const Matrix& x)> run;
};

/// Calls a generated launcher, which takes either (y, A, x) or (rows, cols, y, x, A).
template <class Launcher>
Version generated(const char* name, Launcher launcher) {
  return {name, [=](const Matrix& y, const Cube& A, const Matrix& x) -> double {
            const Teams policy(A.extent_int(0), Kokkos::AUTO, 32);
            if constexpr (std::is_invocable_v<Launcher, Teams, Matrix, Cube, Matrix>) {
              return launcher(policy, y, A, x);
            } else {
              return launcher(policy, std::int64_t{A.extent_int(1)}, std::int64_t{A.extent_int(2)},
                              y, x, A);
            }
          }};
}

inline double serial_yax(const Matrix& y_view, const Cube& A_view, const Matrix& x_view) {
  const auto y = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), y_view);
  const auto A = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), A_view);
  const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x_view);
  double total = 0;
  for (std::size_t e = 0; e < A.extent(0); ++e) {
    for (std::size_t j = 0; j < A.extent(1); ++j) {
      double row = 0;
      for (std::size_t i = 0; i < A.extent(2); ++i) row += A(e, j, i) * x(e, i);
      total += y(e, j) * row;
    }
  }
  return total;
}

/// Prints the space, then each version's name and median seconds. Returns the exit status.
inline int compare(const std::vector<Version>& versions, int batches, int rows, int cols,
                   int repeats) {
  const Matrix y("y", batches, rows);
  const Cube A("A", batches, rows, cols);
  const Matrix x("x", batches, cols);
  const Kokkos::Random_XorShift64_Pool<Space> pool(1);
  Kokkos::fill_random(y, pool, 1.0);
  Kokkos::fill_random(A, pool, 1.0);
  Kokkos::fill_random(x, pool, 1.0);
  const double expected = serial_yax(y, A, x);

  // The versions take turns, so that a change in the machine's load falls on all alike.
  std::vector<std::vector<double>> seconds(versions.size());
  for (int round = 0; round <= repeats; ++round) {
    for (std::size_t v = 0; v < versions.size(); ++v) {
      const pk2cpp::Timer timer;
      const double result = versions[v].run(y, A, x);
      if (round > 0) seconds[v].push_back(timer.seconds());
      if (std::abs(result - expected) <= 1e-10 * expected) continue;
      std::fprintf(stderr, "%s gave %.17g, not %.17g\n", versions[v].name, result, expected);
      return 1;
    }
  }

  std::printf("%s\n", Space::name());
  for (std::size_t v = 0; v < versions.size(); ++v) {
    std::sort(seconds[v].begin(), seconds[v].end());
    std::printf("%s\t%.9f\n", versions[v].name, seconds[v][seconds[v].size() / 2]);
  }
  return 0;
}

}  // namespace timing
