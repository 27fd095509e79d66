// What a kernel that an interpreter launches is compiled with. Whatever does not depend on the
// kernel is only declared, and is compiled once, in runtime.hpp.
#pragma once

#define PK2CPP_HOSTED

#include <csignal>

// The parts for host code are left out: even precompiled, they slow every kernel down.
#include <pk2cpp/common/console.hpp>
#include <pk2cpp/common/errors.hpp>
#include <pk2cpp/common/format.hpp>
#include <pk2cpp/common/percent.hpp>
#include <pk2cpp/kernels/atomic.hpp>
#include <pk2cpp/kernels/bounds.hpp>
#include <pk2cpp/kernels/checked.hpp>
#include <pk2cpp/kernels/exact_sum.hpp>
#include <pk2cpp/kernels/fast_math.hpp>
#include <pk2cpp/kernels/half.hpp>
#include <pk2cpp/kernels/integers.hpp>
#include <pk2cpp/kernels/linear_algebra.hpp>
#include <pk2cpp/kernels/math.hpp>
#include <pk2cpp/kernels/numbers.hpp>
#include <pk2cpp/kernels/philox.hpp>
#include <pk2cpp/kernels/policy.hpp>
#include <pk2cpp/kernels/reducers.hpp>
#include <pk2cpp/kernels/rows.hpp>
#include <pk2cpp/kernels/scan.hpp>
#include <pk2cpp/kernels/slice.hpp>
#include <pk2cpp/kernels/spaces.hpp>
#include <pk2cpp/kernels/strict_math.hpp>
#include <pk2cpp/kernels/team.hpp>
#include <pk2cpp/kernels/tuple.hpp>
#include <pk2cpp/kernels/view.hpp>
#include <pk2cpp/schedules/accesses.hpp>
#include <pk2cpp/schedules/blas.hpp>
#include <pk2cpp/schedules/dataflow/crew.hpp>
#include <pk2cpp/schedules/dataflow/local_arrays.hpp>
#include <pk2cpp/schedules/dataflow/storage.hpp>
#include <pk2cpp/schedules/one_pass.hpp>
#include <pk2cpp/schedules/products.hpp>
#include <pk2cpp/schedules/shares.hpp>
#include <pk2cpp/schedules/split.hpp>
#include <pk2cpp/schedules/teams.hpp>
#include <pk2cpp/schedules/versions.hpp>
#include <pk2cpp/schedules/walk.hpp>

#include <pk2cpp/hosted/interface.hpp>
#include <pk2cpp/kernels/recoverable.hpp>

#if defined(KOKKOS_ENABLE_OPENMP) && !defined(PK2CPP_HOSTED_RUNTIME)
extern template void pk2cpp::detail::run_workers(const char*, const Kokkos::OpenMP&, Index, Task);
extern template void pk2cpp::detail::shares::run_workers_as<pk2cpp::detail::shares::Kind::Reduce>(
    const char*, const Kokkos::OpenMP&, Index, Task);
extern template void pk2cpp::detail::shares::run_workers_as<pk2cpp::detail::shares::Kind::Scan>(
    const char*, const Kokkos::OpenMP&, Index, Task);
#endif

// All kernels share the runtime's pools and libraries.
#ifdef PK2CPP_HOSTED_RUNTIME
#define PK2CPP_INSTANCE template
#else
#define PK2CPP_INSTANCE extern template
#endif
#define PK2CPP_SHARE(Space)                                     \
  PK2CPP_INSTANCE class pk2cpp::detail::MemoryPool<Space>;      \
  PK2CPP_INSTANCE struct pk2cpp::detail::blas::Routines<Space>; \
  PK2CPP_INSTANCE struct pk2cpp::detail::crews::Capacity<Space>;
#ifdef KOKKOS_ENABLE_SERIAL
PK2CPP_SHARE(Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
PK2CPP_SHARE(Kokkos::OpenMP)
#endif
#ifdef KOKKOS_ENABLE_CUDA
PK2CPP_SHARE(Kokkos::Cuda)
#endif
#undef PK2CPP_SHARE
#undef PK2CPP_INSTANCE

namespace pk2cpp {

/// A view whose offsets all fit 32 bits, in which a GPU works them out with fewer instructions.
/// Each row is made of aligned packs of `Pack` elements, which one instruction can load or store.
template <class T, int Rank, int UnitAxis, int Pack>
struct NarrowView : Subview<T, Rank, UnitAxis> {
  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Indices... indices) const {
    std::int32_t offset = 0;
    Index along = 0;  // Kept wide, so that a constant part of it becomes part of the instruction.
    int axis = 0;
    [[maybe_unused]] const auto add = [&](Index index) {
      if (axis == UnitAxis) {
        along = index;
      } else {
        offset += static_cast<std::int32_t>(index) * static_cast<std::int32_t>(this->stride(axis));
      }
      ++axis;
    };
    (add(indices), ...);
    T* row = this->data() + offset;
    if constexpr (Pack > 1) row = static_cast<T*>(__builtin_assume_aligned(row, Pack * sizeof(T)));
    return row[along];
  }
};

namespace detail {

template <class T, int Rank, int UnitAxis, int Pack>
struct ViewTraits<NarrowView<T, Rank, UnitAxis, Pack>> : ViewTraits<Subview<T, Rank, UnitAxis>> {};
template <class T, int Rank, int UnitAxis, int Pack>
inline constexpr int unit_axis<NarrowView<T, Rank, UnitAxis, Pack>> = UnitAxis;
template <class T, int Rank, int UnitAxis, int Pack>
inline constexpr int pack_size<NarrowView<T, Rank, UnitAxis, Pack>> = Pack;

extern volatile std::sig_atomic_t is_interrupted;
[[noreturn]] void throw_interrupt();

}  // namespace detail

KOKKOS_INLINE_FUNCTION void heed_interrupt() {
#ifndef PK2CPP_ON_DEVICE
  if (detail::is_interrupted != 0) detail::throw_interrupt();
#endif
}

}  // namespace pk2cpp

namespace pk2cpp::hosted {

template <class Space>
RangePolicy<Space> range(const pk2cpp_policy& policy);

template <class Space, int Rank>
MDRangePolicy<Space, Rank> md_range(const pk2cpp_policy& policy);

/// A kernel with no vector loops is given one lane, whatever the policy asks for.
template <class Space>
TeamPolicy<Space> teams(const pk2cpp_policy& policy, bool has_lanes, int automatic_lanes);

template <class T>
T number(const pk2cpp_argument& argument) {
  const pk2cpp_number& given = argument.number;
  if constexpr (detail::is_complex<T>) {
    using Part = typename T::value_type;
    return T(number<Part>(argument), static_cast<Part>(given.imaginary));
  } else if (given.kind == pk2cpp_unsigned) {
    return static_cast<T>(static_cast<std::uint64_t>(given.whole));
  } else if (given.kind < pk2cpp_real) {
    return static_cast<T>(given.whole);
  } else if constexpr (std::is_integral_v<T> && sizeof(T) < 8 && !std::is_same_v<T, bool>) {
    return static_cast<T>(static_cast<std::int64_t>(given.real));
  } else {
    return static_cast<T>(given.real);
  }
}

template <class T, int Rank, int UnitAxis>
Subview<T, Rank, UnitAxis> view(const pk2cpp_argument& argument) {
  return {static_cast<T*>(argument.data), argument.extents, argument.strides};
}

template <class T, int Rank, int UnitAxis, int Pack = 1>
NarrowView<T, Rank, UnitAxis, Pack> narrow_view(const pk2cpp_argument& argument) {
  return {view<T, Rank, UnitAxis>(argument)};
}

/// Has the runtime destroy `state` before Kokkos ends.
void keep(pk2cpp_state& state);

template <class Pool>
const Pool& pool(const pk2cpp_argument& argument) {
  auto& state = *static_cast<pk2cpp_state*>(argument.data);
  if (state.object == nullptr) {
    state = {new Pool(static_cast<std::uint64_t>(argument.number.whole)),
             [](void* object) { delete static_cast<Pool*>(object); }};
    keep(state);
  }
  return *static_cast<Pool*>(state.object);
}

template <class T>
void give(pk2cpp_call& call, const T& value) {
  pk2cpp_number& result = call.results[call.result_count++];
  if constexpr (detail::is_complex<T>) {
    result = {pk2cpp_complex, 0, value.real(), value.imag()};
  } else if constexpr (std::is_floating_point_v<T>) {
    result = {pk2cpp_real, 0, value, 0};
  } else {
    constexpr auto whole = std::is_signed_v<T> ? pk2cpp_signed : pk2cpp_unsigned;
    result = {std::is_same_v<T, bool> ? pk2cpp_boolean : whole, static_cast<std::int64_t>(value), 0,
              0};
  }
}

template <class T, int Rank>
void give(pk2cpp_call& call, const SharedView<T, Rank, -1>& array) {
  detail::Allocation* const allocation = array.share.allocation;
  if (allocation != nullptr) ++allocation->holders;
  void (*const drop)(void*) = [](void* held) { static_cast<detail::Allocation*>(held)->drop(); };
  give(call, reinterpret_cast<std::uintptr_t>(allocation));
  give(call, reinterpret_cast<std::uintptr_t>(drop));
  give(call, reinterpret_cast<std::uintptr_t>(array.data()));
  for (int axis = 0; axis < Rank; ++axis) give(call, array.extent(axis));
  for (int axis = 0; axis < Rank; ++axis) give(call, array.stride(axis));
}

}  // namespace pk2cpp::hosted
