// A libFuzzer target: any bytes are either translated or refused with a diagnostic.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "driver/pipeline.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The length picks the options, so that a plain Python file is a seed and a crash is one too.
  pk2cpp::TranslateOptions options;
  options.verify = true;
  options.optimize = (size & 1U) == 0;
  options.checked = (size & 2U) != 0;
  options.line_directives = (size & 4U) != 0;

  // No folder is under /dev/null, so no import finds a file.
  const pk2cpp::Translation result = pk2cpp::translate_source(
      "/dev/null/input.py", {reinterpret_cast<const char*>(data), size}, options);

  const bool reported = result.diagnostics.find(": error: ") != std::string_view::npos;
  if (result.failed != result.output.empty() || (result.failed && !reported)) std::abort();
  return 0;
}
