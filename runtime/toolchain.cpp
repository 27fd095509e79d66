#include "runtime/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "runtime/build_info.hpp"
#include "runtime/error.hpp"
#include "runtime/files.hpp"
#include "runtime/progress.hpp"

namespace pk2cpp::runtime {
namespace {

#ifdef __powerpc__
constexpr const char* native_flag = "-mcpu=native";
#else
constexpr const char* native_flag = "-march=native";
#endif

/// Leaves a vectoriser no fused instruction to choose.
#ifdef __x86_64__
constexpr const char* nothing_to_fuse = "-mno-fma -mno-fma4 -mno-avx512f";
#else
constexpr const char* nothing_to_fuse = "-fno-tree-vectorize";
#endif

/// What cmake/probe/probe.cmake finds out.
std::string probe(const Installation& kokkos) {
  const auto cmake = find_program("cmake");
  if (!cmake) throw Error("reading the flags of Kokkos needs cmake; install it, or put it in PATH");

  const TemporaryFolder project;
  write_file(project.path() / "CMakeLists.txt", build_info::probe_project);
  write_file(project.path() / "probe.cmake", build_info::probe_script);
  std::string compiler;
  for (const std::string& word : kokkos.compiler) compiler += (compiler.empty() ? "" : ";") + word;

  const Progress progress("reading the flags of Kokkos");
  const Outcome outcome = run(
      {{*cmake, "-DCOMPILER=" + compiler, "-DHOST_COMPILER=" + kokkos.host_compiler,
        "-DKokkos_DIR=" + kokkos.config_folder.string(), "-P", project.path() / "probe.cmake"}});
  const fs::path facts = project.path() / "build/facts";
  if (outcome.failed() || !fs::exists(facts)) {
    throw Error(fmt::format(
        "CMake cannot use the Kokkos in '{}' with the compiler '{}'; check Kokkos_ROOT and CXX\n{}",
        kokkos.config_folder.string(), join_words(kokkos.compiler), outcome.err));
  }
  return read_file(facts);
}

void read_facts(const std::string& facts, Toolchain& toolchain) {
  Words& flags = toolchain.kokkos_compile_flags;
  std::istringstream lines(facts);
  for (std::string name, value; std::getline(lines, name, ' ') && std::getline(lines, value);) {
    if (name == "compiler_id") toolchain.compiler_id = value;
    if (name == "compiler_version") toolchain.compiler_version = value;
    if (name == "compile_flags") append(flags, split_words(value));
    if (name == "link_flags") append(toolchain.link_flags, split_words(value));
    if (name == "define") flags.push_back("-D" + value);
    if (name == "include") {
      const fs::path folder = fs::path(value).lexically_normal();
      // Naming the compiler's own folder again would break its #include_next.
      if (folder != "/usr/include") append(flags, {"-isystem", folder});
      const fs::path macros = folder / "KokkosCore_config.h";
      if (fs::exists(macros)) toolchain.kokkos_macros = read_file(macros);
    }
  }
}

bool names_a_cpu(const std::string& flag) {
  return flag.starts_with("-march=") || flag.starts_with("-mcpu=") || flag.starts_with("-tp=") ||
         flag.starts_with("-xCORE") || flag.starts_with("-xMIC") || flag == "-mavx";
}

bool names_this_cpu(const std::string& flag) {
  return flag.find("native") != std::string::npos || flag.ends_with("Host") ||
         flag.ends_with("=host");
}

bool names_a_language(const std::string& flag) {
  return flag == "-x" || flag == "-xc++" || flag == "-xcuda" || flag == "-xhip";
}

/// Cray's wrapper adds the flags of the compute nodes' processor, which need not be this one.
bool chooses_its_cpu(const Installation& kokkos) {
  std::string compiler = kokkos.is_nvcc ? kokkos.host_compiler : kokkos.compiler.back();
  if (compiler.empty()) compiler = environment_variable("NVCC_WRAPPER_DEFAULT_COMPILER");
  const auto is_crays = [](const fs::path& word) { return word.filename() == "CC"; };
  return !environment_variable("CRAY_CPU_TARGET").empty() &&
         (is_crays(compiler) || is_crays(kokkos.compiler.front()));
}

/// What "native" means here. The nodes of a cluster share a cache, but not always a processor.
std::string describe_cpu() {
  static const std::set<std::string> fields = {
      "vendor_id", "cpu family", "model",           "flags", "cpu",
      "Features",  "CPU part",   "CPU implementer", "isa"};
  std::ifstream cpus("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(cpus, line) && !line.empty();) {
    if (fields.contains(line.substr(0, line.find_first_of("\t:")))) description += line;
  }
  return description;
}

/// Before 12.3, GCC's vectoriser fuses the products of complex arithmetic whatever it is told.
bool always_fuses(const Toolchain& toolchain) {
  const std::string& version = toolchain.compiler_version;
  return toolchain.compiler_id == "GNU" &&
         (version.starts_with("11.") || version.starts_with("12.1.") ||
          version.starts_with("12.2."));
}

Words float_flags(const Toolchain& toolchain, bool is_strict) {
  Words flags;
  if (toolchain.compiler_id == "IntelLLVM") flags = {"-fp-model=precise"};  // Its default regroups.
  // No kernel can see errno or an exception's flag, and keeping them stops loops from vectorising.
  if (toolchain.compiler_id == "GNU" || toolchain.compiler_id == "Clang") {
    flags.emplace_back("-fno-math-errno");
    // With this, g++ 12.2 gives float(int(-0.5)) a sign.
    if (!is_strict) flags.emplace_back("-fno-trapping-math");
  }
  if (is_strict) {
    append(flags, {"-ffp-contract=off", "-DPK2CPP_STRICT_FP"});
    if (toolchain.kokkos.is_nvcc) flags.emplace_back("--fmad=false");
    if (always_fuses(toolchain)) append(flags, split_words(nothing_to_fuse));
  }
  return flags;
}

}  // namespace

bool Toolchain::has_space(std::string_view name) const {
  std::string macro = "\n#define KOKKOS_ENABLE_";
  for (const unsigned char c : name) macro += static_cast<char>(std::toupper(c));
  return kokkos_macros.find(macro + "\n") != std::string::npos;
}

long Toolchain::kokkos_release() const {
  constexpr std::string_view definition = "#define KOKKOS_VERSION ";
  const std::size_t found = kokkos_macros.find(definition);
  if (found == std::string::npos) return 0;
  return std::strtol(&kokkos_macros[found + definition.size()], nullptr, 10);
}

std::string Toolchain::kokkos_version() const {
  const long number = kokkos_release();
  if (number == 0) return "of unknown version";
  return fmt::format("{}.{}.{:02}", number / 10000, number / 100 % 100, number % 100);
}

bool Toolchain::can_precompile() const {
  return (compiler_id == "GNU" || compiler_id == "Clang") && !has_space("Cuda") &&
         !has_space("HIP") && !has_space("SYCL");
}

Words Toolchain::compile_flags(const BuildOptions& options) const {
  Words flags = kokkos_compile_flags;
  if (!kokkos.host_compiler.empty()) append(flags, {"-ccbin", kokkos.host_compiler});
  if (options.debug) {
    append(flags, {"-g", "-O0"});
    if (kokkos.is_nvcc) flags.emplace_back(options.optimize_device ? "-lineinfo" : "-G");
  } else {
    append(flags, {"-O3", "-DNDEBUG"});
  }
  if (std::ranges::none_of(flags, names_a_cpu) &&
      std::ranges::none_of(options.extra_flags, names_a_cpu) && !chooses_its_cpu(kokkos)) {
    flags.emplace_back(native_flag);
#ifdef __x86_64__
    // For Intel's cores, compilers would otherwise use half of each vector register.
    if (compiler_id == "GNU" || compiler_id == "Clang")
      flags.emplace_back("-mprefer-vector-width=512");
#endif
  }
  append(flags, float_flags(*this, options.strict_fp));
  append(flags, options.extra_flags);
  return flags;
}

Words Toolchain::end_of_sources(const BuildOptions& options) const {
  // nvcc_wrapper tells libraries from sources itself.
  if (kokkos.is_nvcc || std::ranges::none_of(compile_flags(options), names_a_language)) return {};
  return {"-xnone"};
}

Key Toolchain::key(const BuildOptions& options) const {
  Key key;
  key.add(kokkos.compiler_digest).add(kokkos.config).add(kokkos_macros);
  const Words flags = compile_flags(options);
  key.add_words(flags).add_words(link_flags);
  if (std::ranges::any_of(flags, names_this_cpu)) key.add(describe_cpu());
  key.add(libraries_digest);
  // The debugger resolves the relative paths of #line from the folder of the compilation.
  if (options.debug) key.add(fs::current_path().string());
  return key;
}

fs::path own_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path find_support_folder(const fs::path& prefix) {
  fs::path folder = prefix / "include";
  if (!fs::exists(folder / "pk2cpp.hpp")) {
    throw Error(fmt::format(
        "the support header '{}' is missing; keep pk2cpp's include folder beside its bin folder",
        (folder / "pk2cpp.hpp").string()));
  }
  return folder;
}

Toolchain find_toolchain(const fs::path& prefix, const Cache& cache) {
  Toolchain toolchain;
  toolchain.support_folder = find_support_folder(prefix);
  toolchain.kokkos = find_installation(prefix, cache);
  const Installation& kokkos = toolchain.kokkos;

  Key key;
  key.add(build_info::probe_project).add(build_info::probe_script);
  key.add(kokkos.config_folder.string()).add(kokkos.config).add(kokkos.compiler_digest);
  const auto make = [&](const fs::path& draft) { write_file(draft, probe(kokkos)); };
  const Entry entry = cache.entry("toolchain", key);
  read_facts(read_file(entry.obtain("facts", make)), toolchain);
  // Some come with the compiler, which the user of a read-only cache may lack.
  toolchain.libraries_digest = entry.recall("libraries", [&] {
    Key libraries;
    for (const std::string& library : toolchain.link_flags) {
      if (library.starts_with('/')) libraries.add_file_status(library);
    }
    return libraries.digest();
  });
  if (toolchain.kokkos_macros.empty()) {
    throw Error(
        fmt::format("the Kokkos in '{}' has no headers; install it again, or set Kokkos_ROOT",
                    kokkos.config_folder.string()));
  }
  return toolchain;
}

}  // namespace pk2cpp::runtime
