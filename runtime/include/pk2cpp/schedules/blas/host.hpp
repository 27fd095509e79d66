// BLAS and LAPACK on a CPU. Where it can be, the work is divided among the space's own workers,
// since a second pool of threads would compete with them for the cores.
#pragma once

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <vector>

#include <pk2cpp/schedules/blas/matrix.hpp>
#include <pk2cpp/schedules/shares.hpp>
#include <pk2cpp/schedules/walk.hpp>

namespace pk2cpp::detail::blas {

/// The library that PK2CPP_BLAS names, or else the system's OpenBLAS.
class HostLibrary {
 public:
  static const HostLibrary& only() {
    const char* const named = std::getenv("PK2CPP_BLAS");
    static const HostLibrary library(named != nullptr ? named : "libopenblas.so.0");
    return library;
  }

  bool has(char letter, const char* routine) const { return library_.has(name(letter, routine)); }

  template <class... Arguments>
  void call(char letter, const char* routine, Arguments... arguments) const {
    library_.call(name(letter, routine), arguments...);
  }

  /// Calls action(workers) with the library's own threads set to that many. It may divide its work
  /// among so many workers: one, if this library's threads are beyond control.
  template <class Action>
  void with_threads(int own, Index most_workers, const Action& action) const {
    const std::string set = prefix_ + "openblas_set_num_threads";
    if (!library_.has(set)) return action(1);
    const std::lock_guard lock(mutex_);
    const int before = library_.call<int>(prefix_ + "openblas_get_num_threads");
    library_.call(set, own);
    FirstError error;
    error.attempt(action, most_workers);
    library_.call(set, before);
    error.raise_any();
  }

 private:
  explicit HostLibrary(const char* file)
      : library_(file), prefix_(library_.has("scipy_dgemm_") ? "scipy_" : "") {}

  std::string name(char letter, const char* routine) const {
    return prefix_ + letter + routine + "_";
  }

  Library library_;
  std::string prefix_;
  mutable std::mutex mutex_;
};

/// Fortran takes the length of each string after the other arguments.
inline constexpr std::size_t one_letter = 1;

inline void multiply(const Product& product) {
  const auto& [alpha, a, b, beta, c] = product;
  const Factor left(a);
  const Factor right(b);
  const int sizes[] = {static_cast<int>(c.rows), static_cast<int>(c.columns),
                       static_cast<int>(a.columns), c.pitch()};
  HostLibrary::only().call(c.letter, "gemm", left.is_transposed ? "T" : "N",
                           right.is_transposed ? "T" : "N", &sizes[0], &sizes[1], &sizes[2], alpha,
                           a.data, &left.pitch, b.data, &right.pitch, beta, c.data, &sizes[3],
                           one_letter, one_letter);
}

/// Adds a @ a.T, of which only the tiles of one triangle need working out.
template <class T>
void multiply_symmetric(const Product& product, Index side, std::atomic<Index>& next) {
  const Matrix& c = product.c;
  const Index across = walks::parts_of(c.rows, side);
  const T zero = 0;
  std::vector<T> sums(static_cast<std::size_t>(side * side));
  T* const target = reinterpret_cast<T*>(c.data);
  for (Index tile = next++; tile < across * across; tile = next++) {
    const Index top = tile / across * side;
    const Index left = tile % across * side;
    if (left > top) continue;
    const Matrix a = product.a.some_rows(top, std::min(top + side, c.rows));
    const Matrix b = product.b.some_columns(left, std::min(left + side, c.rows));
    multiply(
        {product.alpha,
         a,
         b,
         &zero,
         {c.letter, c.item, reinterpret_cast<char*>(sums.data()), a.rows, b.columns, 1, side}});
    for (Index j = 0; j < b.columns; ++j) {
      for (Index i = 0; i < a.rows; ++i)
        target[top + i + (left + j) * c.column_step] += sums[i + j * side];
    }
    for (Index i = 0; i < a.rows && left < top; ++i) {
      for (Index j = 0; j < b.columns; ++j)
        target[left + j + (top + i) * c.column_step] += sums[i + j * side];
    }
  }
}

template <class Space>
class OnHost {
 public:
  explicit OnHost(const Space& space) : space_(space) {}

  bool add_product(const Product& product) const {
    const Matrix& c = product.c;
    // Our own tiles, which serve the smaller ones, take no complex numbers.
    if (product.steps() < (c.is_complex() ? 1 << 12 : 1 << 18) ||
        !HostLibrary::only().has(c.letter, "gemm"))
      return false;
    const Index longest = std::max(c.rows, c.columns);
    const Index cost = static_cast<Index>(product.steps()) / longest / (c.is_complex() ? 8 : 32);
    HostLibrary::only().with_threads(
        1, shares::count_workers(space_, longest, cost), [&](Index workers) {
          std::atomic<Index> next = 0;
          const Index side = tile_of_symmetric(product, workers);
          run_workers("pk2cpp product", space_, workers, [&](Index worker) {
            if (side > 0 && c.letter == 's') return multiply_symmetric<float>(product, side, next);
            if (side > 0) return multiply_symmetric<double>(product, side, next);
            multiply(part_of(product, share_start(longest, worker, workers),
                             share_start(longest, worker + 1, workers)));
          });
        });
    return true;
  }

  Index factor_upper(const Matrix& a) const {
    const HostLibrary& library = HostLibrary::only();
    if (a.rows < fewest_rows || !library.has(a.letter, "potrf")) return left_undone;
    const int sizes[] = {static_cast<int>(a.rows), a.pitch()};
    int info = 0;
    library.with_threads(threads_for(a), 1, [&](Index /*workers*/) {
      library.call(a.letter, "potrf", "U", &sizes[0], a.data, &sizes[1], &info, one_letter);
    });
    return info == 0 ? 1 : 0;
  }

  Index solve(const Matrix& a, const Matrix& x) const {
    const HostLibrary& library = HostLibrary::only();
    if (a.rows < fewest_rows || !library.has(a.letter, "getrf")) return left_undone;
    const int n = static_cast<int>(a.rows);
    const int pitches[] = {a.pitch(), x.pitch()};
    std::vector<int> pivots(static_cast<std::size_t>(n));
    int info = 0;
    library.with_threads(threads_for(a), 1, [&](Index /*workers*/) {
      library.call(a.letter, "getrf", &n, &n, a.data, &pitches[0], pivots.data(), &info);
    });
    if (info != 0) return 0;
    library.with_threads(
        1, shares::count_workers(space_, x.columns, a.rows * a.rows / 8), [&](Index workers) {
          run_workers("pk2cpp solve", space_, workers, [&](Index worker) {
            const Matrix own = x.some_columns(share_start(x.columns, worker, workers),
                                              share_start(x.columns, worker + 1, workers));
            const int count = static_cast<int>(own.columns);
            int unused = 0;
            library.call(a.letter, "getrs", "N", &n, &count, a.data, &pitches[0], pivots.data(),
                         own.data, &pitches[1], &unused, one_letter);
          });
        });
    return sign_of(pivots.data(), n);
  }

 private:
  static constexpr Index fewest_rows = 16;

  /// A factorisation cannot be divided from outside.
  int threads_for(const Matrix& a) const {
    return a.rows < 512 ? 1 : static_cast<int>(space_.concurrency());
  }

  /// Along the longer side of the result.
  static Product part_of(Product product, Index first, Index last) {
    if (product.c.rows > product.c.columns) {
      product.a = product.a.some_rows(first, last);
      product.c = product.c.some_rows(first, last);
    } else {
      product.b = product.b.some_columns(first, last);
      product.c = product.c.some_columns(first, last);
    }
    return product;
  }

  /// 0 unless one factor is the other's transpose, and there are tiles enough to save some.
  static Index tile_of_symmetric(const Product& product, Index workers) {
    const auto& [alpha, a, b, beta, c] = product;
    const bool is_symmetric = !c.is_complex() && a.data == b.data && c.rows == c.columns &&
                              a.row_step == b.column_step && a.column_step == b.row_step;
    const Index across = walks::parts_of(c.rows, 256);
    if (!is_symmetric || across < 3 || across * across < 4 * workers) return 0;
    return walks::parts_of(c.rows, 8 * across) * 8;
  }

  Space space_;
};

}  // namespace pk2cpp::detail::blas
