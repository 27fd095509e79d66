// The memory of arrays, on the host and on the device.
#pragma once

#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/common/errors.hpp>

namespace pk2cpp::detail {

/// Where there is a GPU, it is Kokkos's default space.
inline constexpr bool has_device = !is_host_space<Kokkos::DefaultExecutionSpace>;
using DeviceMemory = Kokkos::DefaultExecutionSpace::memory_space;

enum class Access : std::uint8_t { Read, Write };

/// Bytes that start at zero. Each side gets its copy when it first asks, and is brought up to date
/// only when the other has written since.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : bytes_(bytes) {}

  /// Bytes that are on one side already, and stay there while `owner` lives.
  Buffer(char* data, std::size_t bytes, bool is_on_host, std::shared_ptr<const void> owner)
      : bytes_(bytes), owner_(std::move(owner)), owns_device_(is_on_host) {
    (is_on_host ? host_ : device_) = data;
    (is_on_host ? host_current_ : device_current_) = true;
  }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  ~Buffer() {
    std::free(allocation_);
    if constexpr (has_device) {
      // An array in a global variable outlives Kokkos.
      if (owns_device_ && device_ != nullptr && Kokkos::is_initialized())
        Kokkos::kokkos_free<DeviceMemory>(device_);
    }
  }

  char* host(Access access) {
    if (!host_current_) update_host();
    if (has_device && access == Access::Write) device_current_ = false;
    return host_;
  }

  char* device(Access access) {
    if constexpr (has_device) {
      if (!device_current_) update_device();
      if (access == Access::Write) host_current_ = false;
      return device_;
    } else {
      return host(access);
    }
  }

  template <class Space>
  char* in(Access access) {
    return is_host_space<Space> ? host(access) : device(access);
  }

  /// How far into either copy the address lies, if it does.
  std::optional<std::size_t> offset_of(const void* address) const {
    for (const char* start : {host_, device_}) {
      const std::size_t offset =
          reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
      if (start != nullptr && offset < bytes_) return offset;
    }
    return std::nullopt;
  }

  bool is_only_on_host() const { return host_current_ && !device_current_; }
  bool is_only_on_device() const { return device_current_ && !host_current_; }

  template <class Memory>
  using Bytes = Kokkos::View<char*, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  /// Without a device nothing needs this, and leaving it out shortens every compile.
  template <class To, class From>
  static void copy([[maybe_unused]] char* to, [[maybe_unused]] char* from,
                   [[maybe_unused]] std::size_t bytes) {
    if constexpr (has_device) Kokkos::deep_copy(Bytes<To>(to, bytes), Bytes<From>(from, bytes));
  }

 private:
  static constexpr std::size_t cache_line = 64;

  [[noreturn]] void out_of_memory(const char* where) const {
    raise("MemoryError", "cannot allocate " + std::to_string(bytes_) + " bytes on the " + where);
  }

  void update_host() {
    if (host_ == nullptr) {
      // Unlike a loop, calloc leaves each page to the thread that first uses it.
      allocation_ = static_cast<char*>(std::calloc(bytes_ + cache_line, 1));
      if (allocation_ == nullptr) out_of_memory("host");
      host_ = allocation_ + (0 - reinterpret_cast<std::uintptr_t>(allocation_)) % cache_line;
    }
    if (device_current_) copy<Kokkos::HostSpace, DeviceMemory>(host_, device_, bytes_);
    host_current_ = true;
  }

  template <class Memory = DeviceMemory>
  void update_device() {
    if (device_ == nullptr) {
      try {
        device_ = static_cast<char*>(Kokkos::kokkos_malloc<Memory>("pk2cpp array", bytes_ + 1));
      } catch (const std::exception&) {
        out_of_memory("device");
      }
    }
    if (host_current_) {
      copy<Memory, Kokkos::HostSpace>(device_, host_, bytes_);
    } else {
      Kokkos::deep_copy(Bytes<Memory>(device_, bytes_), '\0');
    }
    device_current_ = true;
  }

  std::size_t bytes_;
  std::shared_ptr<const void> owner_;
  bool owns_device_ = true;
  char* allocation_ = nullptr;
  char* host_ = nullptr;
  char* device_ = nullptr;
  bool host_current_ = false;  // With neither current, nothing has asked for the bytes yet.
  bool device_current_ = false;
};

}  // namespace pk2cpp::detail
