// The measurement behind time_gram_schmidt.py.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <vector>

#include "factorize.hpp"

namespace timing {

using Matrix = qr::Matrix<double>;
using Factorize = std::function<void(const Matrix&, const Matrix&)>;

struct Version {
  const char* name;
  Factorize factorize;
  std::vector<double> seconds = {};
  std::vector<double> triangle = {};

  void run(const Matrix& A, const Matrix& Q, const Matrix& R) {
    Kokkos::deep_copy(Q, A);
    Kokkos::deep_copy(R, 0.0);
    const Kokkos::Timer timer;
    factorize(Q, R);
    Kokkos::fence();
    seconds.push_back(timer.seconds());
    const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), R);
    triangle.assign(on_host.data(), on_host.data() + on_host.size());
  }

  /// The first run only warms up.
  double median() {
    std::sort(seconds.begin() + 1, seconds.end());
    return seconds[(seconds.size() + 1) / 2];
  }
};

/// Gives an exit status, which is 1 if the versions disagree.
inline int compare(const Factorize& by_hand, const std::vector<int>& lengths, int repeats) {
  constexpr int columns = 32;
  const qr::Factorizer<double> factorizer;
  const auto generated = [&](qr::Steps steps) {
    return [&, steps](const Matrix& Q, const Matrix& R) { factorizer(Q, R, steps); };
  };
  for (const int length : lengths) {
    const Matrix A = qr::random_matrix<double>(length, columns);
    const Matrix Q("Q", length, columns);
    const Matrix R("R", columns, columns);
    std::vector<Version> versions = {{"by hand", by_hand},
                                     {"separate", generated(qr::Steps::Separate)},
                                     {"fused", generated(qr::Steps::Fused)}};
    for (int turn = 0; turn <= repeats; ++turn) {
      for (Version& version : versions) version.run(A, Q, R);
    }
    std::printf("Gram-Schmidt, %d columns of %d, on %s: median of %d\n", columns, length,
                Kokkos::DefaultExecutionSpace::name(), repeats);
    for (Version& version : versions) {
      const bool agrees =
          std::equal(version.triangle.begin(), version.triangle.end(), versions[0].triangle.begin(),
                     [](double a, double b) { return std::fabs(a - b) < 1e-9; });
      std::printf("  %-9s%10.3f ms%7.3f x by hand%s\n", version.name, 1000 * version.median(),
                  version.median() / versions[0].median(), agrees ? "" : ", with another R");
      if (!agrees) return 1;
    }
  }
  return 0;
}

}  // namespace timing
