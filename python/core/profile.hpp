// The compiled half of pk.profile.
#pragma once

#include <cstdint>
#include <string>

#include "python/core/session.hpp"

namespace pk2cpp::python {

void start_profile();
/// The kind, name, seconds and bytes of each event.
nb::list stop_profile();
bool is_profiling();

/// Marks one call of a kernel, up to the end of its work.
class ProfiledCall {
 public:
  ProfiledCall(const char* name, std::uint64_t bytes);
  ProfiledCall(const ProfiledCall&) = delete;
  ProfiledCall& operator=(const ProfiledCall&) = delete;
  ~ProfiledCall();

 private:
  const pk2cpp_runtime& runtime_;
};

}  // namespace pk2cpp::python
