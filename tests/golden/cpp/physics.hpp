// The C++ that the cases of pk.include call.
#pragma once

#include <Kokkos_Core.hpp>

namespace physics {

constexpr double gravity = 9.81;

enum class Wall { Open, Closed };

struct Spring {
  double stiffness;
  double rest_length = 1.0;

  KOKKOS_FUNCTION double force(double length) const { return stiffness * (rest_length - length); }
};

namespace spring {

KOKKOS_INLINE_FUNCTION double energy(double x, double k = 1.0) { return k * x * x / 2; }
KOKKOS_INLINE_FUNCTION float energy(float x, float k = 1.0F) { return k * x * x / 2; }

}  // namespace spring

template <class T>
KOKKOS_INLINE_FUNCTION T clamp(T x, T low, T high) {
  return x < low ? low : high < x ? high : x;
}

template <class View>
KOKKOS_INLINE_FUNCTION double length(const View& points, int i) {
  return points(i + 1) - points(i);
}

KOKKOS_INLINE_FUNCTION void push(const Kokkos::View<double*>& forces, int i, double force) {
  forces(i) += force;
}

inline double from_table(int i) { return i; }
KOKKOS_INLINE_FUNCTION double damping(int i) { return from_table(i) / 2; }

template <class T>
KOKKOS_INLINE_FUNCTION T parity(T n) {
  return n % 2;
}

}  // namespace physics
