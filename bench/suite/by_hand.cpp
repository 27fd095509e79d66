// The workloads in hand-tuned Kokkos, with a version for each kind of space where they differ.
// Unlike pk2cpp, these regroup every sum.
#include <cmath>

#include "arrays.hpp"

using namespace suite;
using Team = Teams::member_type;

namespace {

constexpr int lanes = on_gpu ? 32 : 1;

/// Each lane keeps several partial sums, so that no addition waits for the one before.
template <class Term>
KOKKOS_FORCEINLINE_FUNCTION double sum_of(const Team& team, int count, const Term& term) {
  constexpr int ways = on_gpu ? 4 : 16;
  double total = 0;
  Kokkos::parallel_reduce(
      Kokkos::ThreadVectorRange(team, lanes),
      [&](int lane, double& sum) {
        double parts[ways] = {};
        int i = lane;
        for (; i + (ways - 1) * lanes < count; i += ways * lanes) {
          for (int way = 0; way < ways; ++way) parts[way] += term(i + way * lanes);
        }
        for (; i < count; i += lanes) sum += term(i);
        for (const double part : parts) sum += part;
      },
      total);
  return total;
}

/// A warp, or a CPU's thread, for each of `count` items.
Teams warps(int count) {
  const int size = on_gpu ? 4 : 1;
  return {(count + size - 1) / size, size, lanes};
}

KOKKOS_INLINE_FUNCTION int item_of(const Team& team) {
  return team.league_rank() * team.team_size() + team.team_rank();
}

/// out(i) += scale * the sum of term(i, j), where j runs along memory.
template <class Vector, class Term>
void add_along(const Vector& out, double scale, int length, const Term& term) {
  Kokkos::parallel_for(
      "along", warps(out.extent_int(0)), KOKKOS_LAMBDA(const Team& team) {
        const int i = item_of(team);
        if (i >= out.extent_int(0)) return;
        const double total = sum_of(team, length, [&](int j) { return term(i, j); });
        Kokkos::single(Kokkos::PerThread(team), [&] { out(i) += scale * total; });
      });
}

/// Likewise where i does. A GPU's thread takes a band of j, and a CPU's a strip of i.
template <class Vector, class Term>
void add_across(const Vector& out, double scale, int length, const Term& term) {
  const int count = out.extent_int(0);
  const int band = on_gpu ? 32 : length;
  const int strip = on_gpu ? 1 : (count + Space().concurrency() - 1) / Space().concurrency();
  const int strips = (count + strip - 1) / strip;
  Kokkos::parallel_for(
      "across", Range(0, (length + band - 1) / band * strips), KOKKOS_LAMBDA(int piece) {
        const int first = piece % strips * strip;
        const int top = piece / strips * band;
        const int bottom = top + band < length ? top + band : length;
        if (on_gpu) {
          double sum = 0;
          for (int j = top; j < bottom; ++j) sum += term(first, j);
          return Kokkos::atomic_add(&out(first), scale * sum);
        }
        const int last = first + strip < count ? first + strip : count;
        for (int j = top; j < bottom; ++j) {
          for (int i = first; i < last; ++i) out(i) += scale * term(i, j);
        }
      });
}

}  // namespace

SUITE_ENTRY(by_hand_batched_yax) {
  const auto y = arrays[0].matrix<Right>();
  const auto A = arrays[1].cube();
  const auto x = arrays[2].matrix<Right>();
  const int rows = arrays[1].extent(1);
  const int columns = arrays[1].extent(2);
  Kokkos::parallel_reduce(
      "batched_yax", Teams(arrays[1].extent(0), Kokkos::AUTO, lanes),
      KOKKOS_LAMBDA(const Team& team, double& total) {
        const int b = team.league_rank();
        const auto add_row = [&](int j, double& partial) {
          partial += y(b, j) * sum_of(team, columns, [&](int i) { return A(b, j, i) * x(b, i); });
        };
        double form = 0;
        Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, rows), add_row, form);
        Kokkos::single(Kokkos::PerTeam(team), [&] { total += form; });
      },
      result);
}

/// The sum runs along memory: down the columns on a GPU, and along the rows on a CPU.
SUITE_ENTRY(by_hand_flat_yax) {
  const auto outer = arrays[on_gpu ? 2 : 0].vector();
  const auto inner = arrays[on_gpu ? 0 : 2].vector();
  const auto A = arrays[1].matrix();
  Kokkos::parallel_reduce(
      "flat_yax", warps(outer.extent_int(0)),
      KOKKOS_LAMBDA(const Team& team, double& total) {
        const int i = item_of(team);
        if (i >= outer.extent_int(0)) return;
        const double line = sum_of(team, inner.extent_int(0),
                                   [&](int j) { return (on_gpu ? A(j, i) : A(i, j)) * inner(j); });
        Kokkos::single(Kokkos::PerThread(team), [&] { total += outer(i) * line; });
      },
      result);
}

SUITE_ENTRY(by_hand_copy) {
  const auto c = arrays[0].vector();
  const auto a = arrays[1].vector();
  Kokkos::parallel_for(
      "copy", Range(0, a.extent_int(0)), KOKKOS_LAMBDA(int i) { c(i) = a(i); });
}

SUITE_ENTRY(by_hand_scale) {
  const auto b = arrays[0].vector();
  const auto c = arrays[1].vector();
  Kokkos::parallel_for(
      "scale", Range(0, b.extent_int(0)), KOKKOS_LAMBDA(int i) { b(i) = factor * c(i); });
}

SUITE_ENTRY(by_hand_add) {
  const auto c = arrays[0].vector();
  const auto a = arrays[1].vector();
  const auto b = arrays[2].vector();
  Kokkos::parallel_for(
      "add", Range(0, a.extent_int(0)), KOKKOS_LAMBDA(int i) { c(i) = a(i) + b(i); });
}

SUITE_ENTRY(by_hand_triad) {
  const auto a = arrays[0].vector();
  const auto b = arrays[1].vector();
  const auto c = arrays[2].vector();
  Kokkos::parallel_for(
      "triad", Range(0, a.extent_int(0)), KOKKOS_LAMBDA(int i) { a(i) = b(i) + factor * c(i); });
}

SUITE_ENTRY(by_hand_dot) {
  const auto a = arrays[0].vector();
  const auto b = arrays[1].vector();
  constexpr int piece = 1 << 13;
  const int length = a.extent_int(0);
  Kokkos::parallel_reduce(
      "dot", warps((length + piece - 1) / piece),
      KOKKOS_LAMBDA(const Team& team, double& total) {
        const int first = item_of(team) * piece;
        const double part = sum_of(team, length - first < piece ? length - first : piece,
                                   [&](int i) { return a(first + i) * b(first + i); });
        Kokkos::single(Kokkos::PerThread(team), [&] { total += part; });
      },
      result);
}

SUITE_ENTRY(by_hand_gups) {
  const auto table = arrays[0].vector<std::int64_t>();
  const auto places = arrays[1].vector<int>();
  Kokkos::parallel_for(
      "gups", Range(0, places.extent_int(0)),
      KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&table(places(i)), std::int64_t{i}); });
}

SUITE_ENTRY(by_hand_gather) {
  const auto found = arrays[0].vector();
  const auto table = arrays[1].vector();
  const auto places = arrays[2].vector<int>();
  Kokkos::parallel_for(
      "gather", Range(0, found.extent_int(0)),
      KOKKOS_LAMBDA(int i) { found(i) = table(places(i)); });
}

SUITE_ENTRY(by_hand_bytes_and_flops) {
  const auto c = arrays[0].vector();
  const auto a = arrays[1].vector();
  const auto b = arrays[2].vector();
  const int count = run_time(steps);
  // A CPU needs several chains to fill its vector units. The last piece overlaps the one before,
  // which every size of the suite has.
  constexpr int chains = on_gpu ? 1 : 64;
  const int length = a.extent_int(0);
  Kokkos::parallel_for(
      "bytes_and_flops", Range(0, (length + chains - 1) / chains), KOKKOS_LAMBDA(int piece) {
        const int own = piece * chains;
        const int first = own + chains <= length ? own : length - chains;
        double values[chains];
        for (double& value : values) value = 1;
        for (int step = 0; step < count; ++step) {
          for (int n = 0; n < chains; ++n) values[n] = values[n] * a(first + n) + b(first + n);
        }
        for (int i = own; i < first + chains; ++i) c(i) = values[i - first];
      });
}

SUITE_ENTRY(by_hand_stencil) {
  const auto next = arrays[0].matrix();
  const auto old = arrays[1].matrix();
  const int rows = arrays[0].extent(0);
  const int columns = arrays[0].extent(1);
  const Grid inside({1, 1}, {rows - 1, columns - 1}, {on_gpu ? 32 : 8, on_gpu ? 8 : columns});
  Kokkos::parallel_for(
      "stencil", inside, KOKKOS_LAMBDA(int i, int j) {
        const double neighbours = old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1);
        next(i, j) = 0.5 * old(i, j) + 0.125 * neighbours;
      });
}

SUITE_ENTRY(by_hand_transpose) {
  const auto flipped = arrays[0].matrix();
  const auto A = arrays[1].matrix();
  const int side = on_gpu ? 16 : 32;
  const Grid all({0, 0}, {arrays[0].extent(0), arrays[0].extent(1)}, {side, side});
  Kokkos::parallel_for(
      "transpose", all, KOKKOS_LAMBDA(int i, int j) { flipped(i, j) = A(j, i); });
}

SUITE_ENTRY(by_hand_scan) {
  const auto sums = arrays[0].vector();
  const auto a = arrays[1].vector();
  Kokkos::parallel_scan(
      "scan", Range(0, a.extent_int(0)),
      KOKKOS_LAMBDA(int i, double& total, bool is_final) {
        total += a(i);
        if (is_final) sums(i) = total;
      },
      result);
}

SUITE_ENTRY(by_hand_histogram) {
  const auto counts = arrays[0].vector<int>();
  const auto samples = arrays[1].vector();
  const int bins = arrays[0].extent(0);
  // Each team counts in its scratch memory, since atomics on so few counts would queue.
  using Copy = Kokkos::View<int*, Space::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  const int teams = on_gpu ? 1024 : Space().concurrency();
  const std::int64_t count = arrays[1].extents[0];
  const auto bytes = static_cast<int>(Copy::shmem_size(bins));
  Kokkos::parallel_for(
      "histogram", Teams(teams, on_gpu ? 256 : 1).set_scratch_size(0, Kokkos::PerTeam(bytes)),
      KOKKOS_LAMBDA(const Team& team) {
        const Copy copy(team.team_scratch(0), bins);
        const int first = static_cast<int>(count * team.league_rank() / teams);
        const int last = static_cast<int>(count * (team.league_rank() + 1) / teams);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, bins), [&](int bin) { copy(bin) = 0; });
        team.team_barrier();
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, first, last), [&](int i) {
          int& bin = copy(static_cast<int>(samples(i) * bins));
          if (on_gpu) return Kokkos::atomic_add(&bin, 1);
          ++bin;
        });
        team.team_barrier();
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, bins),
                             [&](int bin) { Kokkos::atomic_add(&counts(bin), copy(bin)); });
      });
}

SUITE_ENTRY(by_hand_lennard_jones) {
  constexpr double cutoff = 2.5;
  const auto force = arrays[0].matrix();
  const auto position = arrays[1].matrix<Right>();
  const auto neighbours = arrays[2].matrix<Space::array_layout, int>();
  const auto counts = arrays[3].vector<int>();
  Kokkos::parallel_for(
      "lennard_jones", Range(0, counts.extent_int(0)), KOKKOS_LAMBDA(int i) {
        const double x = position(i, 0);
        const double y = position(i, 1);
        const double z = position(i, 2);
        double fx = 0;
        double fy = 0;
        double fz = 0;
        const int count = counts(i);
        for (int n = 0; n < count; ++n) {
          const int j = neighbours(i, n);
          const double dx = x - position(j, 0);
          const double dy = y - position(j, 1);
          const double dz = z - position(j, 2);
          const double r2 = dx * dx + dy * dy + dz * dz;
          if (r2 < cutoff * cutoff) {
            const double inverse = 1 / r2;
            const double sixth = inverse * inverse * inverse;
            const double strength = sixth * (48 * sixth - 24) * inverse;
            fx += strength * dx;
            fy += strength * dy;
            fz += strength * dz;
          }
        }
        force(i, 0) = fx;
        force(i, 1) = fy;
        force(i, 2) = fz;
      });
}

template <class First, class Second>
void contract(const Array* arrays) {
  const auto a = arrays[0].vector();
  const auto p = arrays[1].matrix<First>();
  const auto q = arrays[2].matrix<Second>();
  const int length = arrays[1].extent(1);
  const auto term = KOKKOS_LAMBDA(int i, int j) { return p(i, j) * q(j, i); };
  Kokkos::deep_copy(Space(), a, 0.0);
  if constexpr (std::is_same_v<First, Right>) {
    add_along(a, 1, length, term);
  } else {
    add_across(a, 1, length, term);
  }
}

SUITE_ENTRY(by_hand_contraction_left_right) { contract<Left, Right>(arrays); }
SUITE_ENTRY(by_hand_contraction_right_left) { contract<Right, Left>(arrays); }

/// Every scalar stays in R, so the host never waits.
SUITE_ENTRY(by_hand_gram_schmidt) {
  const auto Q = arrays[0].matrix<Left>();
  const auto R = arrays[1].matrix<Left>();
  const Range rows(0, Q.extent_int(0));
  for (int k = 0; k < arrays[0].extent(1); ++k) {
    for (int j = 0; j <= k; ++j) {
      Kokkos::parallel_reduce(
          "dot", rows, KOKKOS_LAMBDA(int i, double& total) { total += Q(i, j) * Q(i, k); },
          Kokkos::subview(R, j, k));
      if (j == k) break;
      Kokkos::parallel_for(
          "subtract", rows, KOKKOS_LAMBDA(int i) { Q(i, k) -= R(j, k) * Q(i, j); });
    }
    Kokkos::parallel_for(
        "root", Range(0, 1), KOKKOS_LAMBDA(int) { R(k, k) = sqrt(R(k, k)); });
    Kokkos::parallel_for(
        "divide", rows, KOKKOS_LAMBDA(int i) { Q(i, k) /= R(k, k); });
  }
}

/// The update is fused with the first product, so the matrix is read twice and written once.
SUITE_ENTRY(by_hand_gemver) {
  const auto matrix = arrays[0].matrix<Right>();
  const auto left = arrays[1].matrix<Right>();
  const auto right = arrays[2].matrix<Right>();
  const auto weights = arrays[3].vector();
  const auto shift = arrays[4].vector();
  const auto middle = arrays[5].vector();
  const auto product = arrays[6].vector();
  const int rows = arrays[0].extent(0);
  const int columns = arrays[0].extent(1);
  add_across(
      middle, 0.25, rows, KOKKOS_LAMBDA(int j, int i) {
        return weights(i) * (matrix(i, j) += left(0, i) * right(0, j) + left(1, i) * right(1, j));
      });
  Kokkos::parallel_for(
      "shift", Range(0, columns), KOKKOS_LAMBDA(int j) { middle(j) += shift(j); });
  add_along(
      product, 0.75, columns, KOKKOS_LAMBDA(int i, int j) { return matrix(i, j) * middle(j); });
}
