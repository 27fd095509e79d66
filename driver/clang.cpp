#include "driver/clang.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "frontend/dialects/cpp/plugin.hpp"
#include "runtime/error.hpp"
#include "runtime/files.hpp"
#include "runtime/progress.hpp"
#include "runtime/toolchain.hpp"

namespace pk2cpp {
namespace {

namespace cpp = frontend::cpp;
namespace fs = std::filesystem;
using runtime::Error;
using runtime::Words;

fs::path plugin_path(const fs::path& prefix) { return prefix / "lib/pk2cpp/clang.so"; }

/// The library is never unloaded.
const cpp::Clang& load_clang(const fs::path& prefix) {
  const fs::path path = plugin_path(prefix);
  if (!fs::exists(path)) {
    throw Error(
        "this pk2cpp was built without Clang; install the development packages of Clang 22, and "
        "build it again");
  }
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, cpp::plugin_entry) : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text for each thread.
    throw Error(fmt::format("pk2cpp cannot load Clang 22; is it installed? {}", dlerror()));
  }
  return *reinterpret_cast<const cpp::Clang* (*)()>(entry)();
}

using runtime::starts_with_any;

/// The flags that shape what C++ means, each as one word. The others may be another compiler's.
Words language_flags(const Words& words) {
  Words flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    for (const char* option : {"-I", "-isystem", "-iquote", "-idirafter", "-D", "-U"}) {
      if (!word.starts_with(option)) continue;
      flags.push_back(word == option && i + 1 < words.size() ? word + words[++i] : word);
    }
    if (starts_with_any(word, {"-std=", "-march=", "-mcpu=", "-mavx", "-mfma", "-msse"}))
      flags.push_back(word);
  }
  return flags;
}

std::optional<fs::path> find_kokkos_config(const Words& flags) {
  for (const std::string& flag : flags) {
    for (const std::string_view option : {"-I", "-isystem"}) {
      if (!flag.starts_with(option)) continue;
      fs::path folder = flag.substr(option.size());
      std::error_code ignored;
      if (fs::exists(folder / "KokkosCore_config.h", ignored)) return folder;
    }
  }
  return std::nullopt;
}

/// Clang 22 cannot read the headers of every GPU toolkit, so it sees Kokkos without its devices.
std::string without_devices(const std::string& text) {
  std::istringstream lines(text);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    std::string capitals = line;
    for (char& c : capitals) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const auto is_named = [&](const char* device) { return capitals.find(device) != line.npos; };
    constexpr const char* devices[] = {"_CUDA", "_HIP", "_SYCL", "_OPENMPTARGET", "_OPENACC"};
    if (!starts_with_any(line, {"#define", "#include"}) || std::ranges::none_of(devices, is_named))
      kept += line + '\n';
  }
  return kept;
}

/// On a CPU these macros are empty, and would leave no sign of which functions a device can call.
std::string prelude(const std::string& config) {
  std::string text = fmt::format(R"(#include <Kokkos_Macros.hpp>
#define PK2CPP_DEVICE_MARK __attribute__((annotate("{}")))
#define KOKKOS_FUNCTION PK2CPP_DEVICE_MARK
#define KOKKOS_RELOCATABLE_FUNCTION PK2CPP_DEVICE_MARK
#define KOKKOS_INLINE_FUNCTION PK2CPP_DEVICE_MARK inline
#define KOKKOS_FORCEINLINE_FUNCTION PK2CPP_DEVICE_MARK inline
#include <pk2cpp.hpp>
#include <pk2cpp/kernels/interop.hpp>
#include <pk2cpp/kernels/random.hpp>
#include <pk2cpp/libraries/library.hpp>
#include <pk2cpp/programs/sort.hpp>
namespace pk2cpp_warm_up {{
// What most programs instantiate is then instantiated already.
inline void launch(Kokkos::View<double*> x, Kokkos::View<double**> a, double& sum) {{
  Kokkos::parallel_for("", Kokkos::RangePolicy<>(0, 1), [=](int i) {{ x(i) = a(i, i); }});
  Kokkos::parallel_reduce("", Kokkos::TeamPolicy<>(1, 1),
                          [](const Kokkos::TeamPolicy<>::member_type&, double&) {{}}, sum);
  Kokkos::deep_copy(Kokkos::View<double*>("", 1), x);
}}
}}
#define __host__
#define __device__ PK2CPP_DEVICE_MARK
)",
                                 cpp::device_annotation);
  if (config.find("\n#define KOKKOS_ENABLE_CUDA\n") == std::string::npos) return text;
  return text + R"(namespace Kokkos {
using Cuda = DefaultHostExecutionSpace;
using CudaSpace = HostSpace;
using CudaUVMSpace = HostSpace;
using CudaHostPinnedSpace = HostSpace;
}
)";
}

/// Kokkos and the support headers, precompiled in the cache.
class Precompiled {
 public:
  Precompiled(const fs::path& prefix, const Words& user_flags) : clang_(load_clang(prefix)) {
    std::optional<fs::path> kokkos = find_kokkos_config(user_flags);
    const bool is_users = kokkos.has_value();
    if (!is_users) {
      flags_ = language_flags(runtime::find_toolchain(prefix, cache_).compile_flags({}));
      kokkos = find_kokkos_config(flags_);
    }
    if (!kokkos) throw Error("the include paths of Kokkos hold no KokkosCore_config.h");
    // Few flags can change what Kokkos's headers mean, so many projects share one file.
    for (const std::string& flag : user_flags) {
      const bool is_own =
          starts_with_any(flag, {"-D", "-U"})
              ? !starts_with_any(flag.substr(2), {"_", "KOKKOS", "NDEBUG", "PK2CPP"})
              : starts_with_any(flag, {"-I", "-i"}) && !is_users;
      (is_own ? later_flags_ : flags_).push_back(flag);
    }
    if (std::ranges::none_of(flags_, [](const auto& flag) { return flag.starts_with("-std="); }))
      flags_.emplace_back("-std=c++17");
    collect_files(runtime::find_support_folder(prefix), *kokkos);

    runtime::Key key;
    key.add_words(flags_).add(runtime::read_file(plugin_path(prefix)));
    key.add_file_status(*kokkos / "KokkosCore_config.h");
    for (const auto& [name, text] : files_) key.add(name).add(text);
    entry_.emplace(cache_.entry("clang", key));
    flags_.insert(flags_.begin(), "-isystem" + entry_->folder().string());
    // A Kokkos under -I would come before the copies.
    std::ranges::replace(flags_, "-I" + kokkos->string(), "-isystem" + kokkos->string());
  }

  std::unique_ptr<cpp::Unit> open(const Words& header_flags) const {
    cpp::Faults faults;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const fs::path file = entry_->obtain("prelude.pch", [&](auto& draft) { make(draft); });
      Words flags = header_flags;
      runtime::append(flags, flags_);
      runtime::append(flags, later_flags_);
      runtime::append(flags, {"-Xclang", "-include-pch", "-Xclang", file});
      if (std::unique_ptr<cpp::Unit> unit = clang_.open(flags, faults)) return unit;
      // The system's headers, or the processor, are not those that it was made for.
      std::error_code ignored;
      fs::remove(file, ignored);
    }
    throw Error("Clang does not start: " + text_of(faults));
  }

 private:
  static std::string text_of(const cpp::Faults& faults) {
    const cpp::Message& error = faults[0].error;
    return error.file.empty() ? error.text
                              : fmt::format("{}:{}: {}", error.file, error.line, error.text);
  }

  /// Clang reads copies, which no later build can change under the precompiled header.
  void collect_files(const fs::path& support, const fs::path& kokkos) {
    files_["pk2cpp.hpp"] = runtime::read_file(support / "pk2cpp.hpp");
    for (const auto& file : fs::recursive_directory_iterator(support / "pk2cpp")) {
      if (file.is_regular_file())
        files_[file.path().lexically_relative(support)] = runtime::read_file(file);
    }
    for (const auto& file : fs::directory_iterator(kokkos)) {
      const std::string name = file.path().filename();
      if (starts_with_any(name, {"KokkosCore_config.h", "KokkosCore_Config_"}))
        files_[name] = without_devices(runtime::read_file(file));
    }
    const std::string config = runtime::read_file(kokkos / "KokkosCore_config.h");
    files_["prelude.hpp"] = prelude(config);
    if (config.find("\n#define KOKKOS_ENABLE_OPENMP\n") != std::string::npos)
      flags_.emplace_back("-fopenmp");
  }

  void make(const fs::path& draft) const {
    const runtime::Progress progress("reading the headers of Kokkos");
    for (const auto& [name, text] : files_) entry_->store(name, text);
    const cpp::Faults faults = clang_.precompile(flags_, entry_->folder() / "prelude.hpp", draft);
    if (!faults.empty()) throw Error("Clang cannot read the headers of Kokkos: " + text_of(faults));
  }

  const cpp::Clang& clang_;
  runtime::Cache cache_ = runtime::Cache::from_environment();
  std::optional<runtime::Entry> entry_;
  Words flags_;
  Words later_flags_;  // Not for the precompiled header.
  std::map<std::string, std::string> files_;
};

}  // namespace

void enable_clang(frontend::Options& options, const fs::path& prefix, const Words& flags) {
  const auto precompiled = std::make_shared<std::optional<Precompiled>>();
  options.open_unit = [=, flags = language_flags(flags)](const Words& header_flags) {
    if (!*precompiled) precompiled->emplace(prefix, flags);
    return (*precompiled)->open(header_flags);
  };
}

}  // namespace pk2cpp
