// Each tests/golden/NAME.py is a case, and `# pk2cpp: FLAGS` in it gives options. Beside it are:
//
//   NAME.cpp or NAME.hpp  the translation; a case is refused if and only if it is named fail_*
//   NAME.stderr           the diagnostics, and the remarks under --explain
//   NAME.out              what the program prints, as CPython computes it
//   NAME.stop             for stop_*, the message with which the program exits
//
// `golden_test --update [NAME...]`, which scripts/update-goldens runs, rewrites these files.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "driver/arguments.hpp"
#include "driver/clang.hpp"
#include "driver/pipeline.hpp"
#include "ir/diagnostics.hpp"
#include "runtime/compile.hpp"
#include "runtime/files.hpp"

namespace pk2cpp {
namespace {

namespace fs = std::filesystem;
using runtime::Outcome;
using runtime::Words;

constexpr const char* build_folder = PK2CPP_BINARY_DIR;
bool updating = false;

std::set<std::string> names_with_extension(const std::string& extension) {
  std::set<std::string> names;
  for (const fs::path& file : fs::directory_iterator(".")) {
    if (file.extension() == extension) names.insert(file.stem());
  }
  return names;
}

/// Compares with a recorded file, or rewrites it. No text means that there should be no file.
void expect_recorded(const std::string& file, const std::optional<std::string>& text) {
  if (updating && text) runtime::write_file(file, *text);
  if (updating && !text) fs::remove(file);
  ASSERT_EQ(fs::exists(file), text.has_value()) << file << "; run scripts/update-goldens\n"
                                                << text.value_or("");
  if (text) {
    EXPECT_EQ(runtime::read_file(file), *text) << file;
  }
}

std::optional<std::string> only_if(bool condition, const std::string& text) {
  return condition ? std::optional(text) : std::nullopt;
}

Arguments arguments_of(const std::string& name) {
  constexpr std::string_view marker = "# pk2cpp:";
  Words words = {name + ".py"};
  std::istringstream lines(runtime::read_file(name + ".py"));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(marker)) continue;
    runtime::append(words, runtime::split_words(line.substr(marker.size())));
  }
  Arguments arguments = parse_arguments(words);
  arguments.translation.verify = true;
  enable_clang(arguments.translation.lowering, build_folder, {});
  if (arguments.standalone) {
    arguments.translation.inline_support_from = runtime::find_support_folder(build_folder);
  }
  return arguments;
}

void check_text(const std::string& name) {
  const Arguments arguments = arguments_of(name);
  const Translation result = translate_file(arguments.input, arguments.translation);

  // Before any update, so that regenerating cannot turn a working case into an expected error.
  ASSERT_EQ(result.failed, name.starts_with("fail_")) << result.diagnostics;
  const bool header = arguments.translation.product == Product::Library;
  const std::string messages = result.diagnostics + (arguments.explain ? result.remarks : "");
  expect_recorded(name + ".cpp", only_if(!result.failed && !header, result.output));
  expect_recorded(name + ".hpp", only_if(!result.failed && header, result.output));
  expect_recorded(name + ".stderr", only_if(!messages.empty(), messages));
}

/// The C++ with pk2cpp's passes, then without them if that differs.
Words translations_of(Arguments arguments) {
  Words sources;
  arguments.translation.emit = Emit::Cpp;
  for (const bool optimize : {true, false}) {
    arguments.translation.optimize = optimize;
    const Translation result = translate_file(arguments.input, arguments.translation);
    EXPECT_FALSE(result.failed) << result.diagnostics;
    if (sources.empty() || sources.front() != result.output) sources.push_back(result.output);
  }
  return sources;
}

fs::path compile(const Arguments& arguments, const std::string& source,
                 runtime::Artifact artifact) {
  static const runtime::Cache cache(fs::path(build_folder) / "tests/cache");
  static const runtime::Toolchain toolchain = runtime::find_toolchain(build_folder, cache);
  runtime::BuildOptions options = arguments.build;
  options.extra_flags = {"-Wall", "-Wextra", "-Werror", "-iquote" + fs::current_path().string()};
  return runtime::compile({arguments.input, source, options, artifact}, toolchain, cache);
}

void check_library(const Arguments& arguments, const std::string& source) {
  // Compilers warn of this in a main file.
  constexpr std::string_view pragma = "#pragma once";
  std::string body = source;
  if (const auto found = body.find(pragma); found != body.npos) body.erase(found, pragma.size());
  EXPECT_GT(fs::file_size(compile(arguments, body, runtime::Artifact::Object)), 0U);
}

void record_python_output(const std::string& name) {
  const Outcome python = runtime::run(
      {{PK2CPP_PYTHON, "-m", "pk2cpp", "--space", "debug", name + ".py"},
       {"PYTHONPATH=" PK2CPP_SOURCE_DIR "/tests/oracle:" PK2CPP_SOURCE_DIR "/python"}});
  ASSERT_EQ(python.status, 0) << python.err;
  expect_recorded(name + ".out", python.out);
}

void check_run(const std::string& name) {
  const Arguments arguments = arguments_of(name);
  const Words sources = translations_of(arguments);
  if (testing::Test::HasFailure()) return;

  const bool stops = name.starts_with("stop_");
  const bool program = sources.front().find("\nint main(") != std::string::npos;
  if (!program) {
    ASSERT_FALSE(stops || fs::exists(name + ".out")) << "expected a program, but got a library";
    for (const std::string& source : sources) check_library(arguments, source);
    return;
  }

  if (updating && !stops) {
    ASSERT_NO_FATAL_FAILURE(record_python_output(name));
  }
  for (const std::string& source : sources) {
    const bool optimized = &source == &sources.front();
    SCOPED_TRACE(optimized ? "optimised" : "with -O0");
    // Tests share the cores, so their threads must be neither pinned nor spinning.
    const Outcome outcome =
        runtime::run({{compile(arguments, source, runtime::Artifact::Executable)},
                      {"OMP_NUM_THREADS=2", "OMP_PROC_BIND=false", "OMP_WAIT_POLICY=passive"}});
    ASSERT_EQ(outcome.status, stops ? 1 : 0) << outcome.err;
    if (stops && updating && optimized) expect_recorded(name + ".stop", outcome.err);
    EXPECT_EQ(runtime::read_file(name + (stops ? ".stop" : ".out")),
              stops ? outcome.err : outcome.out);
  }
}

TEST(Coverage, EveryDiagnosticHasACase) {
  std::string recorded;
  for (const std::string& name : names_with_extension(".stderr")) {
    recorded += runtime::read_file(name + ".stderr");
  }
  for (const std::string_view name : diagnostic_names()) {
    if (name == "unreadable-file") continue;  // A case is a file, so tests/cli has this one.
    EXPECT_NE(recorded.find(fmt::format("[{}]\n", name)), std::string::npos) << name;
  }
}

TEST(Coverage, EveryRecordedFileHasACase) {
  for (const char* extension : {".cpp", ".hpp", ".stderr", ".out", ".stop"}) {
    for (const std::string& name : names_with_extension(extension)) {
      EXPECT_TRUE(fs::exists(name + ".py")) << name << extension;
    }
  }
}

class GoldenTest : public testing::Test {
 public:
  using Check = void (*)(const std::string&);

  static void add(const char* suite, const std::string& name, Check check) {
    testing::RegisterTest(suite, name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [=] { return new GoldenTest(name, check); });
  }

 private:
  GoldenTest(std::string name, Check check) : name_(std::move(name)), check_(check) {}
  void TestBody() override {
    const bool needs_clang =
        runtime::read_file(name_ + ".py").find("pk.include(") != std::string::npos;
    if (needs_clang && !fs::exists(fs::path(build_folder) / "lib/pk2cpp/clang.so")) {
      GTEST_SKIP() << "pk2cpp was built without Clang";
    }
    check_(name_);
  }

  std::string name_;
  Check check_;
};

void add_cases(const Words& words) {
  fs::current_path(PK2CPP_SOURCE_DIR "/tests/golden");
  std::set<std::string> names;
  for (const std::string& word : words) {
    if (word == "--update") {
      updating = true;
    } else {
      names.insert(fs::path(word).stem());
    }
  }
  if (updating) testing::GTEST_FLAG(filter) = "Text.*:Run.*";
  for (const std::string& name : names.empty() ? names_with_extension(".py") : names) {
    GoldenTest::add("Text", name, check_text);
    if (!name.starts_with("fail_")) GoldenTest::add("Run", name, check_run);
  }
}

}  // namespace
}  // namespace pk2cpp

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  pk2cpp::add_cases({argv + 1, argv + argc});
  return RUN_ALL_TESTS();
}
