// What a library offers to C++ callers: one name for each workunit, functor or program, however
// many sets of types it was lowered for.
#pragma once

#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace pk2cpp::codegen {

/// A launcher's argument, or a functor's field.
struct Argument {
  std::string name;
  ir::Type type;
  bool written = false;
  bool integers_only = false;  // A float does not convert to it.
  bool has_static_extents = false;

  /// Of a view that the launcher itself takes from the structs of the argument at `records`.
  struct Column {
    std::size_t records;
    std::vector<std::size_t> fields;
  };
  std::optional<Column> column = std::nullopt;
};

struct Kernel {
  ir::FunctionId launcher;
  const ir::Parallel* launch;          // Null for a dataflow program.
  std::vector<std::size_t> arguments;  // Those that it takes after the policy.
  std::string name = {};               // Of a functor's member function.
  std::string tag = {};                // If the functor has other kernels.
};

/// One set of types.
struct Variant {
  std::vector<Argument> arguments;
  std::vector<Kernel> kernels;
  std::string body_name = {};  // Of the struct or function behind a launcher.
};

struct Export {
  std::string name;
  bool is_functor;
  std::vector<std::string> comments;

  /// They differ only in the types of views and numbers. The first takes whatever suits no other.
  std::vector<Variant> variants;

  /// The arguments whose C++ types choose the variant.
  std::vector<std::size_t> deciding = {};

  std::size_t functions_before = 0;  // How many of the file's functions it must follow.
};

/// Whether the two have the same views, and one takes floats where the other takes only integers.
/// That one gets the calls whose numbers do not suit the other.
bool are_twins(const Variant& a, const Variant& b);

/// In source order. A program and a hosted module have none.
std::vector<Export> find_exports(const ir::Module& module);

}  // namespace pk2cpp::codegen
