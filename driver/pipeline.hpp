// The whole translation, from Python source to C++ text.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontend/state/options.hpp"

namespace pk2cpp {

class Diagnostics;
class Sources;
namespace ir {
struct KnownCall;
struct Module;
class Remarks;
}  // namespace ir

enum class Product {
  Automatic,  // A program if the file has a main block that can be translated, else a library.
  Program,    // Host code outside the subset is an error.
  Library,
};

enum class Emit { Cpp, Ir, Syntax };

struct TranslateOptions {
  Product product = Product::Automatic;
  Emit emit = Emit::Cpp;
  frontend::Options lowering;
  bool optimize = true;
  bool fast_math = false;
  bool checked = false;
  bool line_directives = false;
  bool verify = false;  // Run the IR verifier after each pass.

  /// The folder that holds pk2cpp.hpp, if the support code is to be inlined.
  std::optional<std::filesystem::path> inline_support_from;

  /// Sees the module as it is printed, and may add diagnostics.
  std::function<void(const ir::Module&, Sources&, Diagnostics&)> inspect = nullptr;
};

struct Translation {
  bool failed = false;
  std::string output;       // Empty if failed.
  std::string diagnostics;  // Errors and warnings, as standard error shows them.
  std::string remarks;      // What --explain shows.

  /// The spaces that the program asks for, and those of them that it asks for in their Debug form.
  std::vector<ir::Space> spaces;
  std::vector<ir::Space> debug_spaces;

  /// The Python files and C++ headers that were read.
  std::vector<std::string> dependencies;

  std::vector<std::string> headers;       // The C++ headers alone.
  std::vector<std::string> header_flags;  // What the compiler needs in order to read them.
};

/// All that lies between lowering a module and printing it.
void run_passes(ir::Module& module, const TranslateOptions& options, const Sources& sources,
                Diagnostics& diagnostics, ir::Remarks& remarks,
                const ir::KnownCall* known = nullptr);

/// The limits on nesting are sized for this stack, not for whichever one the caller has. Throws
/// what the task throws.
void on_large_stack(const std::function<void()>& task);

/// Throws only for a fault in pk2cpp itself. Modules are imported from the folder of `path`.
Translation translate_file(const std::string& path, const TranslateOptions& options);
Translation translate_source(const std::string& path, std::string_view bytes,
                             const TranslateOptions& options);

}  // namespace pk2cpp
