// One of each thing that a kernel can use.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <vector>

#define TOOLS_WIDTH (2 * 4)

KOKKOS_INLINE_FUNCTION int global_twice(int n) { return 2 * n; }

namespace tools {

constexpr std::size_t count = 3;
constexpr float tenth = 0.1F;
const double half = 0.5;
constexpr long long big = 1LL << 40;
constexpr double weights[3] = {0.25, 0.5, 0.125};
inline double changing = 1.0;
enum { anonymous = 7 };
enum Axis { X, Y, Z };
enum class Mode : unsigned char { Off, On = 4 };
using Real = float;

inline namespace v2 {
KOKKOS_INLINE_FUNCTION int version() { return 2; }
}  // namespace v2
namespace deep::deeper {
KOKKOS_INLINE_FUNCTION int depth() { return 3; }
}  // namespace deep::deeper
namespace alias = deep::deeper;

KOKKOS_INLINE_FUNCTION int which(int) { return 1; }
KOKKOS_INLINE_FUNCTION int which(float) { return 2; }
KOKKOS_INLINE_FUNCTION int which(double) { return 3; }
KOKKOS_INLINE_FUNCTION int which(bool) { return 4; }
KOKKOS_INLINE_FUNCTION int which(Axis) { return 5; }
KOKKOS_INLINE_FUNCTION int which(Mode) { return 6; }
KOKKOS_INLINE_FUNCTION int real_bytes(float) { return 4; }
KOKKOS_INLINE_FUNCTION int real_bytes(double) { return 8; }
KOKKOS_INLINE_FUNCTION int digits(int a, int b = 2, int c = 3) { return 100 * a + 10 * b + c; }
KOKKOS_INLINE_FUNCTION long long widen(long long n) { return n << 33; }
KOKKOS_INLINE_FUNCTION std::size_t one() { return 1; }
KOKKOS_INLINE_FUNCTION Mode toggled(Mode mode) { return mode == Mode::On ? Mode::Off : Mode::On; }
KOKKOS_INLINE_FUNCTION Kokkos::complex<double> turn(Kokkos::complex<double> z) {
  return {-z.imag(), z.real()};
}
KOKKOS_INLINE_FUNCTION int initial(const char* text) { return text[0]; }

template <class T>
KOKKOS_INLINE_FUNCTION int bytes(T, T) {
  return sizeof(T);
}
template <class... Numbers>
KOKKOS_FORCEINLINE_FUNCTION auto sum(Numbers... numbers) {
  return (numbers + ...);
}

KOKKOS_INLINE_FUNCTION double increment(double& x) { return ++x; }

struct Point {
  double x;
  double y = -1.0;
  Axis axis = Y;

  static constexpr int dimensions = 2;
  KOKKOS_FUNCTION double dot(const Point& other) const { return x * other.x + y * other.y; }
  KOKKOS_FUNCTION void scale(double factor) {
    x *= factor;
    y *= factor;
  }
  KOKKOS_FUNCTION static Point unit() { return {1.0, 0.0}; }
};
constexpr Point corner = {3.0, 4.0, Z};

struct Segment {
  Point from;
  Point to;
  int marks[2] = {5, 6};
};

class Counter {
 public:
  KOKKOS_FUNCTION explicit Counter(int start) : value_(start) {}
  KOKKOS_FUNCTION int next() { return value_++; }

 private:
  int value_;
};

template <class T>
struct Pair {
  T first;
  T second;
};
KOKKOS_INLINE_FUNCTION Pair<int> divide(int a, int b) { return {a / b, a % b}; }
KOKKOS_INLINE_FUNCTION void flip(Point& point) { point = {point.y, point.x}; }

// Views, taken in each way that C++ has.
template <class View>
KOKKOS_INLINE_FUNCTION double first(const View& v) {
  return v(0);
}
template <class View>
KOKKOS_INLINE_FUNCTION void store(const View& v, int i, double x) {
  v(i) = x;
}
template <class View>
KOKKOS_INLINE_FUNCTION void store_indirectly(const View& v, int i) {
  store(v, i, 9.0);
}
template <class View>
KOKKOS_INLINE_FUNCTION double last_of_row(const View& v, int row) {
  const auto part = Kokkos::subview(v, row, Kokkos::ALL);
  return part(part.extent(0) - 1);
}
template <class T, class... Properties>
KOKKOS_INLINE_FUNCTION auto second(const Kokkos::View<T*, Properties...>& v) {
  return v(1);
}
template <class T>
KOKKOS_INLINE_FUNCTION void copy(Kokkos::View<const T*> from, Kokkos::View<T*> to, int i) {
  to(i) = from(i);
}
KOKKOS_INLINE_FUNCTION double total(Kokkos::View<const double*> v) {
  double result = 0;
  for (std::size_t i = 0; i < v.extent(0); ++i) result += v(i);
  return result;
}
KOKKOS_INLINE_FUNCTION double strided(const Kokkos::View<const double*, Kokkos::LayoutStride>& v) {
  return v(v.extent(0) - 1);
}
KOKKOS_INLINE_FUNCTION double corner_of(Kokkos::View<const double* [3], Kokkos::LayoutRight> v) {
  return v(1, 2);
}

template <class Member, class View>
KOKKOS_INLINE_FUNCTION double team_sum(const Member& team, const View& v) {
  double result = 0;
  Kokkos::parallel_reduce(
      Kokkos::TeamThreadRange(team, static_cast<int>(v.extent(0))),
      [&](int i, double& partial) { partial += v(i); }, result);
  return result;
}

// For the host, or for nobody.
inline int on_host(int n) { return static_cast<int>(std::vector<int>(n).size()); }
constexpr int unmarked(int n) { return n; }
KOKKOS_INLINE_FUNCTION int either_side(int n) {
#ifdef __CUDA_ARCH__
  return n;
#else
  return on_host(n);
#endif
}
KOKKOS_FUNCTION double elsewhere(double x);
KOKKOS_INLINE_FUNCTION const double* address() { return nullptr; }
struct Owner {
  std::vector<double> values;
};
struct HostMade {
  HostMade(int n) : value(n) {}
  int value;
};

}  // namespace tools
