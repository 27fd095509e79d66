#include "runtime/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

/// Changes with the layout, so that releases can share a cache folder.
constexpr std::string_view layout = "v1";
constexpr std::size_t digest_length = 32;

[[noreturn]] void fail(const fs::path& path, const std::string& cause) {
  throw Error(fmt::format(
      "cannot write '{}' in the cache: {}; PK2CPP_CACHE_DIR can name another folder for it",
      path.string(), cause));
}

void create_folder(const fs::path& folder) {
  std::error_code cause;
  fs::create_directories(folder, cause);
  if (cause) fail(folder, cause.message());
}

bool is_present(const fs::path& path) { return ::access(path.c_str(), F_OK) == 0; }

/// False where the file system has no locks. There, work may be done twice, but is still right.
bool wait_for_lock(const Descriptor& file) {
  while (::flock(file.number(), LOCK_EX) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

void remove_files_starting_with(const fs::path& folder, const std::string& prefix) {
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (file.filename().string().starts_with(prefix)) fs::remove(file, ignored);
  }
}

void publish(const fs::path& draft, const fs::path& path) {
  // Without the sync, a power cut could leave the name with no contents.
  const Descriptor file(::open(draft.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || (::fsync(file.number()) != 0 && errno != EINVAL) ||
      ::rename(draft.c_str(), path.c_str()) != 0) {
    fail(path, std::strerror(errno));
  }
}

}  // namespace

Key& Key::add(std::string_view text) {
  // The length keeps "ab", "c" apart from "a", "bc".
  parts_ += fmt::format("{}:{}", text.size(), text);
  return *this;
}

Key& Key::add_words(const Words& words) { return add(join_words(words)); }

Key& Key::add_file_status(const fs::path& path) {
  std::error_code ignored;  // A missing file has a status of its own.
  return add(fmt::format("{} {} {}", fs::canonical(path, ignored).string(),
                         fs::file_size(path, ignored),
                         fs::last_write_time(path, ignored).time_since_epoch().count()));
}

std::string Key::digest() const {
  const XXH128_hash_t hash = XXH3_128bits(parts_.data(), parts_.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Entry::Entry(fs::path folder) : folder_(std::move(folder)) {
  std::error_code ignored;  // The folder may be missing, or the cache read-only.
  fs::last_write_time(folder_, fs::file_time_type::clock::now(), ignored);
}

fs::path Entry::obtain(const std::string& name,
                       const std::function<void(const fs::path&)>& make) const {
  fs::path path = folder_ / name;
  if (is_present(path)) return path;

  create_folder(path.parent_path());
  const fs::path lock_path = folder_ / (name + ".lock");
  const Descriptor lock(::open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) fail(path, std::strerror(errno));
  const bool alone = wait_for_lock(lock);
  if (is_present(path)) return path;

  // A killed process loses the lock, but its compiler may live on: so no draft's name is reused.
  const std::string drafts = path.filename().string() + ".draft-";
  if (alone) remove_files_starting_with(path.parent_path(), drafts);
  const fs::path draft = path.parent_path() / (drafts + unique_suffix());
  try {
    make(draft);
    publish(draft, path);
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  return path;
}

fs::path Entry::store(const std::string& name, std::string_view bytes) const {
  return obtain(name, [&](const fs::path& draft) { write_file(draft, bytes); });
}

Cache::Cache(const fs::path& root) : folder_(fs::absolute(root) / layout) {}

Cache Cache::from_environment() {
  if (const fs::path own = environment_variable("PK2CPP_CACHE_DIR"); !own.empty()) {
    return Cache(own);
  }
  if (const fs::path caches = environment_variable("XDG_CACHE_HOME"); caches.is_absolute()) {
    return Cache(caches / "pk2cpp");
  }
  if (const fs::path home = environment_variable("HOME"); !home.empty()) {
    return Cache(home / ".cache" / "pk2cpp");
  }
  throw Error("there is no folder for the cache; set PK2CPP_CACHE_DIR or HOME");
}

Entry Cache::entry(std::string_view kind, const Key& key) const {
  return Entry(folder_ / fmt::format("{}-{}", kind, key.digest()));
}

void Cache::prune() const {
  const auto limit = fs::file_time_type::clock::now() - std::chrono::days(30);
  std::error_code failed;
  for (const fs::path& entry : fs::directory_iterator(folder_, failed)) {
    // The user chose the folder, and may keep other things in it.
    const std::string name = entry.filename().string();
    const std::size_t dash = name.find_last_not_of("0123456789abcdef");
    if (name.size() - dash != digest_length + 1 || dash == std::string::npos) continue;
    if (fs::last_write_time(entry, failed) < limit && !failed) fs::remove_all(entry, failed);
  }
}

}  // namespace pk2cpp::runtime
