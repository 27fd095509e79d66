// The translation of one launch in a running Python, to the source of a shared library.
#pragma once

#include "driver/pipeline.hpp"
#include "driver/premises.hpp"

namespace pk2cpp {

struct HostedTranslation : Translation {
  struct Parameter {
    frontend::live::ObjectId object;
    ir::Symbol symbol;
  };

  std::string name;
  std::map<std::size_t, ir::Module::Exception> exceptions;  // By place.
  std::vector<Parameter> parameters;  // In the order of the C interface's arguments.
  Premises premises;
  bool arguments_overlap = false;
  bool may_hold_locks = false;  // So an interrupt must not end its tasks halfway.
  int bytes_per_iteration = 0;  // That it moves to and from memory, or 0 if there is no telling.
  ir::Type result;
  std::vector<std::string> include_flags;
  std::vector<std::string> places;  // What "{N}" stands for in the kernel's errors.
};

/// It calls `interpreter` on this thread, whose stack must be large: see on_large_stack. With
/// `settles_sizes`, small extents and integers that bound its loops may become constants.
HostedTranslation translate_launch(const frontend::live::Request& request,
                                   frontend::live::Interpreter& interpreter, ir::Space space,
                                   const GivenPolicy& policy, bool settles_sizes,
                                   const TranslateOptions& options);

}  // namespace pk2cpp
