// How the rest of the frontend asks a live object for what no Python name would give.
#pragma once

#include <string_view>

namespace pk2cpp::frontend::live {

constexpr std::string_view final_attribute = "<final>";  // None unless it is a @pk.function.
constexpr std::string_view pool_attribute = "<pool>";    // None unless it has exactly one.
constexpr std::string_view super_attribute = "<super>";

/// Starts the key of an enumeration's member. Two are the same member if their keys are equal.
constexpr std::string_view member_prefix = "member ";

}  // namespace pk2cpp::frontend::live
