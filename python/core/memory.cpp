#include "python/core/memory.hpp"

#include <nanobind/ndarray.h>

namespace pk2cpp::python {

DeviceBuffer::DeviceBuffer(int device, std::size_t bytes) : device_(device), bytes_(bytes) {
  void* memory = nullptr;
  check(kokkos().allocate(device, bytes, &memory));
  data_ = static_cast<char*>(memory);
}

// It may fail only once the process is ending, or the device has.
DeviceBuffer::~DeviceBuffer() { started_kokkos()->release(data_); }

void DeviceBuffer::copy(char* to, const char* from, std::size_t bytes) const {
  // The wait for kernels lets other threads run. The copy does not, as they might start one too.
  pk2cpp_error error = nullptr;
  {
    const nb::gil_scoped_release unlocked;
    error = started_kokkos()->synchronize(device_);
  }
  check(error);
  check(kokkos().copy(device_, to, from, bytes));
}

Mirror::Mirror(nb::object root, bool zero) : root_(std::move(root)), zero_(zero) {
  const auto array = nb::cast<nb::ndarray<nb::any_contig, nb::device::cpu>>(root_, false);
  host_ = static_cast<char*>(array.data());
  bytes_ = array.nbytes();
}

void Mirror::to_host(bool write) {
  if (!host_current_ || (device_leases > 0 && device_current_)) copy_->download(host_, 0, bytes_);
  host_current_ = true;
  if (write) device_current_ = zero_ = false;
}

char* Mirror::to_device(int device, bool write) {
  end_host_turn();
  if (copy_ && copy_->device() != device) {
    if (device_leases > 0)
      raise("ValueError", "this view is in use by another library on another device");
    to_host(false);
    copy_.reset();
    device_current_ = false;
  }
  if (!copy_) copy_ = std::make_unique<DeviceBuffer>(device, bytes_);
  if (!device_current_ || (host_leases > 0 && host_current_))
    copy_->upload(zero_ && host_leases == 0 ? nullptr : host_);
  device_current_ = true;
  if (write) host_current_ = zero_ = false;
  return copy_->data();
}

nb::object export_device(std::uintptr_t address, nb::handle like, int device, nb::handle owner,
                         nb::handle stream, bool versioned) {
  // DLPack's -1 asks for no ordering.
  if (stream.is_none() || nb::cast<std::intptr_t>(stream) != -1)
    check(kokkos().synchronize(device));
  const auto shape = nb::cast<nb::ndarray<nb::ro>>(like, false);
  const std::vector<std::size_t> extents(shape.shape_ptr(), shape.shape_ptr() + shape.ndim());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers.
  const nb::ndarray<nb::array_api> array(reinterpret_cast<void*>(address), shape.ndim(),
                                         extents.data(), owner, shape.stride_ptr(), shape.dtype(),
                                         nb::device::cuda::value, device);
  const nb::object exporter = nb::cast(array, nb::rv_policy::reference).attr("__dlpack__");
  return versioned ? exporter(nb::arg("max_version") = nb::make_tuple(1, 0)) : exporter();
}

}  // namespace pk2cpp::python
