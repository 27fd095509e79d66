// Which support headers a library includes. Its callers pay for each in every translation unit.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace pk2cpp::codegen {

/// The names that follow pk:: or pk2cpp::.
std::set<std::string> support_names_in(std::string_view code);

/// The parts that declare those names, or the whole of <pk2cpp.hpp> if one is not for kernels.
std::set<std::string> support_headers_for(std::string_view code);

}  // namespace pk2cpp::codegen
