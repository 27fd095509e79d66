// The workloads as pk2cpp's output runs them. No call chooses a tile or a team size.
#include "arrays.hpp"
#include "dataflow.hpp"
#include "factorize.hpp"
#include "view_layouts.hpp"
#include "workunits.hpp"
#include "yax.hpp"

using namespace suite;

SUITE_ENTRY(pk2cpp_batched_yax) {
  result = yax::yAx(Teams(arrays[1].extent(0), Kokkos::AUTO, 32), arrays[0].matrix<Right>(),
                    arrays[1].cube(), arrays[2].matrix<Right>());
}

SUITE_ENTRY(pk2cpp_flat_yax) {
  result = workunits::flat_yax(arrays[0].extent(0), arrays[0].vector(), arrays[1].matrix(),
                               arrays[2].vector());
}

SUITE_ENTRY(pk2cpp_copy) {
  workunits::copy(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector());
}

SUITE_ENTRY(pk2cpp_scale) {
  workunits::scale(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector(), factor);
}

SUITE_ENTRY(pk2cpp_add) {
  workunits::add(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector(), arrays[2].vector());
}

SUITE_ENTRY(pk2cpp_triad) {
  workunits::triad(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector(), arrays[2].vector(),
                   factor);
}

SUITE_ENTRY(pk2cpp_dot) {
  result = workunits::dot(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector());
}

SUITE_ENTRY(pk2cpp_gups) {
  workunits::gups(arrays[1].extent(0), arrays[0].vector<std::int64_t>(), arrays[1].vector<int>());
}

SUITE_ENTRY(pk2cpp_gather) {
  workunits::gather(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector(),
                    arrays[2].vector<int>());
}

SUITE_ENTRY(pk2cpp_bytes_and_flops) {
  workunits::bytes_and_flops(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector(),
                             arrays[2].vector(), run_time(steps));
}

SUITE_ENTRY(pk2cpp_stencil) {
  workunits::stencil(Grid({1, 1}, {arrays[0].extent(0) - 1, arrays[0].extent(1) - 1}),
                     arrays[0].matrix(), arrays[1].matrix());
}

SUITE_ENTRY(pk2cpp_transpose) {
  workunits::transpose(Grid({0, 0}, {arrays[0].extent(0), arrays[0].extent(1)}), arrays[0].matrix(),
                       arrays[1].matrix());
}

SUITE_ENTRY(pk2cpp_scan) {
  result = workunits::scan(arrays[0].extent(0), arrays[0].vector(), arrays[1].vector());
}

SUITE_ENTRY(pk2cpp_histogram) {
  workunits::histogram(arrays[1].extent(0), arrays[0].vector<int>(), arrays[1].vector());
}

SUITE_ENTRY(pk2cpp_lennard_jones) {
  workunits::lennard_jones(arrays[0].extent(0), arrays[0].matrix(), arrays[1].matrix<Right>(),
                           arrays[2].matrix<Space::array_layout, int>(), arrays[3].vector<int>());
}

SUITE_ENTRY(pk2cpp_contraction_left_right) {
  view_layouts::contract(arrays[0].extent(0), arrays[0].vector(), arrays[1].matrix<Left>(),
                         arrays[2].matrix<Right>());
}

SUITE_ENTRY(pk2cpp_contraction_right_left) {
  view_layouts::contract(arrays[0].extent(0), arrays[0].vector(), arrays[1].matrix<Right>(),
                         arrays[2].matrix<Left>());
}

/// The example's hand-fused steps are left out, so these are the steps of by_hand.cpp.
SUITE_ENTRY(pk2cpp_gram_schmidt) {
  static const auto* const factorize = [] {
    const auto* made = new qr::Factorizer<double>;
    Kokkos::push_finalize_hook([made] { delete made; });
    return made;
  }();
  (*factorize)(arrays[0].matrix<Left>(), arrays[1].matrix<Left>(), qr::Steps::Separate);
}

SUITE_ENTRY(pk2cpp_gemver) {
  dataflow::gemver(Space(), arrays[0].matrix<Right>(), arrays[1].matrix<Right>(),
                   arrays[2].matrix<Right>(), arrays[3].vector(), arrays[4].vector(),
                   arrays[5].vector(), arrays[6].vector());
}
