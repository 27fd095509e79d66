#include "runtime/advice.hpp"

#include <fmt/core.h>

#include <regex>

#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

bool lacks_position_independence(const Toolchain& toolchain) {
  const std::optional<std::filesystem::path> linker = find_program("ld");
  for (const std::string& flag : toolchain.link_flags) {
    if (!linker || !flag.ends_with("kokkoscore.a")) continue;
    const TemporaryFolder folder;
    const Outcome outcome =
        run({{*linker, "-shared", "--whole-archive", flag, "-o", folder.path() / "all.so"},
             {"LC_ALL=C"}});
    return outcome.err.find("-fPIC") != std::string::npos;
  }
  return false;
}

/// As 90 for compute capability 9.0.
int capability_in(const std::string& text, const char* pattern) {
  std::smatch match;
  return std::regex_search(text, match, std::regex(pattern))
             ? std::stoi(match.str(1) + match.str(2))
             : 0;
}

int capability_of_card() {
  const std::optional<std::filesystem::path> program = find_program("nvidia-smi");
  if (!program) return 0;
  const Outcome outcome = run({{*program, "--query-gpu=compute_cap", "--format=csv,noheader"}});
  return outcome.failed() ? 0 : capability_in(outcome.out, R"((\d+)\.(\d))");
}

std::string option_for(int capability) {
  const char* const family = capability >= 100  ? "BLACKWELL"
                             : capability >= 90 ? "HOPPER"
                             : capability == 89 ? "ADA"
                             : capability >= 80 ? "AMPERE"
                             : capability == 75 ? "TURING"
                             : capability >= 70 ? "VOLTA"
                                                : "PASCAL";
  return fmt::format("-DKokkos_ARCH_{}{}=ON", family, capability);
}

}  // namespace

Words check_kokkos(const Toolchain& toolchain) {
  Words faults;
  if (lacks_position_independence(toolchain))
    faults.emplace_back(
        "Python cannot load this Kokkos; build it with -DCMAKE_POSITION_INDEPENDENT_CODE=ON");
  const int card = capability_of_card();
  if (!toolchain.has_space("Cuda")) {
    if (card != 0) {
      faults.push_back(
          fmt::format("this machine has a GPU, which this Kokkos cannot use; build one with "
                      "-DKokkos_ENABLE_CUDA=ON {}, and set Kokkos_ROOT",
                      option_for(card)));
    }
    return faults;
  }
  const std::string flags = join_words(toolchain.kokkos_compile_flags);
  if (toolchain.kokkos.is_nvcc && flags.find("extended-lambda") == std::string::npos)
    faults.emplace_back(
        "this Kokkos has no lambdas on the GPU; build it with -DKokkos_ENABLE_CUDA_LAMBDA=ON");
  if (toolchain.kokkos.may_use_clang && toolchain.kokkos.clang.empty())
    faults.emplace_back(clang_advice);
  const int built = capability_in(flags, R"(sm_(\d+)(\d))");
  if (card != 0 && built != 0 && card != built) {
    faults.push_back(
        fmt::format("this Kokkos is built for compute capability {}.{}, but the GPU has {}.{}; "
                    "build it with {}",
                    built / 10, built % 10, card / 10, card % 10, option_for(card)));
  }
  return faults;
}

}  // namespace pk2cpp::runtime
