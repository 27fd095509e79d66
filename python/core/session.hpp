// The toolchain and the Kokkos runtime of this process, each found when it is first needed.
// Unless a comment says otherwise, everything in this folder is used with the GIL held.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "runtime/loader.hpp"

namespace pk2cpp::python {

namespace nb = nanobind;

/// What the package's Python half hands over. It is never released.
struct Package {
  nb::object launch;
  nb::object range_policy;
  nb::object md_range_policy;
  nb::object team_policy;
  nb::object describer;
  nb::object errors;
  nb::object numpy_scalar;
};
Package& package();

/// Raises one of the package's exceptions, or else one of Python's.
[[noreturn]] void raise(const std::string& type, const std::string& message);

/// Raises what the runtime has reported, if anything.
void check(pk2cpp_error error);

/// The next two functions need no GIL.
struct Tools {
  runtime::Cache cache;
  runtime::Toolchain toolchain;
};
const Tools& tools();
std::filesystem::path prefix();

/// The spaces that this process can launch in, as Kokkos names them, its default first.
std::vector<std::string> spaces();
bool has_device();

/// The runtime, with Kokkos started.
const pk2cpp_runtime& kokkos();

/// The same, or null if nothing has needed it yet.
const pk2cpp_runtime* started_kokkos();

void select_device(int device);
int selected_device();

void stop_kokkos();
void note_fork();

/// An object that a kernel or the runtime makes, and that must go before Kokkos does.
class State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  pk2cpp_state* get() { return &state_; }

 private:
  pk2cpp_state state_ = {};
};

}  // namespace pk2cpp::python
