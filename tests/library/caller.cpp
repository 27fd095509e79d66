// Calls the header of kernels.py, in every way that it offers. Prints only what is wrong.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <exception>
#include <string>

#include "kernels.hpp"

std::int64_t halve_elsewhere(int number);
void run_program(const Kokkos::View<const double*>& x, const Kokkos::View<double*>& y);

namespace {

using Range = Kokkos::RangePolicy<>;
using Grid = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
using Teams = Kokkos::TeamPolicy<>;

int failures = 0;

void expect(double found, double wanted, const char* what) {
  if (found == wanted) return;
  std::printf("%s is %g, not %g\n", what, found, wanted);
  ++failures;
}
#define EXPECT(found, wanted) expect(static_cast<double>(found), wanted, #found)

template <class View>
auto host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

template <class T>
Kokkos::View<T*> filled(int length, T value) {
  Kokkos::View<T*> view("filled", length);
  Kokkos::deep_copy(view, value);
  return view;
}

template <class Real>
void precisions() {
  const Kokkos::View<const Real*, Kokkos::MemoryTraits<Kokkos::RandomAccess>> x =
      filled<Real>(4, 3);
  const Kokkos::View<Real**, Kokkos::LayoutRight> matrix("matrix", 4, 2);
  const auto strided = Kokkos::subview(matrix, Kokkos::ALL(), 1);
  kernels::axpy(Range(1, 4), 2, x, strided);
  EXPECT(host(matrix)(0, 1) + host(matrix)(3, 1), 6);
  static_assert(std::is_same_v<decltype(kernels::dot(4, x, strided)), Real>);
  EXPECT(kernels::dot(x.size(), x, strided), 54);
  EXPECT(kernels::dot(-1, x, strided), 0);
  kernels::dot(4, x, strided, Kokkos::subview(matrix, 2, 0));
  EXPECT(host(matrix)(2, 0), 54);

  const Kokkos::View<Real> inverse("inverse");
  const kernels::Length length(filled<Real>(4, 2), inverse);
  Kokkos::parallel_reduce(4, length);
  EXPECT(host(inverse)(), 0.25);
  EXPECT(length.measure(1), 2);
  EXPECT(host(inverse)(), 0.5);
}

void atomic_views() {
  constexpr int length = 1000;
  const auto counts = filled(length + 3, 0.0);
  using Atomic = Kokkos::View<double*, Kokkos::MemoryTraits<Kokkos::Atomic>>;
  kernels::tally(length, filled<std::int64_t>(length, 1), Atomic(filled(length, 3.0)),
                 Atomic(counts));
  EXPECT(host(counts)(1), 3 * length);
  EXPECT(host(counts)(2), 0.5 * length);
  EXPECT(host(counts)(3), 2);
}

void schedules() {
  constexpr int length = 100;
  const Kokkos::View<double***> cube("cube", length, 2, length);
  Kokkos::deep_copy(cube, 0.5);
  const auto strided = Kokkos::subview(cube, Kokkos::ALL(), 1, Kokkos::ALL());
  const auto sums = filled(length, 1.0);
  kernels::add_rows(length, sums, strided);
  EXPECT(host(sums)(length - 1), 51);
  kernels::add_rows(length, Kokkos::View<double*, Kokkos::MemoryTraits<Kokkos::Atomic>>(sums),
                    strided);
  EXPECT(host(sums)(0), 101);

  const Kokkos::RangePolicy<Kokkos::Schedule<Kokkos::Dynamic>, Kokkos::IndexType<int>> some(2, 40);
  kernels::add_rows(some, sums, strided);
  EXPECT(host(sums)(1) + host(sums)(2) + host(sums)(40), 101 + 151 + 101);
  EXPECT(kernels::dot(some, sums, filled(length, 2.0)), 38 * 302);
}

void sources_of_types() {
  const Kokkos::View<double**, Kokkos::LayoutLeft> reals("reals", 3, 2);
  const Kokkos::View<int[3][2]> integers("integers");
  kernels::stamp(Grid({0, 0}, {3, 2}), reals, 0.5);
  kernels::stamp(Grid({0, 0}, {3, 2}), integers, 5);
  EXPECT(host(integers)(2, 1), 26);
  const auto best = kernels::largest(Grid({0, 0}, {3, 2}), reals);
  EXPECT(best.val, 21.5);
  EXPECT(best.loc, 21);
  EXPECT(kernels::halve(2, 7.5F), 6);
  EXPECT(halve_elsewhere(-7), -4);
}

void scans_and_teams() {
  const auto starts = filled<std::int64_t>(5, 0);
  EXPECT(kernels::offsets(5, starts), 31);
  EXPECT(host(starts)(4), 15);

  const Kokkos::View<int**> visits("visits", 3, 1);
  for (const int lanes : {1, 4, 32}) EXPECT(kernels::count_threads(Teams(3, 1, lanes), visits), 3);
  EXPECT(host(visits)(2, 0), 3);
}

void functors() {
  const auto cells = filled(4, 0.0F);
  kernels::Ramp ramp(1, cells);
  using Ramp = decltype(ramp);
  ramp.init(4);
  EXPECT(ramp.peak(4), -1);
  ramp.step = 0.5;
  Kokkos::parallel_for(Kokkos::RangePolicy<Ramp::init_tag>(0, 4), ramp);
  double peak = 0;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<Ramp::peak_tag>(0, 4), ramp, peak);
  EXPECT(peak, -0.5);
  EXPECT(ramp.count_below(4), 2);
  kernels::Ramp_shift(4, -1.0, cells);
  EXPECT(ramp.count_below(4), 4);

  const auto twice = filled(1, 0.0);
  const kernels::Census census(twice);
  const Kokkos::View<double> count("count");
  census.cells(Grid({0, 0}, {3, 2}), count);
  EXPECT(host(count)() + host(twice)(0), 6 + 13);
  census.cells(Grid({0, 0}, {3, 0}), count);
  EXPECT(host(count)() + host(twice)(0), 0 + 1);
  EXPECT(census.teams(Teams(5, Kokkos::AUTO, 4)), 5);
  EXPECT(host(twice)(0), 11);
  Kokkos::parallel_reduce(Kokkos::TeamPolicy<decltype(census)::teams_tag>(2, 1), census, count);
  EXPECT(host(count)() + host(twice)(0), 2 + 5);
}

template <class Launch>
bool throws(const char* message, const Launch& launch) try {
  return launch(), false;
} catch (const pk2cpp::Error& error) {
  return std::string(error.what()).find(message) != std::string::npos;
}

void records() {
  kernels::STAR star;
  star.kind = 7;
  star.x = {{1, 2, 3}};
  star.mass = 2;
  const auto stars = filled(6, star);
  kernels::coast(2, Kokkos::subview(stars, Kokkos::make_pair(1, 4)), 0.25);
  EXPECT(host(stars)(0).x[2] + host(stars)(2).x[2], 3 + 3.5);
  EXPECT(host(stars)(1).spins[1].rates[1][0], 7);
  EXPECT(kernels::centre(6, Kokkos::View<const kernels::STAR*>(stars))[1], 26);
  kernels::coast(0, Kokkos::View<kernels::STAR*>(), 1.0);

  star.mass = -1;
  const auto wrong = filled(100000, star);
  EXPECT(throws("ValueError: a mass is negative", [&] { kernels::centre(100000, wrong); }), true);
}

void lengths_and_halves() {
  const auto out = filled(2, 0.0);
  kernels::stretch(2, out, Kokkos::View<double* [2]>("plane", 2));
  kernels::stretch(1, out, Kokkos::View<double[1][5]>("states"));
  EXPECT(host(out)(0) + 100 * host(out)(1), 410);
  kernels::widen(2, out, filled<std::uint16_t>(2, 0x3e00));
  EXPECT(host(out)(1), 1.5);
  const auto negative = filled<std::uint16_t>(2, 0xbe00);
  EXPECT(throws("kernels.py", [&] { kernels::widen(2, out, negative); }), true);
}

void dataflow_programs() {
  const auto y = filled(3, 0.0);
  run_program(filled(3, 1.5), y);
  EXPECT(host(y)(2), 3);
}

std::string labels;

void labels_for_tools() {
  const auto x = filled(1, 0.0);
  const auto note = [](const char* label, std::uint32_t, std::uint64_t*) {
    labels += std::string(label) + " ";
  };
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(note);
  Kokkos::Tools::Experimental::set_begin_parallel_reduce_callback(note);
  kernels::axpy(1, 1.0, x, x);
  kernels::Census(x).cells(Grid({0, 0}, {1, 1}));
  EXPECT(labels == "axpy Census::cells ", true);
}

}  // namespace

int main() try {
  const Kokkos::ScopeGuard guard;
  precisions<double>();
  precisions<float>();
  atomic_views();
  schedules();
  sources_of_types();
  scans_and_teams();
  functors();
  records();
  lengths_and_halves();
  dataflow_programs();
  labels_for_tools();
  return failures;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
