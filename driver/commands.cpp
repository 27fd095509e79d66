#include "driver/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "driver/build_files.hpp"
#include "driver/clang.hpp"
#include "runtime/advice.hpp"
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

runtime::BuildOptions build_options(const Arguments& arguments) {
  runtime::BuildOptions options = arguments.build;
  options.extra_flags = runtime::split_words(runtime::environment_variable("PK2CPP_CXXFLAGS"));
  return options;
}

/// Where the headers of pk.include are looked for, and the macros that they see.
runtime::Words header_flags(const Arguments& arguments) {
  runtime::Words flags = arguments.include_flags;
  runtime::append(flags, arguments.compile_flags_file
                             ? read_compile_flags(*arguments.compile_flags_file)
                             : build_options(arguments).extra_flags);
  return flags;
}

TranslateOptions translate_options(const Arguments& arguments) {
  TranslateOptions options = arguments.translation;
  if (arguments.standalone) {
    options.inline_support_from = runtime::find_support_folder(runtime::own_prefix());
  }
  return options;
}

Translation translate(const Arguments& arguments) {
  TranslateOptions options = translate_options(arguments);
  enable_clang(options.lowering, runtime::own_prefix(), header_flags(arguments));
  return translate_file(arguments.input, options);
}

Translation check(const Arguments& arguments) {
  return check_file(arguments.input, translate_options(arguments), runtime::own_prefix(),
                    header_flags(arguments));
}

/// False if the translation failed.
bool report(const Translation& translation, const Arguments& arguments) {
  const std::string text = translation.diagnostics + (arguments.explain ? translation.remarks : "");
  std::fwrite(text.data(), 1, text.size(), stderr);
  return !translation.failed;
}

void protect_sources(const Arguments& arguments, const runtime::Words& sources) {
  for (const auto& [option, path] :
       {std::pair("-o", arguments.output), std::pair("--depfile", arguments.depfile)}) {
    std::error_code ignored;
    if (!path || !fs::is_regular_file(*path, ignored)) continue;
    for (const std::string& source : sources) {
      if (fs::equivalent(source, *path, ignored)) {
        throw Error(fmt::format("{} '{}' would overwrite the input", option, *path));
      }
    }
    if (fs::path(*path).extension() == ".py" ||
        fs::canonical(*path, ignored).extension() == ".py") {
      throw Error(fmt::format("{} '{}' would overwrite a Python file", option, *path));
    }
  }
}

/// The depfile comes first, so that no output is ever newer than the list of its inputs.
void write_output(const Arguments& arguments, const Translation& translation,
                  std::string_view bytes, runtime::FileKind kind) {
  protect_sources(arguments, translation.dependencies);
  if (arguments.depfile)
    write_depfile(*arguments.depfile, *arguments.output, translation.dependencies);
  runtime::write_file(*arguments.output, bytes, kind);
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

bool write_translation(const Arguments& arguments) {
  const Translation translation = translate(arguments);
  if (!report(translation, arguments)) return false;
  if (arguments.output) {
    write_output(arguments, translation, translation.output, runtime::FileKind::Data);
  } else {
    runtime::write_standard_output(translation.output);
  }
  return true;
}

runtime::Compilation compilation_of(const Translation& translation, const Arguments& arguments) {
  runtime::Compilation compilation = {arguments.input, translation.output,
                                      build_options(arguments)};
  const std::optional<ir::Space> forced = arguments.translation.lowering.space;
  const std::vector<ir::Space> spaces = forced ? std::vector{*forced} : translation.spaces;
  compilation.needs_cpu_threads =
      !spaces.empty() && std::ranges::count(spaces, ir::Space::Cuda) == 0;
  if (!translation.headers.empty()) {
    compilation.headers = translation.headers;
    compilation.include_flags = translation.header_flags;
    runtime::append(compilation.include_flags, arguments.include_flags);
  }
  return compilation;
}

struct CompiledProgram {
  Translation translation;
  fs::path executable;  // In the cache.
};

/// Nothing if the program was refused.
std::optional<CompiledProgram> compile_program(Arguments arguments) {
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
  fs::path executable = runtime::compile(compilation_of(translation, arguments), toolchain, cache);
  return CompiledProgram{std::move(translation), std::move(executable)};
}

bool run_program(const Arguments& arguments) {
  const auto program = compile_program(arguments);
  if (!program) return false;
  runtime::Words words = {arguments.input};
  runtime::append(words, arguments.program_arguments);
  runtime::become(program->executable, words);
}

bool build_program(const Arguments& arguments) {
  const auto program = compile_program(arguments);
  if (!program) return false;
  write_output(arguments, program->translation, runtime::read_file(program->executable),
               runtime::FileKind::Executable);
  return true;
}

std::string describe_toolchain(const Arguments& arguments) {
  const std::string cmake_folder = runtime::own_prefix() / "lib/cmake/pk2cpp";
  // A project with a Kokkos of its own asks for this, and has no use for our toolchain.
  if (arguments.config_items == std::vector{ConfigItem::CMakeFolder}) return cmake_folder + '\n';

  const Cache cache = Cache::from_environment();
  const Toolchain toolchain = runtime::find_toolchain(runtime::own_prefix(), cache);
  runtime::Words flags = {"-I" + toolchain.support_folder.string()};
  runtime::append(flags, toolchain.compile_flags(build_options(arguments)));

  const std::string compiler = runtime::join_words(toolchain.kokkos.compiler);
  const std::string compile_flags = runtime::join_words(flags);
  runtime::Words libraries = toolchain.end_of_sources(build_options(arguments));
  runtime::append(libraries, toolchain.link_flags);
  const std::string link_flags = runtime::join_words(libraries);
  if (arguments.config_items.empty()) {
    for (const std::string& fault : runtime::check_kokkos(toolchain))
      std::fprintf(stderr, "pk2cpp: warning: %s\n", fault.c_str());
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
      case ConfigItem::CMakeFolder: text += cmake_folder; break;
    }
    text += '\n';
  }
  return text;
}

std::string describe_usage(const Cache::Usage& usage) {
  return fmt::format("{} in {} {}", runtime::format_size(usage.bytes), usage.entries,
                     usage.entries == 1 ? "entry" : "entries");
}

std::string manage_cache(const Arguments& arguments) {
  const Cache cache = Cache::from_environment();
  if (arguments.clear_cache) cache.clear();
  Cache::Usage total;
  std::string kinds;
  for (const auto& [kind, usage] : cache.usage()) {
    total.entries += usage.entries;
    total.bytes += usage.bytes;
    kinds += fmt::format("  {}: {}\n", kind, describe_usage(usage));
  }
  if (arguments.clear_cache) {
    return total.entries == 0 ? "" : fmt::format("running jobs keep {}\n", describe_usage(total));
  }
  return fmt::format("folder: {}\nmode:   {}\nlimit:  {}\nsize:   {}\n{}", cache.folder().string(),
                     cache.read_only() ? "read-only" : "read-write",
                     runtime::format_size(cache.size_limit()), describe_usage(total), kinds);
}

}  // namespace

bool execute(const Arguments& arguments) {
  using runtime::write_standard_output;
  protect_sources(arguments, {arguments.input});
  switch (arguments.action) {
    case Action::Translate: return write_translation(arguments);
    case Action::Run: return run_program(arguments);
    case Action::Build: return build_program(arguments);
    case Action::Check: return report(check(arguments), arguments);
    case Action::Config: write_standard_output(describe_toolchain(arguments)); break;
    case Action::Cache: write_standard_output(manage_cache(arguments)); break;
    case Action::Help: write_standard_output(help_text()); break;
    case Action::Version:
      write_standard_output(fmt::format("pk2cpp {}\n", runtime::build_info::version));
      break;
  }
  return true;
}

}  // namespace pk2cpp
