// The C interface between an interpreter, the one Kokkos runtime that it loads, and its kernels.
// The version is in the names of the two exported symbols, so a mismatch fails to load.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
extern "C" {

enum : std::int32_t { pk2cpp_most_axes = 8 };
enum : std::int32_t { pk2cpp_boolean, pk2cpp_signed, pk2cpp_unsigned, pk2cpp_real, pk2cpp_complex };

struct pk2cpp_number {
  std::int32_t kind;
  std::int64_t whole;  // Of the first three kinds.
  double real;
  double imaginary;
};

/// Where a kernel keeps an object that outlives the launch.
struct pk2cpp_state {
  void* object;
  void (*destroy)(void*);
};

/// A number; an array, with strides in elements; or a pool, with its seed and its pk2cpp_state.
struct pk2cpp_argument {
  pk2cpp_number number;
  void* data;
  std::int64_t extents[pk2cpp_most_axes];
  std::int64_t strides[pk2cpp_most_axes];
};

struct pk2cpp_policy {
  void* instance;  // Of a GPU's space.
  std::int64_t begin[pk2cpp_most_axes];
  std::int64_t end[pk2cpp_most_axes];  // The first is also the size of a league.
  std::int64_t tile[pk2cpp_most_axes];
  std::int64_t team_size;
  std::int64_t vector_length;
  bool any_team_size;
  bool any_vector_length;
  std::int64_t scratch[2][2];  // By level; for each team, then for each thread.
};

struct pk2cpp_call {
  pk2cpp_policy policy;
  const char* name;   // The kernel's, in Python.
  const char* label;  // Or null.
  bool may_be_interrupted;
  bool may_hold_locks;  // Then only between its tasks.
  const pk2cpp_argument* arguments;

  /// An array takes several: what holds its memory, or 0 if an argument does; the function that
  /// lets go of that; its address; its extents; and its strides.
  pk2cpp_number* results;
  std::int32_t result_count;
  const char* output;  // What the kernel printed. It lasts until this thread's next launch.
  std::size_t output_size;
};

/// Each of the first three kinds opens a span of time, and the last closes the latest.
enum : std::int32_t { pk2cpp_kernel_call, pk2cpp_launch, pk2cpp_copy, pk2cpp_end };

enum : std::uint64_t { pk2cpp_unknown_bytes = UINT64_MAX };

struct pk2cpp_event {
  std::int32_t kind;
  const char* name;
  double seconds;       // On the monotonic clock.
  std::uint64_t bytes;  // That a copy moves, or that a call's kernel does.
};

/// Exported as pk2cpp_kernel_v1, and called only by the runtime's `launch`.
using pk2cpp_kernel = void (*)(pk2cpp_call*);

/// Null, or the last line of a Python traceback. It lasts until this thread's next call.
using pk2cpp_error = const char*;

/// Exported as pk2cpp_runtime_v1. A device of -1 is Kokkos's own, and so is a stream of 0 in
/// `make_instance`.
struct pk2cpp_runtime {
  pk2cpp_error (*start)(int device);
  pk2cpp_error (*stop)();
  pk2cpp_error (*fence)();
  pk2cpp_error (*launch)(pk2cpp_kernel kernel, pk2cpp_call* call);
  pk2cpp_error (*drop)(pk2cpp_state* state);
  void (*note_fork)();
  void (*interrupt)();  // A signal handler may call it.
  /// The most bytes that a team can have at a level, in the space that Kokkos calls `space`.
  pk2cpp_error (*scratch_limit)(const char* space, int level, std::int64_t* bytes);

  pk2cpp_error (*start_profile)();
  void (*note)(std::int32_t kind, const char* name, std::uint64_t bytes);
  /// The events last until the next start.
  pk2cpp_error (*stop_profile)(const pk2cpp_event** events, std::size_t* count);

  // The rest are null without a GPU.
  pk2cpp_error (*resolve_device)(int* device);
  pk2cpp_error (*make_instance)(int device, void* stream, pk2cpp_state* instance);
  pk2cpp_error (*order)(void* instance, void* stream, bool stream_first);
  pk2cpp_error (*synchronize)(int device);
  pk2cpp_error (*allocate)(int device, std::size_t bytes, void** memory);
  pk2cpp_error (*release)(void* memory);
  /// Waits for the device before and after. With no source, it writes zeros.
  pk2cpp_error (*copy)(int device, void* to, const void* from, std::size_t bytes);
};
}
// NOLINTEND(readability-identifier-naming)
