// Small square matrices. Every subscript becomes a constant, so they stay in registers. A singular
// one gives infinities or NaN.
#pragma once

#include <cmath>

#include <pk2cpp/kernels/tuple.hpp>

namespace pk2cpp {
namespace detail {

template <class T, int Rows, int Columns = Rows>
using Matrix = FixedList<FixedList<T, Columns>, Rows>;

template <class T>
KOKKOS_INLINE_FUNCTION void exchange(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}

template <class T>
KOKKOS_INLINE_FUNCTION auto pivot_size(const T& x) {
  if constexpr (is_complex<T>) {
    return std::fabs(x.real()) + std::fabs(x.imag());
  } else {
    return std::fabs(x);
  }
}

template <class T, int Size>
inline constexpr bool has_cofactors = (Size == 2 || Size == 3) && !is_complex<T>;

/// Makes `a` upper triangular, with partial pivoting, and does the same to the rows of `b`. Gives
/// the sign of the permutation.
template <class T, int Size, int Columns>
KOKKOS_INLINE_FUNCTION T eliminate(Matrix<T, Size>& a, Matrix<T, Size, Columns>& b) {
  T sign(1);
  for (int pivot = 0; pivot < Size; ++pivot) {
    for (int row = pivot + 1; row < Size; ++row) {
      if (pivot_size(a[row][pivot]) > pivot_size(a[pivot][pivot])) {
        detail::exchange(a[row], a[pivot]);
        detail::exchange(b[row], b[pivot]);
        sign = -sign;
      }
    }
    for (int row = pivot + 1; row < Size; ++row) {
      const T factor = a[pivot][pivot] == T() ? T() : a[row][pivot] / a[pivot][pivot];
      for (int column = pivot + 1; column < Size; ++column)
        a[row][column] -= factor * a[pivot][column];
      for (int column = 0; column < Columns; ++column) b[row][column] -= factor * b[pivot][column];
    }
  }
  return sign;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T cofactor(const Matrix<T, 3>& a, int row, int column) {
  return a[(row + 1) % 3][(column + 1) % 3] * a[(row + 2) % 3][(column + 2) % 3] -
         a[(row + 1) % 3][(column + 2) % 3] * a[(row + 2) % 3][(column + 1) % 3];
}

/// The determinant without a branch, or 0 if its terms cancel by more than eight bits.
template <class T, int Size>
KOKKOS_INLINE_FUNCTION T expanded(const Matrix<T, Size>& a) {
  if constexpr (Size == 2) {
    return a[0][0] * a[1][1] - a[0][1] * a[1][0];
  } else {
    T sum = 0;
    T magnitude = 0;
    for (int column = 0; column < 3; ++column) {
      const int next = (column + 1) % 3;
      const int last = (column + 2) % 3;
      sum += a[0][column] * detail::cofactor(a, 0, column);
      magnitude += std::fabs(a[0][column]) *
                   (std::fabs(a[1][next] * a[2][last]) + std::fabs(a[1][last] * a[2][next]));
    }
    return 256 * std::fabs(sum) > magnitude ? sum : 0;
  }
}

}  // namespace detail

template <class T, int Size, int Columns>
KOKKOS_INLINE_FUNCTION detail::Matrix<T, Size, Columns> solve(detail::Matrix<T, Size> a,
                                                              detail::Matrix<T, Size, Columns> b) {
  detail::eliminate(a, b);
  for (int row = Size - 1; row >= 0; --row) {
    for (int column = 0; column < Columns; ++column) {
      for (int later = row + 1; later < Size; ++later)
        b[row][column] -= a[row][later] * b[later][column];
      b[row][column] /= a[row][row];
    }
  }
  return b;
}

template <class T, int Size>
KOKKOS_INLINE_FUNCTION FixedList<T, Size> solve(const detail::Matrix<T, Size>& a,
                                                FixedList<T, Size> b) {
  detail::Matrix<T, Size, 1> column;
  for (int row = 0; row < Size; ++row) column[row][0] = b[row];
  column = pk2cpp::solve(a, column);
  for (int row = 0; row < Size; ++row) b[row] = column[row][0];
  return b;
}

template <class T, int Size>
KOKKOS_INLINE_FUNCTION T determinant(detail::Matrix<T, Size> a) {
  if constexpr (detail::has_cofactors<T, Size>) {
    if (const T quick = detail::expanded(a); quick != 0) return quick;
  }
  detail::Matrix<T, Size, 1> unused;
  T product = detail::eliminate(a, unused);
  for (int row = 0; row < Size; ++row) product *= a[row][row];
  return product;
}

template <class T, int Size>
KOKKOS_INLINE_FUNCTION detail::Matrix<T, Size> inverse(const detail::Matrix<T, Size>& a) {
  detail::Matrix<T, Size> result;
  if constexpr (detail::has_cofactors<T, Size>) {
    // Cofactors have no branch, but a determinant that cancels or leaves the range needs
    // elimination.
    const T scale = 1 / detail::expanded(a);
    if (scale != 0 && std::isfinite(scale)) {
      for (int row = 0; row < Size; ++row) {
        for (int column = 0; column < Size; ++column) {
          if constexpr (Size == 2) {
            result[row][column] = (row == column ? scale : -scale) * a[1 - column][1 - row];
          } else {
            result[row][column] = scale * detail::cofactor(a, column, row);
          }
        }
      }
      return result;
    }
  }
  for (int row = 0; row < Size; ++row) result[row][row] = T(1);
  return pk2cpp::solve(a, result);
}

}  // namespace pk2cpp
