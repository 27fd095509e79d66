#include "runtime/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <sstream>

#include "runtime/error.hpp"
#include "runtime/files.hpp"
#include "runtime/progress.hpp"

namespace pk2cpp::runtime {
namespace {

constexpr std::string_view support_include = "#include <pk2cpp.hpp>\n";

/// Any toolchain that cannot build this is broken, whatever pk2cpp generates.
constexpr std::string_view control_program = R"(#include <Kokkos_Core.hpp>
int main() {
  Kokkos::ScopeGuard kokkos;
  Kokkos::parallel_for(1, KOKKOS_LAMBDA(int) {});
}
)";

/// By path under the support folder. That may be /usr/include, so only ours are taken.
using Headers = std::map<std::string, std::string>;

Headers read_support_headers(const fs::path& folder) {
  Headers headers = {{"pk2cpp.hpp", read_file(folder / "pk2cpp.hpp")}};
  std::error_code absent;
  for (const auto& file : fs::recursive_directory_iterator(folder / "pk2cpp", absent)) {
    if (file.is_regular_file()) headers[file.path().lexically_relative(folder)] = read_file(file);
  }
  return headers;
}

Key key_of(const Headers& headers) {
  Key key;
  for (const auto& [name, text] : headers) key.add(name).add(text);
  return key;
}

/// Compilers quote source lines, indented, and those can say anything.
bool mentions(const Outcome& outcome, std::initializer_list<std::string_view> phrases) {
  std::istringstream lines(outcome.err + outcome.out);
  for (std::string line; std::getline(lines, line);) {
    const auto found = [&](std::string_view phrase) { return line.find(phrase) != line.npos; };
    if (!line.starts_with(' ') && std::ranges::any_of(phrases, found)) return true;
  }
  return false;
}

/// The first errors are the causes, and templates can add thousands of lines.
std::string excerpt(const Outcome& outcome) {
  constexpr int most_lines = 30;
  std::istringstream lines(outcome.err + outcome.out);
  std::string text;
  std::string line;
  for (int count = 0; count < most_lines && std::getline(lines, line); ++count) text += '\n' + line;
  return text;
}

/// One compilation that the cache lacks.
class Job {
 public:
  Job(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache,
      const Headers& headers)
      : compilation_(compilation), toolchain_(toolchain), cache_(cache) {
    // The compiler reads a copy of the very bytes that were hashed.
    const Entry copy = cache.entry("support", key_of(headers));
    for (const auto& [name, text] : headers) copy.store(name, text);
    support_folder_ = copy.folder();
  }

  void make(const fs::path& source, const fs::path& binary) const {
    write_file(source, compilation_.source);
    const Words precompiled = precompiled_header_flags();
    Outcome outcome = build(source, binary, precompiled);
    // An update of the system's headers makes Clang reject its precompiled one.
    if (outcome.failed() && !precompiled.empty() && mentions(outcome, {"precompiled h", "PCH"})) {
      fs::remove(precompiled.back() + ".gch");
      outcome = build(source, binary, {});
    }
    if (outcome.failed()) throw Error(explain(outcome, source, binary));
  }

 private:
  /// nvcc_wrapper splits its arguments again at spaces, so odd cache paths are kept from it.
  bool works_in_cache() const {
    return toolchain_.kokkos.is_nvcc && !is_plain_word(cache_.folder().string());
  }

  std::string argument(const fs::path& path) const {
    return works_in_cache() ? path.lexically_relative(cache_.folder()) : path;
  }

  Outcome invoke(const Words& arguments) const {
    // Failures are told apart by their English text.
    Command command = {toolchain_.kokkos.compiler, {"LC_ALL=C"}};
    if (works_in_cache()) command.folder = cache_.folder();
    command.words.push_back("-I" + argument(support_folder_));
    append(command.words, toolchain_.compile_flags(compilation_.options));
    append(command.words, arguments);
    return run(command);
  }

  Outcome build(const fs::path& source, const fs::path& binary, Words arguments) const {
    append(arguments, {argument(source), "-o", argument(binary)});
    append(arguments,
           compilation_.artifact == Artifact::Object ? Words{"-c"} : toolchain_.link_flags);
    return invoke(arguments);
  }

  /// None if the header cannot be precompiled: the compilation proper then meets any real fault.
  Words precompiled_header_flags() const {
    if (!toolchain_.can_precompile() ||
        compilation_.source.find(support_include) == std::string::npos) {
      return {};
    }
    const Entry entry =
        cache_.entry("header", toolchain_.key(compilation_.options).add(support_folder_.string()));
    try {
      const fs::path header = entry.store("all.hpp", support_include);
      entry.obtain("all.hpp.gch", [&](const fs::path& draft) {
        const Outcome outcome = invoke({"-x", "c++-header", header, "-o", draft});
        if (outcome.failed()) throw Error(outcome.err);
      });
      return {"-include", header};
    } catch (const Error&) {
      return {};
    }
  }

  std::optional<std::string> blame_machine(const Outcome& outcome) const {
    if (mentions(outcome, {"No space left on device", "Disk quota exceeded", "File too large",
                           "File size limit exceeded"})) {
      return fmt::format(
          "the disk has no room to compile '{}'; free some, or set PK2CPP_CACHE_DIR and TMPDIR{}",
          compilation_.name, excerpt(outcome));
    }
    if (outcome.killed() ||
        mentions(outcome, {"signal terminated program", "due to signal", "Killed", "out of memory",
                           "memory exhausted", "Cannot allocate memory"})) {
      return fmt::format("the C++ compiler was killed or ran out of memory while compiling '{}'{}",
                         compilation_.name, excerpt(outcome));
    }
    return std::nullopt;
  }

  std::string explain(const Outcome& outcome, const fs::path& source,
                      const fs::path& binary) const {
    if (const auto cause = blame_machine(outcome)) return *cause;

    const fs::path control_source = source.parent_path() / "control.cpp";
    write_file(control_source, control_program);
    if (const Outcome control = build(control_source, binary, {}); control.failed()) {
      return blame_machine(control).value_or(fmt::format(
          "'{}' cannot build any program with the Kokkos in '{}'; check CXX, Kokkos_ROOT and "
          "PK2CPP_CXXFLAGS{}",
          join_words(toolchain_.kokkos.compiler), toolchain_.kokkos.config_folder.string(),
          excerpt(control)));
    }

    const fs::path log = source.parent_path() / "compiler.log";
    write_file(log, outcome.err + outcome.out);
    return fmt::format(
        "the C++ for '{}' does not compile. This is a bug in pk2cpp; please report it.\n"
        "The C++ is in {}\nThe compiler's output is in {}, and begins:{}",
        compilation_.name, source.string(), log.string(), excerpt(outcome));
  }

  const Compilation& compilation_;
  const Toolchain& toolchain_;
  const Cache& cache_;
  fs::path support_folder_;
};

}  // namespace

fs::path compile(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache) {
  const Headers headers = read_support_headers(toolchain.support_folder);
  const std::string name = compilation.artifact == Artifact::Object ? "object.o" : "program";
  Key key = toolchain.key(compilation.options);
  key.add(key_of(headers).digest()).add(compilation.source).add(name);
  const Entry entry = cache.entry("program", key);

  // Outside `obtain`, to cover the wait for another process too.
  const Progress progress("compiling " + compilation.name);
  return entry.obtain(name, [&](const fs::path& draft) {
    cache.prune();
    Job(compilation, toolchain, cache, headers).make(entry.folder() / "generated.cpp", draft);
  });
}

}  // namespace pk2cpp::runtime
