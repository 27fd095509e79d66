// How the suite's C++ receives a workload's arrays, which Python owns.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace suite {

using Space = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;
using Grid = Kokkos::MDRangePolicy<Space, Kokkos::Rank<2>, Kokkos::IndexType<int>>;
using Teams = Kokkos::TeamPolicy<Space>;
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;

constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

// As in workloads.py.
constexpr double factor = 0.75;
constexpr int steps = 64;

/// Keeps the C++ compiler from knowing what would be an argument of a real program.
inline int run_time(int value) {
  const volatile int hidden = value;
  return hidden;
}

struct Array {
  void* data;
  std::int64_t extents[3];

  template <class T = double>
  Kokkos::View<T*, Space> vector() const {
    return Kokkos::View<T*, Space>(static_cast<T*>(data), extents[0]);
  }

  template <class Layout = Space::array_layout, class T = double>
  Kokkos::View<T**, Layout, Space> matrix() const {
    return Kokkos::View<T**, Layout, Space>(static_cast<T*>(data), extents[0], extents[1]);
  }

  Kokkos::View<double***, Right, Space> cube() const {
    return Kokkos::View<double***, Right, Space>(static_cast<double*>(data), extents[0], extents[1],
                                                 extents[2]);
  }

  int extent(int axis) const { return static_cast<int>(extents[axis]); }
};

}  // namespace suite

/// Python calls AUTHOR_NAME with the arrays in the order of workloads.py.
#define SUITE_ENTRY(name) \
  extern "C" void name(const suite::Array* arrays, [[maybe_unused]] double& result)
