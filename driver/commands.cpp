#include "driver/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "runtime/build_info.hpp"
#include "runtime/compile.hpp"
#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp {
namespace {

namespace fs = std::filesystem;
using runtime::Cache;
using runtime::Error;
using runtime::Toolchain;

Translation translate(const Arguments& arguments) {
  TranslateOptions options = arguments.translation;
  if (arguments.standalone) {
    options.inline_support_from = runtime::find_support_folder(runtime::own_prefix());
  }
  return translate_file(arguments.input, options);
}

/// False if the translation failed.
bool report(const Translation& translation, const Arguments& arguments) {
  const std::string text = translation.diagnostics + (arguments.explain ? translation.remarks : "");
  std::fwrite(text.data(), 1, text.size(), stderr);
  return !translation.failed;
}

void protect_sources(const Arguments& arguments) {
  std::error_code ignored;
  if (!arguments.output || !fs::is_regular_file(*arguments.output, ignored)) return;
  if (fs::equivalent(arguments.input, *arguments.output, ignored)) {
    throw Error(fmt::format("-o '{}' would overwrite the input", *arguments.output));
  }
  // The modules that the input imports are input too.
  if (fs::path(*arguments.output).extension() == ".py" ||
      fs::canonical(*arguments.output, ignored).extension() == ".py") {
    throw Error(fmt::format("-o '{}' would overwrite a Python file", *arguments.output));
  }
}

bool has_space(const Toolchain& toolchain, ir::Space space) {
  const auto index = static_cast<std::size_t>(space);
  return index < ir::space_names.size() && toolchain.has_space(ir::space_names.at(index));
}

std::string list_spaces(const Toolchain& toolchain) {
  std::string list;
  for (std::size_t index = 0; index < ir::space_names.size(); ++index) {
    const auto space = static_cast<ir::Space>(index);
    if (has_space(toolchain, space)) list += (list.empty() ? "" : ", ") + option_name(space);
  }
  return list;
}

runtime::BuildOptions build_options(const Arguments& arguments) {
  runtime::BuildOptions options = arguments.build;
  options.extra_flags = runtime::split_words(runtime::environment_variable("PK2CPP_CXXFLAGS"));
  return options;
}

bool write_translation(const Arguments& arguments) {
  const Translation translation = translate(arguments);
  if (!report(translation, arguments)) return false;
  if (arguments.output) {
    runtime::write_file(*arguments.output, translation.output);
  } else {
    runtime::write_standard_output(translation.output);
  }
  return true;
}

/// The executable in the cache, or nothing if the program was refused.
std::optional<fs::path> compile_program(Arguments arguments) {
  // First, so that a mistake in the program is reported even where there is no toolchain.
  Translation translation = translate(arguments);
  if (!report(translation, arguments)) return std::nullopt;

  const Cache cache = Cache::from_environment();
  const Toolchain toolchain = runtime::find_toolchain(runtime::own_prefix(), cache);
  const auto available = [&](ir::Space space) { return has_space(toolchain, space); };
  if (const auto space = arguments.translation.lowering.space) {
    if (!available(*space)) {
      throw Error(
          fmt::format("this Kokkos has no space '{0}', only {1}; set Kokkos_ROOT to one that was "
                      "built with {0}",
                      option_name(*space), list_spaces(toolchain)));
    }
  } else if (std::ranges::any_of(translation.debug_spaces, available)) {
    // Unoptimised GPU code is hundreds of times slower, so that takes an explicit -g.
    arguments.build.optimize_device = !arguments.build.debug;
    arguments.build.debug = true;
    arguments.translation.line_directives = true;
    arguments.translation.checked = true;
    translation = translate(arguments);
    if (translation.failed && !report(translation, arguments)) return std::nullopt;
  }
  return runtime::compile(
      {arguments.input, std::move(translation.output), build_options(arguments)}, toolchain, cache);
}

bool run_program(const Arguments& arguments) {
  const auto program = compile_program(arguments);
  if (!program) return false;
  runtime::Words words = {arguments.input};
  runtime::append(words, arguments.program_arguments);
  runtime::become(*program, words);
}

bool build_program(const Arguments& arguments) {
  const auto program = compile_program(arguments);
  if (!program) return false;
  runtime::write_file(*arguments.output, runtime::read_file(*program),
                      runtime::FileKind::Executable);
  return true;
}

std::string describe_toolchain(const Arguments& arguments) {
  const Cache cache = Cache::from_environment();
  const Toolchain toolchain = runtime::find_toolchain(runtime::own_prefix(), cache);
  runtime::Words flags = {"-I" + toolchain.support_folder.string()};
  runtime::append(flags, toolchain.compile_flags(build_options(arguments)));

  const std::string compiler = runtime::join_words(toolchain.kokkos.compiler);
  const std::string compile_flags = runtime::join_words(flags);
  const std::string link_flags = runtime::join_words(toolchain.link_flags);
  if (arguments.config_items.empty()) {
    return fmt::format(
        "kokkos:   {} in {}\nspaces:   {}\ncxx:      {} ({} {})\ncxxflags: {}\nldflags:  {}\n"
        "cache:    {}\n",
        toolchain.kokkos_version(), toolchain.kokkos.config_folder.string(), list_spaces(toolchain),
        compiler, toolchain.compiler_id, toolchain.compiler_version, compile_flags, link_flags,
        cache.folder().string());
  }
  std::string text;
  for (const ConfigItem item : arguments.config_items) {
    switch (item) {
      case ConfigItem::Compiler: text += compiler; break;
      case ConfigItem::CompileFlags: text += compile_flags; break;
      case ConfigItem::LinkFlags: text += link_flags; break;
    }
    text += '\n';
  }
  return text;
}

}  // namespace

bool execute(const Arguments& arguments) {
  using runtime::write_standard_output;
  protect_sources(arguments);
  switch (arguments.action) {
    case Action::Translate: return write_translation(arguments);
    case Action::Run: return run_program(arguments);
    case Action::Build: return build_program(arguments);
    case Action::Config: write_standard_output(describe_toolchain(arguments)); break;
    case Action::Help: write_standard_output(help_text()); break;
    case Action::Version:
      write_standard_output(fmt::format("pk2cpp {}\n", runtime::build_info::version));
      break;
  }
  return true;
}

}  // namespace pk2cpp
