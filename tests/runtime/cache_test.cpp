#include "runtime/cache.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>

#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

class CacheTest : public testing::Test {
 protected:
  Words files() const {
    Words names;
    for (const fs::path& file : fs::directory_iterator(entry.folder())) {
      names.push_back(file.filename());
    }
    return names;
  }

  TemporaryFolder root;
  Cache cache{root.path()};
  Entry entry = cache.entry("test", Key().add("key"));
};

TEST(Key, KeepsItsPartsApart) {
  EXPECT_NE(Key().add("ab").add("c").digest(), Key().add("a").add("bc").digest());
  EXPECT_NE(Key().add_words({"a b"}).digest(), Key().add_words({"a", "b"}).digest());
}

TEST_F(CacheTest, MakesAFileOnceForManyCallers) {
  std::atomic<int> makers = 0;
  const auto make = [&](const fs::path& draft) {
    ++makers;
    write_file(draft, "half");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Lets the others arrive.
    write_file(draft, "whole");
  };
  std::vector<std::future<std::string>> callers(8);
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [&] { return read_file(entry.obtain("file", make)); });
  }
  for (auto& caller : callers) EXPECT_EQ(caller.get(), "whole");
  EXPECT_EQ(makers, 1);
}

TEST_F(CacheTest, KeepsNothingOfAFailure) {
  const auto fail = [](const fs::path& draft) {
    write_file(draft, "half");
    throw Error("failed");
  };
  EXPECT_THROW(entry.obtain("file", fail), Error);
  EXPECT_THAT(files(), testing::ElementsAre("file.lock"));
}

TEST_F(CacheTest, RecoversFromAKilledMaker) {
  const pid_t child = ::fork();
  if (child == 0) {
    entry.obtain("file", [](const fs::path& draft) {
      write_file(draft, "half");
      std::raise(SIGKILL);
    });
  }
  ASSERT_EQ(::waitpid(child, nullptr, 0), child);
  ASSERT_THAT(files(), testing::Contains(testing::StartsWith("file.draft-")));

  EXPECT_EQ(read_file(entry.store("file", "whole")), "whole");
  EXPECT_THAT(files(), testing::UnorderedElementsAre("file", "file.lock"));
}

TEST_F(CacheTest, PrunesOnlyItsOwnUnusedEntries) {
  const fs::path unused = entry.store("file", "");
  const fs::path used = cache.entry("test", Key()).store("file", "");
  const fs::path foreign = cache.folder() / "notes-2020";
  write_file(foreign, "");
  for (const fs::path& path : {unused.parent_path(), used.parent_path(), foreign}) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::days(31));
  }
  cache.entry("test", Key());
  cache.prune();
  EXPECT_FALSE(fs::exists(unused));
  EXPECT_TRUE(fs::exists(used));
  EXPECT_TRUE(fs::exists(foreign));
}

}  // namespace
}  // namespace pk2cpp::runtime
