// Memory on a GPU, and its exchange with the host.
#pragma once

#include <cstddef>
#include <memory>

#include "python/core/session.hpp"

namespace pk2cpp::python {

class DeviceBuffer {
 public:
  DeviceBuffer(int device, std::size_t bytes);
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer();

  int device() const { return device_; }
  char* data() const { return data_; }

  /// With no source, it writes zeros.
  void upload(const char* from) const { copy(data_, from, bytes_); }
  void download(char* to, std::size_t offset, std::size_t bytes) const {
    copy(to, data_ + offset, bytes);
  }

 private:
  void copy(char* to, const char* from, std::size_t bytes) const;

  int device_;
  std::size_t bytes_;
  char* data_ = nullptr;
};

/// The device's copy of a host allocation. Each side is brought up to date only when it is asked
/// for and the other has been written since. A lease is an alias that could write at any time.
class Mirror {
 public:
  Mirror(nb::object root, bool zero);

  int host_leases = 0;
  int device_leases = 0;

  /// Dropped when the device next asks, which lets the package hold one lease for many accesses.
  nb::object host_turn = nb::none();

  int device() const { return copy_ ? copy_->device() : -1; }
  char* host() const { return host_; }

  void end_host_turn() { std::exchange(host_turn, nb::none()); }
  void to_host(bool write);
  char* to_device(int device, bool write);

 private:
  nb::object root_;
  char* host_;
  std::size_t bytes_;
  std::unique_ptr<DeviceBuffer> copy_;
  bool zero_;
  bool host_current_ = true;
  bool device_current_ = false;
};

/// A DLPack capsule of device memory that is shaped as the NumPy array `like`.
nb::object export_device(std::uintptr_t address, nb::handle like, int device, nb::handle owner,
                         nb::handle stream, bool versioned);

}  // namespace pk2cpp::python
