// From the IR to Kokkos C++ that people can read.
#pragma once

#include <string>

#include "ir/ir.hpp"

namespace pk2cpp::codegen {

struct Options {
  bool line_directives = false;  // Map every line back to the Python, for debuggers.
};

/// A program if the module has an entry, else a header-only library of its launchers.
std::string emit_cpp(const ir::Module& module, const Sources& sources, const Options& options);

/// C++ to append to a library, which instantiates all its templates once. It is only for checking:
/// it does not link.
std::string emit_instances(const ir::Module& module);

// For code that is appended to a hosted module's.

/// The qualified name of a launcher, which takes its parameters as the IR has them.
std::string cpp_name(const ir::Module& module, ir::FunctionId id);
std::string cpp_namespace(const ir::Module& module);

/// As it is spelt inside that namespace.
std::string cpp_type(const ir::Module& module, const ir::Type& type);

}  // namespace pk2cpp::codegen
