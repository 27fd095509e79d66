#include "runtime/process.hpp"

#include <gtest/gtest.h>

#include "runtime/error.hpp"

namespace pk2cpp::runtime {
namespace {

TEST(Process, PassesArgumentsUntouched) {
  EXPECT_EQ(run({{*find_program("printf"), "[%s]", "a b", "$HOME", "*", "", "it's"}}).out,
            "[a b][$HOME][*][][it's]");
}

TEST(Process, KeepsStreamsAndStatusApart) {
  const Outcome outcome =
      run({{"/bin/sh", "-c", "echo $HOME $PWD; echo no >&2; exit 3"}, {"HOME=elsewhere"}, "/"});
  EXPECT_EQ(outcome.out, "elsewhere /\n");
  EXPECT_EQ(outcome.err, "no\n");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_FALSE(outcome.killed());
}

TEST(Process, NoticesASignal) { EXPECT_TRUE(run({{"/bin/sh", "-c", "kill -9 $$"}}).killed()); }

TEST(Process, CapturesMoreThanAPipeHolds) {
  EXPECT_EQ(run({{*find_program("head"), "-c", "1000000", "/dev/zero"}}).out.size(), 1000000U);
}

TEST(Process, RefusesWhatIsNoProgram) {
  EXPECT_FALSE(find_program(""));
  EXPECT_FALSE(find_program("/usr"));
  EXPECT_THROW(run({{"/no/such/program"}}), Error);
}

TEST(Words, SplitAsInAShell) {
  EXPECT_EQ(split_words(R"( -O2  "-DA=\"b c\"" 'd\'e f\ g "" "\n")"),
            (Words{"-O2", "-DA=\"b c\"", "d\\e", "f g", "", "\\n"}));
}

TEST(Words, JoinSoThatAShellSplitsThemBack) {
  const Words words = {"-I/a b", "it's", "", "é", "$x", "\"\\"};
  EXPECT_EQ(split_words(join_words(words)), words);
  EXPECT_EQ(run({{"/bin/sh", "-c", "printf '[%s]' " + join_words(words)}}).out,
            "[-I/a b][it's][][é][$x][\"\\]");
  EXPECT_EQ(join_words({"-O3", "-Wl,-rpath,/lib"}), "-O3 -Wl,-rpath,/lib");
}

}  // namespace
}  // namespace pk2cpp::runtime
