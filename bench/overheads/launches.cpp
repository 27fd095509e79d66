// The launches of launches.py, made from C++. For each line "NAME COUNT" of its input, it
// prints the seconds that one launch took, so the script can alternate between the two languages.
#include <cstdint>
#include <iostream>
#include <string>

#include <Kokkos_Core.hpp>

using Vector = Kokkos::View<double*>;
using Range = Kokkos::RangePolicy<Kokkos::IndexType<std::int64_t>>;

void axpy(double a, const Vector& x, const Vector& y) {
  Kokkos::parallel_for(
      "axpy", Range(0, 1), KOKKOS_LAMBDA(std::int64_t i) { y(i) += a * x(i); });
}

double dot(const Vector& x, const Vector& y) {
  double result = 0;
  Kokkos::parallel_reduce(
      "dot", Range(0, 1), KOKKOS_LAMBDA(std::int64_t i, double& total) { total += x(i) * y(i); },
      result);
  return result;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Vector x("x", 1);
  const Vector y("y", 1);
  std::string name;
  for (int count = 0; std::cin >> name >> count;) {
    const bool reduces = name == "reduce";
    const Kokkos::Timer timer;
    for (int launch = 0; launch < count; ++launch) {
      if (reduces) {
        dot(x, y);
      } else {
        axpy(0.5, x, y);
      }
    }
    Kokkos::fence();
    std::cout << timer.seconds() / count << '\n' << std::flush;
  }
}
