// The command line, parsed and checked.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "driver/pipeline.hpp"
#include "runtime/process.hpp"
#include "runtime/toolchain.hpp"

namespace pk2cpp {

enum class Action { Translate, Run, Build, Check, Config, Cache, Help, Version };

enum class ConfigItem { Compiler, CompileFlags, LinkFlags, CMakeFolder };

struct Arguments {
  Action action = Action::Translate;
  std::string input;
  std::optional<std::string> output;
  std::optional<std::string> depfile;
  runtime::Words program_arguments;
  std::vector<ConfigItem> config_items;

  TranslateOptions translation;
  runtime::BuildOptions build;
  runtime::Words include_flags;  // -I and -D, each joined to its value.
  std::optional<std::string> compile_flags_file;
  bool standalone = false;
  bool explain = false;
  bool clear_cache = false;
};

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `words` excludes the name of the tool.
Arguments parse_arguments(const runtime::Words& words);

std::string help_text();

/// As --space spells it: "openmp".
std::string option_name(ir::Space space);

}  // namespace pk2cpp
