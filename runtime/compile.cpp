#include "runtime/compile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <future>
#include <initializer_list>
#include <map>
#include <optional>
#include <sstream>

#include "runtime/advice.hpp"
#include "runtime/cuda_clang.hpp"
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

bool is_kokkos_archive(const std::string& flag) {
  return flag.ends_with(".a") && fs::path(flag).filename().string().find("kokkos") != flag.npos;
}

/// The runtime takes in all of a static Kokkos, so that kernels need none of it.
Words link_flags(const Toolchain& toolchain, Artifact artifact) {
  if (artifact == Artifact::Object) return {"-c"};
  if (artifact == Artifact::Executable) return toolchain.link_flags;
  Words flags = {"-shared"};
  std::string archives;
  for (const std::string& flag : toolchain.link_flags) {
    if (is_kokkos_archive(flag) && archives.find(flag) == flag.npos) archives += flag + ",";
    if (!is_kokkos_archive(flag)) flags.push_back(flag);
  }
  if (artifact == Artifact::Kernel) return flags;
  // In one argument, since nvcc_wrapper reorders them. By the name, kernels find it already loaded.
  flags.insert(flags.begin(), "-Wl,-soname,libpk2cpp_runtime_v1.so,--whole-archive," + archives +
                                  "--no-whole-archive");
  return flags;
}

/// One compilation that the cache lacks.
class Job {
 public:
  Job(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache,
      const Headers& headers)
      : compilation_(compilation),
        toolchain_(toolchain),
        cache_(cache),
        support_(cache.entry("support", key_of(headers))),
        precompiled_(cache.entry("header", toolchain.key(compilation.options)
                                               .add(support_.folder().string())
                                               .add(first_include()))) {
    // The compiler reads a copy of the very bytes that were hashed.
    for (const auto& [name, text] : headers) support_.store(name, text);
  }

  void make(const fs::path& source, const fs::path& binary) const {
    // The first kernel is compiled while the runtime is.
    std::shared_future<fs::path> runtime;
    if (compilation_.artifact == Artifact::Kernel)
      runtime = std::async(std::launch::async, [&] { return compile_runtime(toolchain_, cache_); });
    if (makes_with_clang(source, binary, runtime)) return;
    if (compilation_.artifact != Artifact::Kernel)
      return build_or_explain(source, binary, link_flags(toolchain_, compilation_.artifact));

    const TemporaryFolder folder;
    const fs::path object = folder.path() / "kernel.o";
    build_or_explain(source, object, {"-c"});
    Words arguments = toolchain_.end_of_sources(compilation_.options);
    append(arguments, {argument(object), argument(runtime.get()), "-o", argument(binary)});
    append(arguments, link_flags(toolchain_, Artifact::Kernel));
    // The runtime brings the C++ library with it, and reading that is most of the linker's work.
    const bool is_plain =
        compilation_.options.extra_flags.empty() && compilation_.include_flags.empty();
    if (is_plain && toolchain_.can_precompile() && toolchain_.compiler_id == "GNU")
      append(arguments, {"-nodefaultlibs", "-lm", "-lc", "-lgcc"});
    if (const Outcome outcome = invoke(arguments); outcome.failed())
      throw Error(explain(outcome, source, binary));
  }

 private:
  std::string subject() const { return compilation_.name.empty() ? "Kokkos" : compilation_.name; }

  std::string_view first_include() const {
    return compilation_.artifact == Artifact::Kernel ? kernel_include : support_include;
  }

  /// False leaves the work, and the explaining of any fault, to nvcc.
  bool makes_with_clang(const fs::path& source, const fs::path& binary,
                        const std::shared_future<fs::path>& runtime) const {
    const std::optional<CudaClang> clang = CudaClang::suited_to(compilation_, toolchain_);
    if (!clang) return false;
    if (toolchain_.kokkos.clang.empty()) {
      cache_.entry("note", Key().add(clang_advice)).obtain("given", [](const fs::path& draft) {
        std::fprintf(stderr, "pk2cpp: note: %s\n", clang_advice);
        write_file(draft, clang_advice);
      });
      return false;
    }
    const TemporaryFolder folder;
    const fs::path object = folder.path() / "generated.o";
    Outcome outcome = clang->compile(source, object, support_.folder(), first_include(), cache_);
    if (!outcome.failed()) {
      Words arguments = {object, "-o", binary};
      if (runtime.valid()) arguments.push_back(runtime.get());
      append(arguments, link_flags(toolchain_, compilation_.artifact));
      outcome = clang->link(arguments);
    }
    if (!outcome.failed()) return true;
    const fs::path log = source.parent_path() / "clang.log";
    write_file(log, outcome.err + outcome.out);
    std::fprintf(stderr, "pk2cpp: note: Clang failed on '%s', so nvcc compiles it; see %s\n",
                 subject().c_str(), log.c_str());
    return false;
  }

  void build_or_explain(const fs::path& source, const fs::path& binary, const Words& last) const {
    const Words precompiled = precompiled_header_flags();
    Outcome outcome = build(source, binary, precompiled, last);
    // An update of the system's headers makes Clang reject its precompiled one, and damage crashes
    // GCC.
    if (outcome.failed() && !precompiled.empty() &&
        mentions(outcome, {"precompiled h", "PCH", "internal compiler error"})) {
      fs::remove(precompiled.back() + ".gch");
      outcome = build(source, binary, {}, last);
    }
    if (outcome.failed()) throw Error(explain(outcome, source, binary));
  }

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
    command.words.push_back("-I" + argument(support_.folder()));
    if (compilation_.artifact >= Artifact::Runtime) command.words.emplace_back("-fPIC");
    append(command.words, toolchain_.compile_flags(compilation_.options));
    append(command.words, arguments);
    return run(command);
  }

  Outcome build(const fs::path& source, const fs::path& binary, Words arguments,
                const Words& last) const {
    append(arguments, compilation_.include_flags);
    if (compilation_.types_overlap) arguments.emplace_back("-fno-strict-aliasing");
    append(arguments, {argument(source), "-o", argument(binary)});
    if (last != Words{"-c"}) append(arguments, toolchain_.end_of_sources(compilation_.options));
    append(arguments, last);
    return invoke(arguments);
  }

  /// None if the header cannot be precompiled: the compilation proper then meets any real fault.
  Words precompiled_header_flags() const {
    if (!toolchain_.can_precompile() ||
        compilation_.source.find(first_include()) == std::string::npos) {
      return {};
    }
    try {
      const fs::path header = precompiled_.store("all.hpp", first_include());
      precompiled_.obtain("all.hpp.gch", [&](const fs::path& draft) {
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
          subject(), excerpt(outcome));
    }
    if (outcome.killed() ||
        mentions(outcome, {"signal terminated program", "due to signal", "Killed", "out of memory",
                           "memory exhausted", "Cannot allocate memory"})) {
      return fmt::format("the C++ compiler was killed or ran out of memory while compiling '{}'{}",
                         subject(), excerpt(outcome));
    }
    if (compilation_.artifact == Artifact::Runtime && mentions(outcome, {"-fPIC"})) {
      return fmt::format(
          "Python cannot load the Kokkos in '{}'; build it with "
          "-DCMAKE_POSITION_INDEPENDENT_CODE=ON or -DBUILD_SHARED_LIBS=ON",
          toolchain_.kokkos.config_folder.string());
    }
    return std::nullopt;
  }

  std::string explain(const Outcome& outcome, const fs::path& source,
                      const fs::path& binary) const {
    if (const auto cause = blame_machine(outcome)) return *cause;

    const fs::path control_source = source.parent_path() / "control.cpp";
    write_file(control_source, control_program);
    if (const Outcome control = build(control_source, binary, {}, toolchain_.link_flags);
        control.failed()) {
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
        subject(), source.string(), log.string(), excerpt(outcome));
  }

  const Compilation& compilation_;
  const Toolchain& toolchain_;
  const Cache& cache_;
  Entry support_;  // An entry is not evicted while it is held.
  Entry precompiled_;
};

std::string file_name(Artifact artifact) {
  constexpr std::array names = {"program", "object.o", "runtime.so", "kernel.so"};
  return names.at(static_cast<std::size_t>(artifact));
}

Entry entry_of(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache,
               const Headers& support) {
  Key key = toolchain.key(compilation.options);
  key.add(key_of(support).digest()).add(compilation.source).add(file_name(compilation.artifact));
  key.add_words(compilation.include_flags).add(compilation.types_overlap ? "overlap" : "");
  key.add(CudaClang::suited_to(compilation, toolchain) ? "clang" : "");
  for (const std::string& header : compilation.headers) key.add(read_file(header));
  return cache.entry(compilation.artifact >= Artifact::Runtime ? "kernel" : "program", key);
}

}  // namespace

fs::path compile(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache) {
  const Headers support = read_support_headers(toolchain.support_folder);
  const Entry entry = entry_of(compilation, toolchain, cache, support);

  // Outside `obtain`, to cover the wait for another process too.
  std::optional<Progress> progress;
  if (!compilation.name.empty()) progress.emplace("compiling " + compilation.name);
  return entry.obtain(file_name(compilation.artifact), [&](const fs::path& draft) {
    cache.prune();
    Job(compilation, toolchain, cache, support)
        .make(entry.store("generated.cpp", compilation.source), draft);
  });
}

bool is_compiled(const Compilation& compilation, const Toolchain& toolchain, const Cache& cache) {
  const Entry entry =
      entry_of(compilation, toolchain, cache, read_support_headers(toolchain.support_folder));
  return entry.has(file_name(compilation.artifact));
}

fs::path compile_runtime(const Toolchain& toolchain, const Cache& cache) {
  Compilation runtime{"", "#include <pk2cpp/hosted/runtime.hpp>\n", {}, Artifact::Runtime};
  runtime.options.extra_flags = split_words(environment_variable("PK2CPP_CXXFLAGS"));
  runtime.options.extra_flags.emplace_back("-O1");
  return compile(runtime, toolchain, cache);
}

}  // namespace pk2cpp::runtime
