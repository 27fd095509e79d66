// Python's exceptions in host code, and how they are reported.
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

#include <pk2cpp/common/base.hpp>
#include <pk2cpp/common/exceptions.hpp>

// Marks a function that is slow to compile. An interpreter's kernels find it in its runtime.
#if defined(PK2CPP_HOSTED_RUNTIME)
#define PK2CPP_SHARED
#elif defined(PK2CPP_HOSTED)
#define PK2CPP_SHARED
#define PK2CPP_SHARED_IS_ELSEWHERE
#else
#define PK2CPP_SHARED inline
#endif

namespace pk2cpp {

using pk2cpp_exceptions::Error;
using pk2cpp_exceptions::IndexError;

namespace detail {

struct Exit {
  int status;
};

inline const char* current_place = nullptr;

/// Writes a line to standard error, after all that the program has printed.
inline void complain(std::string text) {
  if (text.empty() || text.back() != '\n') text += '\n';
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

inline std::string with_place(const std::string& error) {
  if (current_place != nullptr) return current_place + (": " + error);
  return error + "\nnote: translate with --checked to see the Python line";
}

}  // namespace detail

/// Names the Python line that the errors of the following host code are reported at.
inline void at(const char* place) { detail::current_place = place; }

[[noreturn]] inline void raise(const std::string& name, const std::string& message) {
  throw Error(name, message);
}

[[noreturn]] inline void exit(Index status) { throw detail::Exit{static_cast<int>(status & 0xff)}; }

template <class T>
T nonzero(T divisor) {
  if (divisor == T()) raise("ZeroDivisionError", "division by zero");
  return divisor;
}

#ifdef KOKKOS_ENABLE_CUDA
namespace detail {

inline void require_success(cudaError_t status) {
  if (status != cudaSuccess) raise("RuntimeError", cudaGetErrorString(status));
}

/// Makes a device current for a while. Other libraries in the process have a current one too.
class OnDevice {
 public:
  explicit OnDevice(int device) : device_(device) {
    require_success(cudaGetDevice(&before_));
    if (device_ != before_) require_success(cudaSetDevice(device_));
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (device_ != before_) cudaSetDevice(before_);
  }

 private:
  int device_;
  int before_ = 0;
};

}  // namespace detail
#endif

}  // namespace pk2cpp
