#include "driver/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "ir/diagnostics.hpp"

namespace pk2cpp {
namespace {

using runtime::FloatMode;
using runtime::Words;
using Value = const std::string&;

std::string lower_case(std::string_view text) {
  std::string lower;
  for (const unsigned char c : text) lower += static_cast<char>(std::tolower(c));
  return lower;
}

void set_space(Arguments& arguments, Value name) {
  std::string known;
  for (std::size_t index = 0; index < ir::space_names.size(); ++index) {
    const auto space = static_cast<ir::Space>(index);
    if (option_name(space) == lower_case(name)) {
      arguments.translation.lowering.space = space;
      return;
    }
    known += (known.empty() ? "" : ", ") + option_name(space);
  }
  throw UsageError(fmt::format("unknown space '{}'; the spaces are {}", name, known));
}

void set_emit(Arguments& arguments, Value form) {
  if (form != "cpp" && form != "ir" && form != "syntax") {
    throw UsageError(fmt::format("--emit takes cpp, ir or syntax, not '{}'", form));
  }
  arguments.translation.emit = form == "cpp" ? Emit::Cpp : form == "ir" ? Emit::Ir : Emit::Syntax;
}

void set_output(Arguments& arguments, Value path) {
  if (arguments.output) throw UsageError("-o is given twice");
  arguments.output = path;
}

void set_debug(Arguments& arguments, Value /*none*/) {
  arguments.translation.line_directives = true;
  arguments.build.debug = true;
}

template <FloatMode mode>
void set_float_mode(Arguments& arguments, Value /*none*/) {
  FloatMode& current = arguments.build.float_mode;
  if (current != FloatMode::Default && current != mode) {
    throw UsageError("--fast-math and --strict-fp contradict each other");
  }
  current = mode;
}

template <ConfigItem item>
void ask_for(Arguments& arguments, Value /*none*/) {
  arguments.config_items.push_back(item);
}

struct Option {
  std::string_view name;
  std::string_view value;  // Empty if it takes none.
  std::set<Action> actions;
  std::string_view help;
  void (*apply)(Arguments&, Value);
};

const std::vector<Option>& options() {
  using enum Action;
  static const std::set<Action> translating = {Translate, Run, Build};
  static const std::set<Action> all = {Translate, Run, Build, Config};
  static const std::vector<Option> table = {
      {"-o", "OUT", {Translate, Build}, "Write to OUT", set_output},
      {"--library",
       "",
       {Translate},
       "Translate the kernels alone, for C++ callers",
       [](Arguments& a, Value) { a.translation.product = Product::Library; }},
      {"--standalone", "", translating, "Inline the support code, so the C++ needs only Kokkos",
       [](Arguments& a, Value) { a.standalone = true; }},
      {"--emit", "FORM", {Translate}, "Write cpp (the default), ir or syntax", set_emit},
      {"--space", "NAME", translating, "Use serial, openmp, threads, cuda, hip or sycl throughout",
       set_space},
      {"-O0", "", translating, "Translate line by line, with none of pk2cpp's optimisations",
       [](Arguments& a, Value) { a.translation.optimize = false; }},
      {"--checked", "", translating, "Add run-time checks that report the Python line",
       [](Arguments& a, Value) { a.translation.checked = true; }},
      {"-g", "", all, "Let a debugger show the Python source", set_debug},
      {"--explain", "", translating, "Say what was optimised, and what was not and why",
       [](Arguments& a, Value) { a.explain = true; }},
      {"--fast-math", "", all, "Let the C++ compiler regroup floating-point operations",
       set_float_mode<FloatMode::Fast>},
      {"--strict-fp", "", all, "Never fuse a multiplication with an addition",
       set_float_mode<FloatMode::Strict>},
      {"--cxx", "", {Config}, "Print the C++ compiler", ask_for<ConfigItem::Compiler>},
      {"--cxxflags",
       "",
       {Config},
       "Print the flags that compile generated code",
       ask_for<ConfigItem::CompileFlags>},
      {"--ldflags", "", {Config}, "Print the flags that link it", ask_for<ConfigItem::LinkFlags>},
      {"--help", "", all, "Show this text", [](Arguments& a, Value) { a.action = Help; }},
      {"--version", "", all, "Show the version", [](Arguments& a, Value) { a.action = Version; }},
  };
  return table;
}

const Option& find_option(const std::string& name, Action action) {
  Words names;
  for (const Option& option : options()) {
    names.emplace_back(option.name);
    if (option.name != name) continue;
    if (option.actions.contains(action)) return option;
    throw UsageError(fmt::format("{} does not apply to this command", name));
  }
  throw UsageError(fmt::format("unknown option '{}'{}", name, suggestion(name, names)));
}

/// Applies the option at `at`, and leaves `at` on the last word that it used.
void read_option(const Words& words, std::size_t& at, Arguments& arguments) {
  const std::string word = words[at] == "-h" ? "--help" : words[at];
  const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
  const Option& option = find_option(word.substr(0, equals), arguments.action);
  std::string value;
  if (equals != std::string::npos) {
    if (option.value.empty()) throw UsageError(fmt::format("{} takes no value", option.name));
    value = word.substr(equals + 1);
  } else if (!option.value.empty() && at + 1 < words.size()) {
    value = words[++at];
  }
  if (!option.value.empty() && value.empty()) {
    throw UsageError(fmt::format("{0} needs a value: {0} {1}", option.name, option.value));
  }
  option.apply(arguments, value);
}

Action action_named(const std::string& word) {
  if (word == "run") return Action::Run;
  if (word == "build") return Action::Build;
  return word == "config" ? Action::Config : Action::Translate;
}

bool is_header(const std::filesystem::path& path) {
  return std::set<std::string>{".h", ".hh", ".hpp", ".hxx", ".cuh"}.contains(path.extension());
}

void take_operands(const Words& operands, Arguments& arguments) {
  if (arguments.action == Action::Config) {
    if (operands.empty()) return;
    throw UsageError(fmt::format("config takes no file, but got '{}'", operands.front()));
  }
  if (operands.empty()) throw UsageError("no input file");
  arguments.input = operands.front();
  if (operands.size() == 1) return;
  if (arguments.action != Action::Translate || arguments.input.find('.') != std::string::npos) {
    throw UsageError(
        fmt::format("expected one input file, but got '{}' and '{}'", operands[0], operands[1]));
  }
  if (action_named(arguments.input) != Action::Translate) {
    throw UsageError(fmt::format("'{}' must come before the options", arguments.input));
  }
  throw UsageError(fmt::format("unknown command '{}'{}", arguments.input,
                               suggestion(arguments.input, {"run", "build", "config"})));
}

}  // namespace

Arguments parse_arguments(const Words& words) {
  Arguments arguments;
  if (!words.empty()) arguments.action = action_named(words.front());

  Words operands;
  bool options_ended = false;
  for (std::size_t at = arguments.action == Action::Translate ? 0 : 1; at < words.size(); ++at) {
    if (arguments.action == Action::Run && !operands.empty()) {
      arguments.program_arguments.push_back(words[at]);
    } else if (options_ended || !words[at].starts_with('-')) {
      operands.push_back(words[at]);
    } else if (words[at] == "--") {
      options_ended = true;
    } else {
      read_option(words, at, arguments);
      if (arguments.action == Action::Help || arguments.action == Action::Version) return arguments;
    }
  }
  take_operands(operands, arguments);

  if (arguments.action == Action::Build && !arguments.output) {
    throw UsageError("build needs the name of the executable: -o EXE");
  }
  if (arguments.action != Action::Translate) {
    arguments.translation.product = Product::Program;
  } else if (arguments.output && is_header(*arguments.output)) {
    arguments.translation.product = Product::Library;
  }
  return arguments;
}

std::string help_text() {
  std::string text = R"(pk2cpp translates PyKokkos into Kokkos C++.

Usage:
  pk2cpp [OPTIONS] FILE.py [-o OUT]      Write the C++, by default to standard output
  pk2cpp run [OPTIONS] FILE.py [ARGS]    Translate, compile (cached) and run
  pk2cpp build [OPTIONS] FILE.py -o EXE  Translate and compile, leaving an executable
  pk2cpp config [OPTIONS]                Show what compiles generated code

Options:
)";
  for (const Option& option : options()) {
    text +=
        fmt::format("  {:<18}{}\n", fmt::format("{} {}", option.name, option.value), option.help);
  }
  return text + R"(
Environment:
  Kokkos_ROOT       The Kokkos installation to use
  CXX               The C++ compiler; with nvcc, the host compiler
  PK2CPP_CXXFLAGS   More flags for the C++ compiler
  PK2CPP_CACHE_DIR  Where compiled programs are kept; by default ~/.cache/pk2cpp
)";
}

std::string option_name(ir::Space space) {
  return lower_case(ir::space_names.at(static_cast<std::size_t>(space)));
}

}  // namespace pk2cpp
