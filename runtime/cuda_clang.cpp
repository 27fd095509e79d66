#include "runtime/cuda_clang.hpp"

#include <future>

#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

Words with(Words words, const Words& more) {
  append(words, more);
  return words;
}

/// Clang's driver has no way to ask for these of one side of a CUDA compilation.
Words past_the_driver(const Words& flags) {
  Words words;
  for (const std::string& flag : flags) append(words, {"-Xclang", flag});
  return words;
}

}  // namespace

std::optional<CudaClang> CudaClang::suited_to(const Compilation& compilation,
                                              const Toolchain& toolchain) {
  if (!toolchain.kokkos.may_use_clang || compilation.needs_cpu_threads || compilation.options.debug)
    return std::nullopt;
  // Earlier releases keep state in inline variables, of which Clang gives each kernel a copy.
  if (compilation.artifact == Artifact::Kernel && toolchain.kokkos_release() < 50000)
    return std::nullopt;
  CudaClang clang(compilation, toolchain);
  const Words flags = toolchain.compile_flags(compilation.options);
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (flag.starts_with("-arch=sm_")) {
      clang.architecture_ = flag.substr(flag.find('=') + 1);
    } else if (flag == "-ccbin") {
      ++i;
    } else if (flag == "-isystem" && i + 1 < flags.size()) {
      append(clang.flags_, {flag, flags[++i]});
    } else if (starts_with_any(flag, {"-D", "-U", "-I", "-O", "-std=", "-march=", "-mtune=",
                                      "-mcpu=", "-mno-", "-mavx", "-mprefer-", "-fno-",
                                      "-ffp-contract=", "-fopenmp", "-fPIC", "-pthread"})) {
      // Only the user's C++ could start threads in such a kernel. OpenMP costs a fifth of the time.
      const bool is_idle = flag == "-fopenmp" && compilation.artifact == Artifact::Kernel &&
                           compilation.headers.empty();
      clang.flags_.push_back(is_idle ? "-D_OPENMP=201511" : flag);
    } else if (!starts_with_any(flag, {"-extended-lambda", "-expt-", "-Wext-", "--fmad=false"})) {
      return std::nullopt;
    }
  }
  if (clang.architecture_.empty()) return std::nullopt;
  return clang;
}

/// With the C++ library of nvcc's host compiler, which Kokkos was built against.
Words CudaClang::driver() const {
  Words words = {toolchain_.kokkos.clang, "--driver-mode=g++"};
  if (toolchain_.compiler_id == "GNU" && !toolchain_.kokkos.host_program.empty()) {
    const fs::path library = run({{toolchain_.kokkos.host_program, "-print-libgcc-file-name"}}).out;
    words.push_back("--gcc-install-dir=" + library.parent_path().string());
  }
  return words;
}

Outcome CudaClang::compile_side(const Words& flags, const Words& job,
                                std::string_view first_include, const Cache& cache) const {
  if (compilation_.source.find(first_include) == std::string::npos) return run({with(flags, job)});

  const Entry entry = cache.entry(
      "header", toolchain_.key(compilation_.options).add_words(flags).add(first_include));
  const fs::path header = entry.store("all.hpp", first_include);
  Outcome outcome;
  // An update of the system's headers makes Clang reject the precompiled one.
  for (int attempt = 0; attempt < 2; ++attempt) {
    fs::path precompiled;
    try {
      precompiled = entry.obtain("all.pch", [&](const fs::path& draft) {
        outcome = run({with(with(flags, {"-fsyntax-only", "-fpch-instantiate-templates", header}),
                            past_the_driver({"-fno-pch-timestamp", "-emit-pch", "-o", draft}))});
        if (outcome.failed()) throw Error(outcome.err);
      });
    } catch (const Error&) {
      if (outcome.failed()) break;
      throw;
    }
    outcome = run({with(with(flags, past_the_driver({"-include-pch", precompiled})), job)});
    if (!outcome.failed() || outcome.err.find("precompiled") == std::string::npos) break;
    fs::remove(precompiled);
  }
  return outcome;
}

Outcome CudaClang::compile(const fs::path& source, const fs::path& object, const fs::path& support,
                           std::string_view first_include, const Cache& cache) const {
  const std::optional<fs::path> objcopy = find_program("objcopy");
  if (!objcopy) return {1, "", "objcopy, of binutils, is not in PATH"};

  const fs::path nvcc = toolchain_.kokkos.nvcc;
  // The two sides must agree on the names of what is local to the file, which -cuid goes into.
  Words flags = with(driver(), {"-xcuda", "-w", "-cuid=pk2cpp", "-I" + support.string(),
                                "--cuda-gpu-arch=" + architecture_,
                                "--cuda-path=" + nvcc.parent_path().parent_path().string()});
  append(flags, flags_);
  const bool is_kernel = compilation_.artifact == Artifact::Kernel;
  if (is_kernel) flags.emplace_back("-fPIC");
  Words job = with(compilation_.include_flags, {source});
  if (compilation_.types_overlap) job.emplace_back("-fno-strict-aliasing");

  const TemporaryFolder folder;
  const fs::path assembly = folder.path() / "device.ptx";
  const fs::path image = folder.path() / "device.fatbin";
  auto device = std::async(std::launch::async, [&] {
    // As under nvcc. A call that is left puts the caller's registers in memory.
    Outcome outcome =
        compile_side(with(flags, {"--cuda-device-only", "-fgpu-inline-threshold=100000"}),
                     with(job, {"-S", "-o", assembly}), first_include, cache);
    if (outcome.failed()) return outcome;
    const char* const fusing = compilation_.options.strict_fp ? "--fmad=false" : "--fmad=true";
    Words words = {nvcc, "-arch=" + architecture_, fusing, "-fatbin", assembly, "-o", image};
    if (!toolchain_.kokkos.host_program.empty())
      append(words, {"-ccbin", toolchain_.kokkos.host_program});
    return run({words});
  });

  // The host's side embeds the device's. With a stand-in for that, it need not wait.
  const fs::path stand_in = folder.path() / "stand-in.fatbin";
  write_file(stand_in, "stand-in");
  // Kernels share one level, and so one precompiled header. Most only launch on the host.
  Outcome host = compile_side(with(flags, {"--cuda-host-only", is_kernel ? "-O2" : "-O3"}),
                              with(with(job, {"-c", "-o", object}),
                                   past_the_driver({"-fcuda-include-gpubinary", stand_in})),
                              first_include, cache);
  if (Outcome outcome = device.get(); outcome.failed()) return outcome;
  if (host.failed()) return host;
  return run({{*objcopy, "--update-section", ".nv_fatbin=" + image.string(), object}});
}

Outcome CudaClang::link(const Words& arguments) const {
  Words words = driver();
  for (const std::string& word : arguments) {
    const bool is_openmp = word == "-fopenmp" || word.ends_with("/libgomp.so");
    if (is_openmp && compilation_.artifact == Artifact::Executable) {
      // Clang's code needs LLVM's OpenMP library, which can serve GCC's too.
      const fs::path libraries = fs::canonical(words.front()).parent_path().parent_path() / "lib";
      append(words, {"-fopenmp", "-Wl,-rpath," + libraries.string()});
    } else if (word == "-fopenmp") {
      words.emplace_back("-lgomp");
    } else if (!starts_with_any(word, {"-arch=", "-extended-lambda", "-expt-", "-Wext-"})) {
      words.push_back(word);
    }
  }
  // So that nvcc can take over from a kernel that would not load.
  if (compilation_.artifact == Artifact::Kernel) words.emplace_back("-Wl,--no-undefined");
  return run({words});
}

}  // namespace pk2cpp::runtime
