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

enum class Action { Translate, Run, Build, Config, Help, Version };

enum class ConfigItem { Compiler, CompileFlags, LinkFlags };

struct Arguments {
  Action action = Action::Translate;
  std::string input;
  std::optional<std::string> output;
  runtime::Words program_arguments;
  std::vector<ConfigItem> config_items;

  TranslateOptions translation;
  runtime::BuildOptions build;
  bool standalone = false;
  bool explain = false;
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
