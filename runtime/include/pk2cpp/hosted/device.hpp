// A GPU's memory and streams. Part of the runtime.
#pragma once

#include <pk2cpp/hosted/kernel.hpp>
#include <pk2cpp/hosted/profile.hpp>

#ifdef KOKKOS_ENABLE_CUDA

namespace pk2cpp::hosted::device {

using detail::OnDevice;
using detail::require_success;

/// Kokkos would abort where this raises.
inline void require_present(int device) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    raise("ToolchainError", format("this Kokkos is built for CUDA, which finds no GPU: {}",
                                   std::string(cudaGetErrorString(status))));
  }
  if (device >= count)
    raise("ValueError", format("there is no device {}; this machine has {}", device, count));
}

inline void resolve(int* device) {
  if (*device < 0) *device = Kokkos::Cuda().cuda_device();
  require_present(*device);
}

inline void make_instance(int device, void* given, pk2cpp_state* instance) {
  auto* stream = static_cast<cudaStream_t>(given);
  const OnDevice current(device);
  const bool is_default = stream == nullptr && device == Kokkos::Cuda().cuda_device();
  if (stream == nullptr && !is_default) require_success(cudaStreamCreate(&stream));
  *instance = {is_default ? new Kokkos::Cuda() : new Kokkos::Cuda(stream),
               [](void* object) { delete static_cast<Kokkos::Cuda*>(object); }};
}

inline void order(void* instance, void* given, bool stream_first) {
  const auto& space = *static_cast<const Kokkos::Cuda*>(instance);
  auto* const other = static_cast<cudaStream_t>(given);
  if (other == space.cuda_stream()) return;
  const OnDevice current(space.cuda_device());
  cudaEvent_t event = nullptr;
  require_success(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  cudaError_t status = cudaEventRecord(event, stream_first ? other : space.cuda_stream());
  if (status == cudaSuccess)
    status = cudaStreamWaitEvent(stream_first ? space.cuda_stream() : other, event, 0);
  cudaEventDestroy(event);
  require_success(status);
}

inline void synchronize(int device) {
  const OnDevice current(device);
  require_success(cudaDeviceSynchronize());
}

inline void allocate(int device, std::size_t bytes, void** memory) {
  const OnDevice current(device);
  const cudaError_t status = cudaMalloc(memory, std::max<std::size_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Else Kokkos would find it at the next launch.
    raise("MemoryError", format("cannot allocate {} bytes on the device", bytes));
  }
  require_success(status);
}

inline void release(void* memory) { require_success(cudaFree(memory)); }

inline void copy(int device, void* to, const void* from, std::size_t bytes) {
  const OnDevice current(device);
  require_success(cudaDeviceSynchronize());
  const bool is_noted = from != nullptr && profile::is_on();
  if (is_noted) profile::note(pk2cpp_copy, "copy", bytes);
  const cudaError_t status =
      from != nullptr ? cudaMemcpy(to, from, bytes, cudaMemcpyDefault) : cudaMemset(to, 0, bytes);
  if (is_noted) profile::note(pk2cpp_end);
  require_success(status);
  require_success(cudaDeviceSynchronize());
}

}  // namespace pk2cpp::hosted::device

#endif
