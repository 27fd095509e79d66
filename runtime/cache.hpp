// Files that are costly to make, stored under a hash of everything that shapes them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "runtime/process.hpp"

namespace pk2cpp::runtime {

class Key {
 public:
  Key& add(std::string_view text);
  Key& add_words(const Words& words);

  /// Where the file really is, its size and its age: enough to notice a reinstallation.
  Key& add_file_status(const std::filesystem::path& path);

  std::string digest() const;

 private:
  std::string parts_;
};

/// The folder for one key.
class Entry {
 public:
  explicit Entry(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }

  /// The file `name`. If it is missing, one process calls `make` with a private path while the
  /// others wait, and a rename publishes the result. So a file that exists is whole.
  std::filesystem::path obtain(const std::string& name,
                               const std::function<void(const std::filesystem::path&)>& make) const;

  /// The file `name`, written if it is missing. The key must cover `bytes`.
  std::filesystem::path store(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path folder_;
};

class Cache {
 public:
  explicit Cache(const std::filesystem::path& root);

  /// Under PK2CPP_CACHE_DIR, XDG_CACHE_HOME or HOME.
  static Cache from_environment();

  const std::filesystem::path& folder() const { return folder_; }
  Entry entry(std::string_view kind, const Key& key) const;

  /// Removes the entries that nobody has asked for in 30 days.
  void prune() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace pk2cpp::runtime
