// The IR as text, for --emit ir.
#pragma once

#include <string>

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// Symbols and functions carry their ids, since names may repeat.
std::string print(const Module& module);

}  // namespace pk2cpp::ir
