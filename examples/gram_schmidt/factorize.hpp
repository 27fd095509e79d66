// The QR factorisation by modified Gram-Schmidt. It only queues kernels, and never waits for one.
#pragma once

#include <Kokkos_Core.hpp>
#include <random>

#include "gram_schmidt.hpp"

namespace qr {

template <class Real>
using Matrix = Kokkos::View<Real**, Kokkos::LayoutLeft>;

/// Both do the same arithmetic. Fused makes half as many passes over each column.
enum class Steps { Separate, Fused };

template <class Real>
class Factorizer {
 public:
  /// Replaces A by Q, whose columns are orthonormal, and fills the upper triangle of R.
  void operator()(const Matrix<Real>& A, const Matrix<Real>& R, Steps steps = Steps::Fused) const {
    const Kokkos::RangePolicy<> rows(0, A.extent(0));
    const auto column = [&](int j) { return Kokkos::subview(A, Kokkos::ALL(), j); };
    for (int k = 0; k < A.extent_int(1); ++k) {
      const auto v = column(k);
      const auto amount = [&](int j) { return Kokkos::subview(R, j, k); };
      for (int j = 0; j < k; ++j) {
        if (steps == Steps::Separate || j == 0) gram_schmidt::dot(rows, column(j), v, amount(j));
        if (steps == Steps::Separate || j + 1 == k) {
          gram_schmidt::subtract(rows, amount(j), column(j), v);
        } else {
          gram_schmidt::subtract_and_dot(rows, amount(j), column(j), column(j + 1), v,
                                         amount(j + 1));
        }
      }
      Kokkos::parallel_reduce("norm", rows, gram_schmidt::Norm(v, inverse_), amount(k));
      gram_schmidt::scale(rows, inverse_, v);
    }
  }

 private:
  // Freeing a view waits for the device, so this outlives each factorisation.
  Kokkos::View<Real> inverse_{"inverse"};
};

/// Its columns are independent, as those of almost any random matrix are.
template <class Real>
Matrix<Real> random_matrix(int rows, int columns) {
  Matrix<Real> A("A", rows, columns);
  const auto on_host = Kokkos::create_mirror_view(A);
  std::mt19937 generator(2);
  std::uniform_real_distribution<Real> uniform(-1, 1);
  for (std::size_t i = 0; i < on_host.size(); ++i) on_host.data()[i] = uniform(generator);
  Kokkos::deep_copy(A, on_host);
  return A;
}

}  // namespace qr
