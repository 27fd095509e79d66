#include "runtime/loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "runtime/error.hpp"

namespace pk2cpp::runtime {
namespace {

/// Its symbols stay local, since the process may hold another Kokkos.
template <class Function>
Function load(const std::filesystem::path& library, const char* name) {
  void* const handle = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr) throw Error(fmt::format("cannot load a kernel: {}", ::dlerror()));
  return reinterpret_cast<Function>(symbol);
}

}  // namespace

const pk2cpp_runtime& load_runtime(const Toolchain& toolchain, const Cache& cache) {
  return *load<const pk2cpp_runtime* (*)()>(compile_runtime(toolchain, cache),
                                            "pk2cpp_runtime_v1")();
}

pk2cpp_kernel load_kernel(const std::filesystem::path& library) {
  return load<pk2cpp_kernel>(library, "pk2cpp_kernel_v1");
}

}  // namespace pk2cpp::runtime
