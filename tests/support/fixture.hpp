// What the tests of the support headers share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <pk2cpp.hpp>
#include <string>

namespace pk = pk2cpp;
using pk::Index;
using Space = Kokkos::DefaultExecutionSpace;

/// Starts Kokkos only for the tests that ask, so that others can test starting it.
class WithKokkos : public testing::Test {
 protected:
  void SetUp() override {
    if (!Kokkos::is_initialized()) pk::detail::start_kokkos();
  }
};

class KokkosEnvironment : public testing::Environment {
  // A forked process would have neither OpenMP's threads nor the GPU.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
  void TearDown() override {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  }
};
inline const auto* const kokkos_environment =
    testing::AddGlobalTestEnvironment(new KokkosEnvironment);

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const pk::Error& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_RAISES(expression, text) \
  EXPECT_THAT(error_of([&] { static_cast<void>(expression); }), testing::HasSubstr(text))
#define EXPECT_STOPS(statement, text) \
  EXPECT_EXIT(statement, testing::ExitedWithCode(1), testing::HasSubstr(text))

template <class T>
std::string str(const T& value) {
  return pk::format("{}", value);
}
