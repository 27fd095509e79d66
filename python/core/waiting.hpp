// Waiting for a compiler without making the interpreter deaf.
#pragma once

#include <functional>
#include <string>

namespace pk2cpp::python {

/// Runs `work` on another thread, without the GIL. Meanwhile a notebook shows what is being
/// compiled, and a signal whose handler raises, as that of Ctrl-C does, ends the compilers.
void wait_for_compiler(const std::string& name, const std::function<void()>& work);

}  // namespace pk2cpp::python
