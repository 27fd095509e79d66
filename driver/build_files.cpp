#include "driver/build_files.hpp"

#include <set>
#include <sstream>

#include "runtime/files.hpp"

namespace pk2cpp {
namespace {

std::string escaped_for_make(const std::string& path) {
  std::string text;
  for (const char c : std::filesystem::absolute(path).string()) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string depfile_text(const std::string& output, const runtime::Words& inputs) {
  std::string text = escaped_for_make(output) + ':';
  for (const std::string& input : std::set(inputs.begin(), inputs.end())) {
    // A source such as <signature> is no file, and would make the output forever out of date.
    if (std::filesystem::exists(input)) text += " \\\n  " + escaped_for_make(input);
  }
  return text + '\n';
}

runtime::Words read_compile_flags(const std::string& path) {
  constexpr std::string_view several = "SHELL:";
  runtime::Words flags;
  std::istringstream lines(runtime::read_file(path));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(several)) {
      runtime::append(flags, runtime::split_words(line.substr(several.size())));
    } else if (!line.empty()) {
      flags.push_back(line);
    }
  }
  return flags;
}

}  // namespace pk2cpp
