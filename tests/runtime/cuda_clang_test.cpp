#include "runtime/cuda_clang.hpp"

#include <gtest/gtest.h>

namespace pk2cpp::runtime {
namespace {

class CudaClangTest : public testing::Test {
 protected:
  CudaClangTest() {
    toolchain.kokkos.is_nvcc = toolchain.kokkos.may_use_clang = true;
    toolchain.compiler_id = "GNU";
    toolchain.kokkos_macros = "#define KOKKOS_VERSION 50002\n";
    toolchain.kokkos_compile_flags = {"-extended-lambda", "-arch=sm_90", "-isystem", "/kokkos"};
    kernel.artifact = Artifact::Kernel;
    kernel.needs_cpu_threads = false;
  }

  bool is_used() const { return CudaClang::suited_to(kernel, toolchain).has_value(); }

  Toolchain toolchain;
  Compilation kernel;
};

TEST_F(CudaClangTest, TakesTheFlagsThatBothCompilersKnow) {
  kernel.options = {.strict_fp = true, .extra_flags = {"-DSIZE=3", "-march=x86-64-v3"}};
  EXPECT_TRUE(is_used());
}

TEST_F(CudaClangTest, LeavesOtherFlagsToNvcc) {
  for (const char* flag : {"--use_fast_math", "-lineinfo", "-rdc=true"}) {
    kernel.options.extra_flags = {flag};
    EXPECT_FALSE(is_used()) << flag;
  }
}

TEST_F(CudaClangTest, LeavesDebuggingToNvcc) {
  kernel.options.debug = true;
  EXPECT_FALSE(is_used());
}

TEST_F(CudaClangTest, LeavesTheKernelsOfManyCoresToNvcc) {
  kernel.needs_cpu_threads = true;
  EXPECT_FALSE(is_used());
}

TEST_F(CudaClangTest, CompilesOnlyProgramsBeforeKokkos5) {
  toolchain.kokkos_macros = "#define KOKKOS_VERSION 40701\n";
  EXPECT_FALSE(is_used());
  kernel.artifact = Artifact::Executable;
  EXPECT_TRUE(is_used());
}

}  // namespace
}  // namespace pk2cpp::runtime
