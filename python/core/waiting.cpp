#include "python/core/waiting.hpp"

#include <nanobind/stl/string.h>

#include <chrono>
#include <future>

#include "python/core/session.hpp"
#include "runtime/process.hpp"

namespace pk2cpp::python {

void wait_for_compiler(const std::string& name, const std::function<void()>& work) {
  runtime::make_children_stoppable();
  std::future<void> outcome = std::async(std::launch::async, work);
  const auto has_ended = [&] {
    const nb::gil_scoped_release unlocked;
    return outcome.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
  };
  if (has_ended()) return outcome.get();
  nb::object progress;
  try {
    progress = nb::module_::import_("pk2cpp._runtime.notebooks").attr("Progress")(name);
    while (!has_ended()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      progress.attr("update")();
    }
  } catch (const nb::python_error&) {
    {
      const runtime::ChildrenStopped stopped;
      while (!has_ended()) continue;
    }
    if (progress.is_valid()) progress.attr("close")();
    throw;
  }
  progress.attr("close")();
  outcome.get();
}

}  // namespace pk2cpp::python
