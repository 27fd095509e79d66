// What CMake knew when it configured pk2cpp.
#pragma once

#include <string_view>

namespace pk2cpp::runtime::build_info {

extern const std::string_view version;
extern const std::string_view default_kokkos;  // Empty if the embedded one is the default.

/// The two files of cmake/probe.
extern const std::string_view probe_project;
extern const std::string_view probe_script;

}  // namespace pk2cpp::runtime::build_info
