// Large products and factorisations, by the space's BLAS and LAPACK. Each function says whether it
// has done the work: where it is small, or there is no library, that is left to the caller.
#pragma once

#include <pk2cpp/schedules/blas/cuda.hpp>
#include <pk2cpp/schedules/blas/host.hpp>

namespace pk2cpp {
namespace detail::blas {

template <class Space>
struct Routines {
  static bool add_product(const Space& space, Product product);
  static Index factor_upper(const Space& space, const Matrix& a);
  static Index solve(const Space& space, const Matrix& a, const Matrix& x);
};

template <class Space, class Result, class Action>
Result with_library([[maybe_unused]] const Space& space, [[maybe_unused]] Result otherwise,
                    [[maybe_unused]] const Action& action) {
  if constexpr (is_host_space<Space>) {
    return action(OnHost<Space>(space));
#ifdef KOKKOS_ENABLE_CUDA
  } else if constexpr (std::is_same_v<Space, Kokkos::Cuda>) {
    return action(OnCuda(space));
#endif
  } else {
    return otherwise;
  }
}

template <class Space>
bool Routines<Space>::add_product(const Space& space, Product product) {
  if (product.c.pitch() == 0) {
    product = {product.alpha, product.b.transposed(), product.a.transposed(), product.beta,
               product.c.transposed()};
  }
  if (product.c.pitch() == 0 || Factor(product.a).pitch == 0 || Factor(product.b).pitch == 0)
    return false;
  return with_library(space, false,
                      [&](const auto& library) { return library.add_product(product); });
}

template <class Space>
Index Routines<Space>::factor_upper(const Space& space, const Matrix& a) {
  if (a.pitch() == 0) return left_undone;
  return with_library(space, left_undone,
                      [&](const auto& library) { return library.factor_upper(a); });
}

template <class Space>
Index Routines<Space>::solve(const Space& space, const Matrix& a, const Matrix& x) {
  if (a.pitch() == 0 || x.pitch() == 0) return left_undone;
  return with_library(space, left_undone, [&](const auto& library) { return library.solve(a, x); });
}

template <class V>
Matrix matrix_of(const V& view) {
  using T = typename ViewTraits<V>::Element;
  constexpr char letter =
      is_complex<T> ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');
  return {letter,          sizeof(T),       reinterpret_cast<char*>(bare(view).data()),
          extent(view, 0), extent(view, 1), stride(view, 0),
          stride(view, 1)};
}

}  // namespace detail::blas

namespace blas {

/// c += scale * (a @ b).
template <class Where, class T, class A, class B, class C>
bool added_product(const Where& where, T scale, const A& a, const B& b, const C& c) {
  using detail::blas::matrix_of;
  const T one = 1;
  // With a scale of 0, BLAS would pass over the factors' NaNs.
  return scale != T() && extent(c, 0) > 1 && extent(c, 1) > 1 && extent(a, 1) > 1 &&
         detail::blas::Routines<SpaceOf<Where>>::add_product(
             detail::instance_of(where), {&scale, matrix_of(a), matrix_of(b), &one, matrix_of(c)});
}

/// Turns the lower triangle of a row-major matrix into its Cholesky factor. Gives 1, or 0 if it
/// has none, or 2 if nothing was done.
template <class Where, class A>
Index cholesky(const Where& where, const A& a) {
  return detail::blas::Routines<SpaceOf<Where>>::factor_upper(
      detail::instance_of(where), detail::blas::matrix_of(a).transposed());
}

/// Turns `a` into its LU factors, and `x` into a^-1 @ x. Both are column-major. Gives the sign of
/// the permutation, or 0 if `a` is singular, or 2 if nothing was done.
template <class Where, class A, class X>
Index solve(const Where& where, const A& a, const X& x) {
  using detail::blas::matrix_of;
  return detail::blas::Routines<SpaceOf<Where>>::solve(detail::instance_of(where), matrix_of(a),
                                                       matrix_of(x));
}

}  // namespace blas
}  // namespace pk2cpp
