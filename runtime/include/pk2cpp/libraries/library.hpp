// What the launchers and functors of a library check and do. Every library includes this.
#pragma once

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/kernels/view.hpp>
#include <pk2cpp/libraries/atomic_view.hpp>

namespace pk2cpp {
namespace detail {

template <class T>
inline constexpr bool is_count = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <template <class...> class Kind, class Policy>
inline constexpr bool is_untagged = false;
template <template <class...> class Kind, class... Properties>
inline constexpr bool is_untagged<Kind, Kind<Properties...>> =
    std::is_void_v<typename Kind<Properties...>::work_tag>;

template <class Policy>
inline constexpr int md_rank = 0;
template <class... Properties>
inline constexpr int md_rank<Kokkos::MDRangePolicy<Properties...>> =
    Kokkos::MDRangePolicy<Properties...>::rank;

template <class Policy, class Otherwise, class = void>
struct SpaceFor : Identity<Otherwise> {};
template <class Policy, class Otherwise>
struct SpaceFor<Policy, Otherwise, std::void_t<typename Policy::execution_space>>
    : Identity<typename Policy::execution_space> {};

/// What is said here of anything but a Kokkos::View is what a Subview needs.
template <class V>
struct Memory {
  template <class Space>
  static constexpr bool is_accessible_from = true;
  static constexpr bool is_atomic = false;
  static constexpr bool is_kokkos_view = false;
};
template <class Data, class... Properties>
struct Memory<Kokkos::View<Data, Properties...>> {
  using Traits = Kokkos::ViewTraits<Data, Properties...>;
  template <class Space>
  static constexpr bool is_accessible_from =
      Kokkos::SpaceAccessibility<Space, typename Traits::memory_space>::accessible;
  static constexpr bool is_atomic = Traits::memory_traits::is_atomic;
  static constexpr bool is_kokkos_view = true;
};

template <class V, int Axis>
constexpr std::size_t static_extent() {
  if constexpr (Memory<V>::is_kokkos_view && Axis < ViewTraits<V>::rank) {
    using Data = typename V::data_type;
    constexpr int dynamic_rank = ViewTraits<V>::rank - static_cast<int>(std::rank_v<Data>);
    if constexpr (Axis >= dynamic_rank) return std::extent_v<Data, Axis - dynamic_rank>;
  }
  return 0;
}

template <class V, std::size_t... Lengths, int... Axes>
constexpr bool has_static_extents(std::integer_sequence<int, Axes...> /*all*/) {
  return ((Lengths == 0 || static_extent<V, Axes>() == Lengths) && ...);
}

template <class V, class = void>
inline constexpr bool has_const_elements = false;
template <class V>
inline constexpr bool has_const_elements<V, std::void_t<typename V::value_type>> =
    std::is_const_v<typename V::value_type>;

/// Stands in for an argument that a static_assert has refused, so that the kernel adds no errors.
template <class T, int Rank>
struct Refused : Subview<T, Rank> {
  template <class Anything>
  Refused(const Anything& /*argument*/) {}
};
template <class T, int Rank>
struct ViewTraits<Refused<T, Rank>> : ViewTraits<Subview<T, Rank>> {};

template <class Functor, class Tag>
struct Tagged {
  Functor functor;

  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Arguments&&... arguments) const {
    functor(Tag(), arguments...);
  }
};

template <class Functor, class Tag, class T, class = void>
inline constexpr bool has_final = false;
template <class Functor, class Tag, class T>
inline constexpr bool has_final<
    Functor, Tag, T, decltype(std::declval<const Functor&>().final(Tag(), std::declval<T&>()))> =
    true;

}  // namespace detail

// ---- Checks ----

/// The position, from 1, of the first that is false; or 0.
template <class... Truths>
constexpr int first_false(Truths... truths) {
  int position = 0;
  return ((++position, truths) && ...) ? 0 : position;
}

template <class Policy>
inline constexpr bool is_range =
    detail::is_count<Policy> || detail::is_untagged<Kokkos::RangePolicy, Policy>;
template <class Policy, int Rank>
inline constexpr bool is_md_range =
    detail::is_untagged<Kokkos::MDRangePolicy, Policy>&& detail::md_rank<Policy> == Rank;
template <class Policy>
inline constexpr bool is_teams = detail::is_untagged<Kokkos::TeamPolicy, Policy>;

/// Where a policy runs. A count runs in the space `Otherwise`.
template <class Policy, class Otherwise>
using SpaceFor = typename detail::SpaceFor<Policy, Otherwise>::type;

template <class Policy>
inline constexpr bool has_space = !std::is_void_v<SpaceFor<Policy, void>>;

template <class V, class T, int Rank>
inline constexpr bool is_writable_view = is_view<V, T, Rank> && !detail::has_const_elements<V>;

/// Whether the type of the view states these lengths. A length of 0 may be anything.
template <class V, std::size_t... Lengths>
inline constexpr bool has_static_extents = detail::has_static_extents<V, Lengths...>(
    std::make_integer_sequence<int, sizeof...(Lengths)>());

/// Whether N is of the kind of T, in any width: a bool, an integer, a float or a complex number.
template <class N, class T>
inline constexpr bool is_number = std::is_same_v<N, T> ||
                                  (detail::is_count<N> && detail::is_count<T>) ||
                                  (std::is_floating_point_v<N> && std::is_floating_point_v<T>) ||
                                  (detail::is_complex<N> && detail::is_complex<T>);

template <class Space, class... Views>
inline constexpr bool can_access = (detail::Memory<Views>::template is_accessible_from<Space> &&
                                    ...);

/// Whether a reduction in Space can leave a T in what deduced `Result&&`.
template <class Space, class Result, class T, class V = std::decay_t<Result>>
inline constexpr bool is_result = std::is_same_v<Result, T&> ||
                                  (detail::Memory<V>::is_kokkos_view && is_writable_view<V, T, 0> &&
                                   (can_access<Space, V> ||
                                    can_access<Kokkos::DefaultHostExecutionSpace, V>));

// ---- How a kernel holds the caller's view V: as it is, unless it has the atomic trait ----

template <class V, class T, int Rank>
using Input =
    std::conditional_t<is_view<V, T, Rank>,
                       std::conditional_t<detail::Memory<V>::is_atomic, Subview<T, Rank>, V>,
                       detail::Refused<T, Rank>>;

template <class V, class T, int Rank>
using Output =
    std::conditional_t<is_writable_view<V, T, Rank>,
                       std::conditional_t<detail::Memory<V>::is_atomic, AtomicView<T, Rank>, V>,
                       detail::Refused<T, Rank>>;

// ---- Launching ----

/// What a functor's join takes.
#if KOKKOS_VERSION < 30700
template <class T>
using Partial = volatile T;
#else
template <class T>
using Partial = T;
#endif

template <class Reducer, class T = typename Reducer::value_type>
KOKKOS_INLINE_FUNCTION void fold(Partial<detail::Same<T>>& into,
                                 const Partial<detail::Same<T>>& other) {
  Reducer::fold(const_cast<T&>(into), const_cast<const T&>(other));
}

namespace detail {

template <class Functor, class Tag, class Reducer>
struct TaggedReduction : Tagged<Functor, Tag> {
  using value_type = typename Reducer::value_type;

  KOKKOS_FUNCTION void init(value_type& value) const { value = Reducer::identity(); }
  KOKKOS_FUNCTION void join(Partial<value_type>& into, const Partial<value_type>& other) const {
    pk2cpp::fold<Reducer>(into, other);
  }
  KOKKOS_FUNCTION void final([[maybe_unused]] value_type& result) const {
    if constexpr (has_final<Functor, Tag, value_type>) this->functor.final(Tag(), result);
  }
};

/// A reduction with its init, join and final, but no work.
template <class Kernel>
struct Idle : Kernel {
  KOKKOS_FUNCTION void operator()(Index /*i*/, typename Kernel::value_type& /*partial*/) const {}
};

}  // namespace detail

/// One of a functor's kernels, as a functor that needs no tag in its policy.
template <class Tag, class Reducer = void, class Functor>
auto tagged(const Functor& functor) {
  if constexpr (std::is_void_v<Reducer>) {
    return detail::Tagged<Functor, Tag>{functor};
  } else {
    return detail::TaggedReduction<Functor, Tag, Reducer>{{functor}};
  }
}

/// A negative count is an empty range, as in Python.
template <class Space, class Policy>
decltype(auto) policy_of(const Policy& policy) {
  if constexpr (detail::is_count<Policy>) {
    return Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>(
        0, policy > 0 ? static_cast<Index>(policy) : 0);
  } else {
    return policy;
  }
}

/// `result` is a value or a view of rank 0.
template <class Result, class T>
void deliver(Result& result, const T& value) {
  if constexpr (std::is_same_v<Result, T>) {
    result = value;
  } else if constexpr (can_access<Kokkos::DefaultHostExecutionSpace, std::remove_const_t<Result>>) {
    *result.data() = value;
  } else {
    Kokkos::deep_copy(result, value);
  }
}

template <class Policy, class Kernel, class Result>
void launch_reduction(const char* label, const Policy& policy, const Kernel& kernel,
                      Result& result) {
  using Space = typename Policy::execution_space;
  if constexpr (detail::md_rank < Policy >> 0 && !detail::is_host_space<Space>) {
    // With nothing to do, Kokkos would skip `final` and store to a device's view from the host.
    if (policy.m_num_tiles == 0) {
      return launch_reduction(label, Kokkos::RangePolicy<Space>(policy.space(), 0, 0),
                              detail::Idle<Kernel>{kernel}, result);
    }
  }
  if constexpr (detail::Memory<std::remove_const_t<Result>>::is_kokkos_view) {
    using Place = Kokkos::View<typename Result::value_type, typename Result::memory_space,
                               Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
    Kokkos::parallel_reduce(label, policy, kernel, Place(result.data()));
  } else {
    Kokkos::parallel_reduce(label, policy, kernel, result);
  }
}

}  // namespace pk2cpp
