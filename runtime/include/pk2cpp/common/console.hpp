// Printing and failing, from host code and from kernels.
//
// A GPU cannot run the formatter. Its threads log each call's format and values, and the host
// formats the log after the kernel.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <pk2cpp/common/format.hpp>
#include <pk2cpp/common/percent.hpp>

namespace pk2cpp {
namespace detail {

enum class Call : std::uint8_t { Print, PrintLine, Printf, Fail };

inline std::atomic<int> guards_held{0};  // By the launchers of libraries.

#ifdef PK2CPP_HOSTED
/// Under an interpreter, the launch catches it.
[[noreturn]] inline void stop(const std::string& message) { raise("KernelError", message); }

void write_output(std::string_view text);

#else

/// Ends the program without unwinding, which a thread of a kernel can do only under a guard.
[[noreturn]] inline void stop(const std::string& message) {
  if (guards_held > 0) raise(message, "");
  static std::mutex first_failure;
  first_failure.lock();
  complain(message);
  std::_Exit(1);
}

#endif

inline std::string write_error() {
  return std::string("OSError: cannot write to standard output: ") + std::strerror(errno);
}

#ifndef PK2CPP_HOSTED
inline void write_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) stop(write_error());
}
#endif

PK2CPP_SHARED void perform(Call call, std::string_view format, Values values);

#ifndef PK2CPP_SHARED_IS_ELSEWHERE
PK2CPP_SHARED void perform(Call call, std::string_view format, Values values) {
  std::string text;
  try {
    const bool is_plain_text = call == Call::Fail && values.count == 0;
    text = is_plain_text ? std::string(format)
                         : (call == Call::Printf ? format_percent(format, values)
                                                 : format_fields(format, values));
  } catch (const Error& error) {
    stop(with_place(error.what()));
  }
  if (call == Call::Fail) stop(text);
  if (call == Call::PrintLine) text += '\n';
  write_output(text);
}
#endif

#ifdef KOKKOS_ENABLE_CUDA

/// A record is a RecordHead, its Values (the format first), then the bytes of those that are Text.
struct RecordHead {
  std::uint64_t bytes;  // Of the whole record; a multiple of 8.
  std::uint32_t count;
  Call call;
};

struct DeviceLog {
  static constexpr std::size_t capacity = std::size_t{128} << 20;
  static constexpr std::size_t failure_capacity = std::size_t{1} << 20;

  struct Counters {
    unsigned long long wanted;  // Bytes asked for, which may exceed the capacity.
    unsigned long long lost;    // Those of the records that did not fit, which are the last ones.
    unsigned long long failure_bytes;
  };
  Counters counters;
  char failure[failure_capacity];
  char records[capacity];
};

// Each translation unit has its own device variables, and the linker may take a kernel from any.
// The host sets it even if no kernel is left that reads it.
[[gnu::used]] static __device__ DeviceLog* open_log = nullptr;

inline std::vector<const void*>& log_symbols() {
  static std::vector<const void*> symbols;
  return symbols;
}
[[maybe_unused]] static const bool log_is_listed = (log_symbols().push_back(&open_log), true);

inline __device__ __noinline__ void log_call(Call call, const Value* values, std::uint32_t count) {
  DeviceLog* const log = open_log;
  if (log == nullptr) Kokkos::abort(static_cast<const char*>(values[0].data));
  unsigned long long bytes = sizeof(RecordHead) + count * sizeof(Value);
  for (std::uint32_t i = 0; i < count; ++i)
    bytes += values[i].kind == Kind::Text ? values[i].size : 0;
  bytes = (bytes + 7) / 8 * 8;

  char* record = log->failure;
  if (call == Call::Fail) {
    if (bytes > DeviceLog::failure_capacity)
      Kokkos::abort(static_cast<const char*>(values[0].data));
    if (atomicCAS(&log->counters.failure_bytes, 0, bytes) != 0) return;
  } else {
    const unsigned long long offset = atomicAdd(&log->counters.wanted, bytes);
    if (offset + bytes > DeviceLog::capacity) {
      atomicAdd(&log->counters.lost, bytes);
      return;
    }
    record = log->records + offset;
  }
  *reinterpret_cast<RecordHead*>(record) = {bytes, count, call};
  auto* const copies = reinterpret_cast<Value*>(record + sizeof(RecordHead));
  char* text = reinterpret_cast<char*>(copies + count);
  for (std::uint32_t i = 0; i < count; ++i) {
    copies[i] = values[i];
    if (values[i].kind != Kind::Text) continue;
    memcpy(text, values[i].data, values[i].size);
    text += values[i].size;
  }
}

inline DeviceLog* device_log() {
  static DeviceLog* const log = [] {
    auto* const made = static_cast<DeviceLog*>(
        Kokkos::kokkos_malloc<Kokkos::CudaSpace>("pk2cpp console", sizeof(DeviceLog)));
    Kokkos::push_finalize_hook([made] { Kokkos::kokkos_free<Kokkos::CudaSpace>(made); });
    require_success(cudaMemset(&made->counters, 0, sizeof made->counters));
    return made;
  }();
  return log;
}

inline void publish_log(DeviceLog* log) {
  for (const void* symbol : log_symbols())
    require_success(cudaMemcpyToSymbol(symbol, &log, sizeof log));
}

inline void replay(const char* on_device, std::size_t bytes) {
  if (bytes == 0) return;
  std::vector<char> records(bytes);
  require_success(cudaMemcpy(records.data(), on_device, bytes, cudaMemcpyDeviceToHost));
  std::vector<Value> values;
  RecordHead head = {};
  for (std::size_t offset = 0; offset < bytes; offset += head.bytes) {
    std::memcpy(&head, &records[offset], sizeof head);
    const char* const copies = &records[offset] + sizeof head;
    values.resize(head.count);
    std::memcpy(values.data(), copies, head.count * sizeof(Value));
    const char* text = copies + head.count * sizeof(Value);
    for (Value& value : values) {
      if (value.kind != Kind::Text) continue;
      value.data = text;
      text += value.size;
    }
    perform(head.call, values[0].text(), {values.data() + 1, values.size() - 1});
  }
}

inline void flush_log() {
  Kokkos::fence();
  publish_log(nullptr);
  DeviceLog* const log = device_log();
  DeviceLog::Counters counters = {};
  require_success(cudaMemcpy(&counters, &log->counters, sizeof counters, cudaMemcpyDeviceToHost));
  if (counters.wanted > 0 || counters.failure_bytes > 0)
    require_success(cudaMemset(&log->counters, 0, sizeof counters));
  replay(log->records, counters.wanted - counters.lost);
  replay(log->failure, counters.failure_bytes);
  if (counters.lost > 0) {
    raise("MemoryError", format("one launch printed more than the GPU's log of {} MiB holds",
                                DeviceLog::capacity >> 20));
  }
}

#endif

template <class... Args>
KOKKOS_INLINE_FUNCTION void emit([[maybe_unused]] Call call, const char* format,
                                 [[maybe_unused]] const Args&... args) {
#if defined(__CUDA_ARCH__)
  const Value values[] = {to_value(format), to_value(args)...};
  log_call(call, values, sizeof...(Args) + 1);
#elif defined(PK2CPP_ON_DEVICE)
  Kokkos::abort(call == Call::Fail ? format : "pk2cpp: of the GPU spaces, only Cuda can print");
#else
  const Value values[] = {to_value(args)..., Value()};
  perform(call, format, {values, sizeof...(Args)});
#endif
}

template <class... Args>
void emit_on_host(Call call, std::string_view format, const Args&... args) {
  const Value values[] = {to_value(args)..., Value()};
  perform(call, format, {values, sizeof...(Args)});
}

template <class... Args>
using IfPlain = std::enable_if_t<(is_plain<Args> && ...)>;

}  // namespace detail

// Of each pair, the first is for kernels too, and the second takes strings and containers.

template <class... Args>
KOKKOS_INLINE_FUNCTION detail::IfPlain<Args...> print(const char* format, const Args&... args) {
  detail::emit(detail::Call::Print, format, args...);
}
template <class... Args>
void print(std::string_view format, const Args&... args) {
  detail::emit_on_host(detail::Call::Print, format, args...);
}

template <class... Args>
KOKKOS_INLINE_FUNCTION detail::IfPlain<Args...> println(const char* format, const Args&... args) {
  detail::emit(detail::Call::PrintLine, format, args...);
}
template <class... Args>
void println(std::string_view format, const Args&... args) {
  detail::emit_on_host(detail::Call::PrintLine, format, args...);
}

template <class... Args>
KOKKOS_INLINE_FUNCTION detail::IfPlain<Args...> printf(const char* format, const Args&... args) {
  detail::emit(detail::Call::Printf, format, args...);
}
template <class... Args>
void printf(std::string_view format, const Args&... args) {
  detail::emit_on_host(detail::Call::Printf, format, args...);
}

/// Ends the program with a message and status 1. With no values, braces in it are plain text.
template <class... Args>
[[noreturn]] KOKKOS_INLINE_FUNCTION void fail(const char* format, Args... args) {
  detail::emit(detail::Call::Fail, format, args...);
#ifdef __CUDA_ARCH__
  // A trap would take the log with it.
  asm volatile("exit;");
#endif
  __builtin_unreachable();
}
[[noreturn]] inline void fail(const std::string& message) { detail::stop(message); }

/// Goes before a launch whose kernel may print or fail.
template <class Policy>
void open_console(const Policy& /*policy*/) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!detail::is_host_space<typename Policy::execution_space>) {
    detail::publish_log(detail::device_log());
    Kokkos::fence();  // The kernel may run on another stream than the copies.
  }
#endif
}

/// Goes after such a launch.
template <class Policy>
void flush_console(const Policy& /*policy*/) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!detail::is_host_space<typename Policy::execution_space>) detail::flush_log();
#endif
}

}  // namespace pk2cpp
