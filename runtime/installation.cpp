#include "runtime/installation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>

#include "runtime/build_info.hpp"
#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

std::set<fs::path> sorted_contents(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

std::optional<fs::path> config_folder_under(const fs::path& root) {
  std::error_code ignored;
  const auto has_config = [&](const fs::path& folder) {
    return fs::exists(folder / "KokkosConfig.cmake", ignored);
  };
  for (const char* usual :
       {"lib/cmake/Kokkos", "lib64/cmake/Kokkos", "lib/CMake/Kokkos", "share/cmake/Kokkos", "."}) {
    if (has_config(root / usual)) return fs::canonical(root / usual);
  }
  for (const fs::path& multiarch : sorted_contents(root / "lib")) {
    if (has_config(multiarch / "cmake/Kokkos")) return fs::canonical(multiarch / "cmake/Kokkos");
  }
  return std::nullopt;
}

fs::path find_config_folder(const fs::path& prefix) {
  if (const std::string root = environment_variable("Kokkos_ROOT"); !root.empty()) {
    if (const auto folder = config_folder_under(root)) return *folder;
    throw Error(fmt::format(
        "Kokkos_ROOT is '{}', which holds no Kokkos; set it to the prefix of an installation, "
        "which has lib/cmake/Kokkos/KokkosConfig.cmake, or unset it to use the default",
        root));
  }
  const fs::path root = build_info::default_kokkos.empty() ? prefix / "lib/pk2cpp/kokkos"
                                                           : fs::path(build_info::default_kokkos);
  if (const auto folder = config_folder_under(root)) return *folder;
  throw Error(fmt::format(
      "there is no Kokkos in '{}'; set Kokkos_ROOT to an installation, or run scripts/setup",
      root.string()));
}

/// The value in `set(NAME "value")`. CMake cannot be asked, as it wants the compiler first.
std::string recorded(const std::string& config, std::string_view name) {
  const std::string opening = fmt::format("({} \"", name);
  const std::size_t found = config.find(opening);
  if (found == std::string::npos) return "";
  const std::size_t start = found + opening.size();
  return config.substr(start, config.find('"', start) - start);
}

/// CXX is a program, which may be followed by arguments as in "ccache g++".
Words compiler_from_environment() {
  const std::string cxx = environment_variable("CXX");
  if (const auto whole = find_program(cxx)) return {whole->string()};
  Words words = split_words(cxx);
  if (words.empty()) return words;
  const auto program = find_program(words.front());
  if (!program) {
    throw Error(fmt::format(
        "CXX is '{}', which is no program here; set it to a C++ compiler, or unset it", cxx));
  }
  words.front() = program->string();
  return words;
}

std::string default_compiler(const std::string& config) {
  for (const std::string& name :
       Words{recorded(config, "Kokkos_CXX_COMPILER"), "c++", "g++", "clang++"}) {
    if (const auto program = find_program(name)) return program->string();
  }
  throw Error("there is no C++ compiler; install g++, or set CXX");
}

/// The installation's own copy is preferred: the recorded one is often in a source tree long gone.
std::string find_nvcc_wrapper(const Installation& kokkos) {
  for (const std::string& name :
       Words{kokkos.config_folder / "../../../bin/nvcc_wrapper",
             kokkos.config_folder / "../../../../bin/nvcc_wrapper",
             recorded(kokkos.config, "Kokkos_CXX_COMPILER"), "nvcc_wrapper"}) {
    const auto program = find_program(name);
    if (program && program->filename() == "nvcc_wrapper") return program->lexically_normal();
  }
  throw Error("this Kokkos needs its bin/nvcc_wrapper, which is missing; set CXX to a copy of it");
}

fs::path find_nvcc() {
  const std::string root = environment_variable("CUDA_ROOT");  // As nvcc_wrapper does.
  if (const auto nvcc = find_program(root.empty() ? "nvcc" : root + "/bin/nvcc")) return *nvcc;
  throw Error(
      "this Kokkos needs nvcc; install the CUDA toolkit, and put its bin folder in PATH or set "
      "CUDA_ROOT");
}

void add_compiler(Key& key, const Words& compiler) {
  key.add_words(compiler).add_file_status(compiler.front());

  // A wrapper (ccache, mpicxx, Cray's CC) stays the same when the compiler behind it changes, so it
  // is asked. Asking every compiler would slow each cached run.
  const std::string name = fs::canonical(compiler.front()).filename().string();
  if (name.find("g++") != std::string::npos || name.starts_with("clang")) return;
  Command query = {compiler, {"LC_ALL=C"}};
  query.words.emplace_back("--version");
  key.add(run(query).out);
}

void choose_nvcc(Installation& kokkos, const Words& cxx, Key& key) {
  const bool cxx_is_wrapper = !cxx.empty() && fs::path(cxx.back()).filename() == "nvcc_wrapper";
  kokkos.compiler = cxx_is_wrapper ? cxx : Words{find_nvcc_wrapper(kokkos)};
  if (!cxx_is_wrapper && cxx.size() > 1) {
    throw Error("nvcc takes one program as its host compiler; set CXX to one, with no arguments");
  }
  if (!cxx_is_wrapper && !cxx.empty()) kokkos.host_compiler = cxx.front();

  std::string host = kokkos.host_compiler;
  if (host.empty()) host = environment_variable("NVCC_WRAPPER_DEFAULT_COMPILER");
  if (const auto program = find_program(host.empty() ? "g++" : host)) {
    add_compiler(key, {program->string()});
    kokkos.host_program = *program;
  }
  key.add_words(kokkos.compiler).add_file_status(kokkos.compiler.back());
  kokkos.nvcc = fs::canonical(find_nvcc());
  key.add_file_status(kokkos.nvcc);
  kokkos.may_use_clang = !cxx_is_wrapper;
  if (const auto clang = find_program("clang-22"); clang && kokkos.may_use_clang) {
    kokkos.clang = *clang;
    key.add_file_status(*clang);
  }
}

/// The digest and the programs, on a line each.
std::string identify_compiler(Installation kokkos, Key key) {
  const Words cxx = compiler_from_environment();
  if (kokkos.is_nvcc) {
    choose_nvcc(kokkos, cxx, key);
  } else {
    kokkos.compiler = cxx.empty() ? Words{default_compiler(kokkos.config)} : cxx;
    add_compiler(key, kokkos.compiler);
  }
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{:d}\n", key.digest(), kokkos.host_compiler,
                     join_words(kokkos.compiler), kokkos.clang, kokkos.nvcc, kokkos.host_program,
                     kokkos.may_use_clang);
}

}  // namespace

Installation find_installation(const fs::path& prefix, const Cache& cache) {
  Installation kokkos;
  kokkos.config_folder = find_config_folder(prefix);
  for (const fs::path& file : sorted_contents(kokkos.config_folder)) {
    if (file.extension() == ".cmake") kokkos.config += read_file(file);
  }
  kokkos.is_nvcc = recorded(kokkos.config, "Kokkos_CXX_COMPILER_ID") == "NVIDIA";

  // These act as flags that no command line shows.
  Key hidden_flags;
  for (const char* name : {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
                           "COMPILER_PATH", "GCC_EXEC_PREFIX", "CUDAToolkit_ROOT",
                           "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CRAY_CPU_TARGET"}) {
    hidden_flags.add(environment_variable(name));
  }

  // A read-only cache answers from its notes, so the compiler is not run, and need not be there.
  Key request = hidden_flags;
  request.add(kokkos.config_folder.string()).add(kokkos.config).add(environment_variable("CXX"));
  std::istringstream identity(cache.entry("compiler", request).recall("identity", [&] {
    return identify_compiler(kokkos, hidden_flags);
  }));
  std::string compiler;
  std::getline(identity, kokkos.compiler_digest);
  std::getline(identity, kokkos.host_compiler);
  std::getline(identity, compiler);
  kokkos.compiler = split_words(compiler);
  std::getline(identity, kokkos.clang);
  std::getline(identity, kokkos.nvcc);
  std::getline(identity, kokkos.host_program);
  identity >> kokkos.may_use_clang;
  return kokkos;
}

}  // namespace pk2cpp::runtime
