#include "python/core/session.hpp"

#include <dlfcn.h>

#include "python/core/waiting.hpp"
#include "runtime/compile.hpp"
#include "runtime/error.hpp"

namespace pk2cpp::python {
namespace {

const pk2cpp_runtime* loaded = nullptr;
int device_choice = -1;
bool has_forked = false;

}  // namespace

Package& package() {
  static auto* const parts = new Package;
  return *parts;
}

void raise(const std::string& type, const std::string& message) {
  const nb::object builtin =
      nb::getattr(nb::module_::import_("builtins"), type.c_str(), PyExc_RuntimeError);
  const nb::object kind = nb::getattr(package().errors, type.c_str(), builtin);
  const nb::object text = nb::steal(
      PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "replace"));
  PyErr_SetObject(kind.ptr(), text.ptr());
  throw nb::python_error();
}

void check(pk2cpp_error error) {
  if (error == nullptr) return;
  const std::string line = error;
  const std::size_t colon = line.find(": ");
  raise(line.substr(0, colon), colon == std::string::npos ? "" : line.substr(colon + 2));
}

std::filesystem::path prefix() {
  Dl_info module = {};
  ::dladdr(&device_choice, &module);
  return std::filesystem::canonical(module.dli_fname).parent_path();
}

const Tools& tools() {
  static const auto* const found = [] {
    runtime::Cache cache = runtime::Cache::from_environment();
    runtime::Toolchain toolchain = runtime::find_toolchain(prefix(), cache);
    return new Tools{std::move(cache), std::move(toolchain)};
  }();
  return *found;
}

std::vector<std::string> spaces() {
  std::vector<std::string> names;
  for (const std::string name : {"Cuda", "OpenMP", "Threads", "Serial"}) {
    // Neither a thread pool nor a GPU's context survives a fork.
    if (tools().toolchain.has_space(name) && (!has_forked || name == "Serial"))
      names.push_back(name);
  }
  if (names.empty()) raise("ToolchainError", "this Kokkos has no space that this process can use");
  return names;
}

bool has_device() {
  static const bool answer = [] {
    try {
      return tools().toolchain.has_space("Cuda");
    } catch (const runtime::Error&) {
      return false;  // Views and the Debug space need no toolchain.
    }
  }();
  return answer;
}

const pk2cpp_runtime& kokkos() {
  if (loaded != nullptr) return *loaded;
  wait_for_compiler("Kokkos", [] { runtime::compile_runtime(tools().toolchain, tools().cache); });
  const pk2cpp_runtime* functions = nullptr;
  pk2cpp_error error = nullptr;
  {
    const nb::gil_scoped_release unlocked;
    functions = &runtime::load_runtime(tools().toolchain, tools().cache);
    error = functions->start(device_choice);
  }
  check(error);
  return *(loaded = functions);
}

const pk2cpp_runtime* started_kokkos() { return loaded; }

void select_device(int device) {
  const int before = std::exchange(device_choice, device);
  try {
    check(kokkos().resolve_device(&device));
  } catch (...) {
    device_choice = before;
    throw;
  }
}

int selected_device() {
  if (device_choice < 0) check(kokkos().resolve_device(&device_choice));
  return device_choice;
}

void stop_kokkos() {
  if (loaded == nullptr) return;
  const nb::gil_scoped_release unlocked;
  loaded->stop();  // An error here is one that a launch has already raised.
}

void note_fork() {
  if (loaded == nullptr) return;
  has_forked = true;
  loaded->note_fork();
}

State::~State() {
  if (state_.object != nullptr) loaded->drop(&state_);
}

}  // namespace pk2cpp::python
