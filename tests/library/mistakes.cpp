// Each call must give exactly the one error whose text is in the comment before it.
#include "kernels.hpp"

struct Elsewhere : Kokkos::HostSpace {
  using memory_space = Elsewhere;
  using device_type = Kokkos::Device<execution_space, Elsewhere>;
};

/// Memory that the default space cannot access. Without a GPU, Kokkos has none.
using Remote = std::conditional_t<
    Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible,
    Elsewhere, Kokkos::HostSpace>;

template <class T>
using Vector = Kokkos::View<T*>;

void mistakes(const Vector<double>& x, const Vector<float>& single, const Vector<int>& whole,
              const Vector<const double>& readable, const Kokkos::View<double**>& matrix,
              const Kokkos::View<double*, Remote>& remote, const Kokkos::View<double>& scalar) {
  // axpy: y must be a rank-1 view of non-const double, to go with x
  kernels::axpy(1, 2.0, x, readable);
  // axpy: y must be a rank-1 view of non-const float, to go with x
  kernels::axpy(1, 2.0, single, x);
  // axpy: x must be a rank-1 view of double or a rank-1 view of float
  kernels::axpy(1, 2.0, whole, whole);
  // dot: y must be a rank-1 view of double, to go with x
  kernels::dot(1, x, matrix);
  // dot: x must be a rank-1 view of double or a rank-1 view of float
  kernels::dot(1, x.data(), x);
  // dot: the execution space cannot access the memory of x or y
  kernels::dot(1, remote, remote);
  // dot: result must be a float or an accessible rank-0 view of one
  kernels::dot(1, single, single, scalar);
  // stamp: policy must be a Kokkos::MDRangePolicy of rank 2, untagged
  kernels::stamp(1, matrix, 0.0);
  // offsets: starts must be a rank-1 view of non-const std::int64_t
  kernels::offsets(1, whole);
  // Length: x must be a rank-1 view of double or a rank-1 view of float
  Kokkos::parallel_reduce(1, kernels::Length(matrix, scalar));
  // Length::measure: the execution space cannot access the memory of x or inverse
  kernels::Length(remote, scalar).measure(1);
}
