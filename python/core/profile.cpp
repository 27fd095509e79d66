#include "python/core/profile.hpp"

#include <span>

namespace pk2cpp::python {
namespace {

bool profiling = false;

}  // namespace

void start_profile() {
  if (profiling) raise("RuntimeError", "a profile is being taken already");
  check(kokkos().start_profile());
  profiling = true;
}

nb::list stop_profile() {
  const pk2cpp_event* events = nullptr;
  std::size_t count = 0;
  profiling = false;
  check(kokkos().stop_profile(&events, &count));
  nb::list all;
  for (const pk2cpp_event& event : std::span(events, count)) {
    const nb::object bytes =
        event.bytes == pk2cpp_unknown_bytes ? nb::none() : nb::cast(event.bytes);
    all.append(nb::make_tuple(event.kind, event.name, event.seconds, bytes));
  }
  return all;
}

bool is_profiling() { return profiling; }

ProfiledCall::ProfiledCall(const char* name, std::uint64_t bytes) : runtime_(kokkos()) {
  runtime_.fence();  // A fault shows again at the next launch.
  runtime_.note(pk2cpp_kernel_call, name, bytes);
}

ProfiledCall::~ProfiledCall() {
  runtime_.fence();
  runtime_.note(pk2cpp_end, "", 0);
}

}  // namespace pk2cpp::python
