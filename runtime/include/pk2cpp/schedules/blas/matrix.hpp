// Matrices as BLAS and LAPACK take them, and libraries that are loaded when first needed.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <string>

#include <pk2cpp/common/base.hpp>

namespace pk2cpp::detail::blas {

/// What a factorisation gives if it has changed nothing.
inline constexpr Index left_undone = 2;

struct Matrix {
  char letter;  // Of the element type, with which a routine's name starts.
  Index item;   // The bytes of an element.
  char* data;
  Index rows;
  Index columns;
  Index row_step;
  Index column_step;

  bool is_complex() const { return letter == 'c' || letter == 'z'; }

  Matrix transposed() const { return {letter, item, data, columns, rows, column_step, row_step}; }

  Matrix some_columns(Index first, Index last) const {
    return {letter,   item,       data + first * column_step * item, rows, last - first,
            row_step, column_step};
  }

  Matrix some_rows(Index first, Index last) const {
    return transposed().some_columns(first, last).transposed();
  }

  /// The leading dimension, or 0 unless it is column-major.
  int pitch() const {
    const Index step = columns > 1 ? column_step : rows;
    const bool fits =
        (rows == 1 || row_step == 1) && step >= rows && std::max(step, columns) <= INT_MAX;
    return fits ? static_cast<int>(step) : 0;
  }
};

/// A factor of a product, which may lie either way.
struct Factor {
  explicit Factor(const Matrix& matrix)
      : is_transposed(matrix.pitch() == 0),
        pitch((is_transposed ? matrix.transposed() : matrix).pitch()) {}

  bool is_transposed;
  int pitch;
};

/// c = alpha * a @ b + beta * c, where c is column-major.
struct Product {
  const void* alpha;
  Matrix a;
  Matrix b;
  const void* beta;
  Matrix c;

  double steps() const {
    return static_cast<double>(c.rows) * static_cast<double>(c.columns) *
           static_cast<double>(a.columns);
  }
};

/// That of the permutation which these exchanges of rows make. They count from 1.
inline Index sign_of(const int* pivots, int count) {
  Index sign = 1;
  for (int row = 0; row < count; ++row) sign *= pivots[row] == row + 1 ? 1 : -1;
  return sign;
}

class Library {
 public:
  explicit Library(const std::string& file)
      : handle_(dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {}

  bool has(const std::string& name) const { return find(name) != nullptr; }

  /// The arguments must have the types of the routine's parameters.
  template <class Result = void, class... Arguments>
  Result call(const std::string& name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
  }

 private:
  void* find(const std::string& name) const {
    return handle_ != nullptr ? dlsym(handle_, name.c_str()) : nullptr;
  }

  void* handle_;
};

}  // namespace pk2cpp::detail::blas
