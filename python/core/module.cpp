// The extension module pk2cpp._core. python/pk2cpp/_core.pyi lists what it offers.
#include <fmt/core.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "ir/text.hpp"
#include "python/core/background.hpp"
#include "python/core/dlpack.hpp"
#include "python/core/launch.hpp"
#include "python/core/profile.hpp"
#include "python/core/waiting.hpp"
#include "runtime/error.hpp"

namespace pk2cpp::python {
namespace {

using namespace nb::literals;

/// A launch that the package's Python half takes through its steps.
class Request {
 public:
  Request(const std::string& pattern, nb::handle label, nb::handle policy, nb::handle target,
          nb::handle workunit, const nb::dict& arguments)
      : held_(nb::make_tuple(label, target, workunit, arguments.attr("copy")())),
        given_{workunit.ptr()} {
    static const std::map<std::string, Pattern> patterns = {{"for", Pattern::For},
                                                            {"reduce", Pattern::Reduce},
                                                            {"scan", Pattern::Scan},
                                                            {"program", Pattern::Dataflow}};
    for (const auto [keyword, value] : arguments) {
      keywords_.push_back(keyword.ptr());
      given_.push_back(value.ptr());
    }
    launch_.emplace(patterns.at(pattern), label, policy, nb::cast<Target&>(target), given_,
                    keywords_);
  }

  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  std::shared_ptr<Kernel> find() { return launch_->find(); }
  nb::list path_to_change() { return launch_->path_to_change(); }
  nb::object run(const std::shared_ptr<Kernel>& kernel) { return launch_->run(kernel); }
  std::shared_ptr<Kernel> translate(nb::handle settings) {
    return python::translate(launch_->purpose(), launch_->policy(), given_, keywords_, settings);
  }
  void install(Kernel& kernel, bool direct) {
    kernel.direct = direct;
    python::install(kernel.shared_from_this(), given_[0]);
  }

 private:
  nb::tuple held_;
  std::vector<PyObject*> given_;
  std::vector<PyObject*> keywords_;
  std::optional<Launch> launch_;
};

template <Pattern pattern>
PyObject* parallel(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count,
                   PyObject* names) {
  if (pattern == Pattern::Dataflow) return call_function(arguments, count, names);
  return dispatch(pattern, arguments, count, names);
}

/// Without nanobind's own dispatch, which would build a tuple and a dictionary for each call.
template <Pattern pattern>
PyMethodDef launcher(const char* name, const char* summary) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&parallel<pattern>)),
          METH_FASTCALL | METH_KEYWORDS, summary};
}

std::vector<std::pair<std::string, std::string>> types_of(const Kernel& kernel) {
  std::vector<std::pair<std::string, std::string>> types;
  for (const auto& [object, symbol] : kernel.translation.parameters)
    types.emplace_back(symbol.name, ir::to_string(symbol.type));
  if (!kernel.translation.result.is(ir::TypeKind::None))
    types.emplace_back("return", ir::to_string(kernel.translation.result));
  return types;
}

void add_launches(nb::module_& module) {
  static std::array<PyMethodDef, 5> launchers = {
      launcher<Pattern::Dataflow>("repeat_call", "Repeats a call of an array function."),
      launcher<Pattern::For>("parallel_for",
                             "parallel_for([label,] policy, workunit, **arguments)\n\n"
                             "Runs the workunit for each index of the policy."),
      launcher<Pattern::Reduce>(
          "parallel_reduce",
          "parallel_reduce([label,] policy, workunit, reducer=, initial_value=, **arguments)\n\n"
          "Gives the workunit's accumulators, combined over the policy."),
      launcher<Pattern::Scan>("parallel_scan",
                              "parallel_scan([label,] policy, workunit, **arguments)\n\n"
                              "Runs a prefix sum, and gives its total.")};
  if (PyModule_AddFunctions(module.ptr(), launchers.data()) != 0) throw nb::python_error();

  nb::class_<Target>(module, "Target")
      .def(nb::init<const std::string&, bool, int, std::uintptr_t, nb::object>(), "space"_a,
           "checked"_a, "device"_a, "stream"_a, "owner"_a.none());
  nb::class_<Kernel>(module, "Kernel")
      .def_rw("by_position", &Kernel::by_position)
      .def_prop_ro("warnings", [](const Kernel& kernel) { return kernel.translation.diagnostics; })
      .def_prop_ro("remarks", [](const Kernel& kernel) { return kernel.translation.remarks; })
      .def_prop_ro("name", [](const Kernel& kernel) { return kernel.translation.name; })
      .def_prop_ro("source", [](const Kernel& kernel) { return kernel.compilation.source; })
      .def_prop_ro("places", [](const Kernel& kernel) { return kernel.translation.places; })
      .def_prop_ro("types", types_of)
      .def("is_built",
           [](const Kernel& kernel) {
             return runtime::is_compiled(kernel.compilation, tools().toolchain, tools().cache);
           })
      .def("build_later",
           [](const Kernel& kernel, int workers) { build_later(kernel.compilation, workers); });
  nb::class_<Request>(module, "Request")
      .def(nb::init<const std::string&, nb::handle, nb::handle, nb::handle, nb::handle,
                    const nb::dict&>(),
           "pattern"_a, "label"_a.none(), "policy"_a, "target"_a, "workunit"_a, "arguments"_a)
      .def("find", &Request::find)
      .def("path_to_change", &Request::path_to_change)
      .def("translate", &Request::translate)
      .def("install", &Request::install)
      .def("run", &Request::run);
  module.def("remember_target", remember_target, "space"_a.none(), "target"_a);
  module.def("forget_targets", forget_targets);
  module.def("forget_kernels", forget_kernels);
}

/// The exporter is the array itself, which is all that has to stay alive.
int share_buffer(PyObject* view, Py_buffer* buffer, int flags) {
  const nb::object array = nb::steal(PyObject_CallMethod(view, "__array__", nullptr));
  return array.is_valid() ? PyObject_GetBuffer(array.ptr(), buffer, flags) : -1;
}

void add_data(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots = {
      {{Py_bf_getbuffer, reinterpret_cast<void*>(share_buffer)}, {0, nullptr}}};
  const auto type_of = [](nb::handle type) { return reinterpret_cast<PyTypeObject*>(type.ptr()); };
  ViewBase::type =
      type_of(nb::class_<ViewBase>(module, "ViewBase", nb::type_slots(slots.data()))
                  .def(nb::init<>())
                  .def(
                      "_bind",
                      [](ViewBase& view, nb::object array, nb::object mirror, bool atomic) {
                        if (!mirror.is_none()) nb::cast<Mirror&>(mirror);
                        view = {std::move(array), std::move(mirror), atomic};
                      },
                      "array"_a, "mirror"_a.none(), "atomic"_a));
  Pool::type = type_of(nb::class_<Pool>(module, "Pool").def(nb::init<int, std::int64_t>()));
  nb::class_<Mirror>(module, "Mirror")
      .def(nb::init<nb::object, bool>())
      .def_rw("host_leases", &Mirror::host_leases)
      .def_rw("device_leases", &Mirror::device_leases)
      .def_rw("host_turn", &Mirror::host_turn, nb::for_setter(nb::arg().none()))
      .def_prop_ro("device", &Mirror::device)
      .def("to_host", &Mirror::to_host)
      .def("to_device", [](Mirror& mirror, bool write, std::ptrdiff_t offset) {
        const int device = mirror.device() >= 0 ? mirror.device() : selected_device();
        return reinterpret_cast<std::uintptr_t>(mirror.to_device(device, write) + offset);
      });
  module.def("import_on_host", import_on_host);
  module.def("download", [](int device, std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds addresses as integers.
    check(kokkos().copy(device, reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes));
  });
  module.def("export_device", export_device, "address"_a, "like"_a, "device"_a, "owner"_a,
             "stream"_a.none(), "versioned"_a);
}

void require_space(const std::string& wanted) {
  std::vector<std::string> names = spaces();
  for (std::string& name : names)
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  if (std::ranges::find(names, wanted) != names.end()) return;
  raise("ToolchainError",
        fmt::format("this Kokkos has no space '{0}', only {1}; set Kokkos_ROOT to one that was "
                    "built with {0}",
                    wanted, separated(names, ", ")));
}

/// The path of a shared library that is linked as a kernel is.
std::string compile_extension(const std::string& name, const std::string& source,
                              const runtime::Words& include_flags) {
  kokkos();
  runtime::Compilation compilation{name,
                                   std::string(runtime::kernel_include) + source,
                                   {},
                                   runtime::Artifact::Kernel,
                                   include_flags};
  compilation.options.extra_flags =
      runtime::split_words(runtime::environment_variable("PK2CPP_CXXFLAGS"));
  std::string library;
  wait_for_compiler(
      name, [&] { library = runtime::compile(compilation, tools().toolchain, tools().cache); });
  return library;
}

void fence() {
  if (started_kokkos() == nullptr) return;
  PyThreadState* const thread = PyEval_SaveThread();
  const pk2cpp_error error = started_kokkos()->fence();
  PyEval_RestoreThread(thread);
  check(error);
}

std::int64_t scratch_limit(const std::string& space, int level) {
  std::int64_t bytes = 0;
  check(kokkos().scratch_limit(space.c_str(), level, &bytes));
  return bytes;
}

void add_session(nb::module_& module) {
  module.def(
      "connect",
      [](nb::object launch, const nb::tuple& policies, nb::object describer, nb::object errors) {
        package() = {std::move(launch),
                     policies[0],
                     policies[1],
                     policies[2],
                     std::move(describer),
                     std::move(errors),
                     nb::module_::import_("numpy").attr("generic")};
      },
      "launch"_a, "policies"_a, "describer"_a, "errors"_a);
  module.def("spaces", spaces);
  module.def("require_space", require_space);
  module.def("has_device", has_device);
  module.def("select_device", select_device);
  module.def("start", [] { kokkos(); });
  module.def("compile_extension", compile_extension);
  module.def("fence", fence);
  module.def("start_profile", start_profile);
  module.def("stop_profile", stop_profile);
  module.def("scratch_limit", scratch_limit);
  module.def("stop", [] {
    finish_builds();
    stop_kokkos();
  });
  module.def("note_fork", [] {
    abandon_builds();
    note_fork();
    forget_targets();
  });
}

}  // namespace
}  // namespace pk2cpp::python

NB_MODULE(_core, module) {
  using namespace pk2cpp::python;
  nb::set_leak_warnings(false);  // Kernels and targets last as long as the process.
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const pk2cpp::runtime::Error&) {
      restore_error();
    }
  });
  add_session(module);
  add_data(module);
  add_launches(module);
}
