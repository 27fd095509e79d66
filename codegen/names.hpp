// Safe and distinct C++ names that stay as near to the user's as they can.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace pk2cpp::codegen {

/// An ASCII identifier that neither C++, a macro nor generated code has a claim on.
std::string safe_name(std::string_view name);

/// Likewise, for a namespace beside the C library's functions.
std::string safe_namespace(std::string_view name);

/// "y_view" gives "YView".
std::string camel_case(std::string_view name);

/// Hands out names in nested blocks. None hides another, and a block's are free again after it.
class NamePool {
 public:
  /// Never hands out these names, nor the name given to `forbid`.
  explicit NamePool(const std::unordered_set<std::string>* forbidden = nullptr)
      : inherited_(forbidden) {}
  void forbid(const std::string& name) { forbidden_.insert(name); }

  /// Keeps a name for the user's symbol that will ask for it.
  void expect(std::string_view name) { expected_.insert(safe_name(name)); }

  /// `name` made safe, with a number if it is in use. A temporary also avoids expected names.
  std::string take(std::string_view name, bool temporary = false);

  void open_block() { block_starts_.push_back(live_.size()); }
  void close_block();

 private:
  /// The numbered forms of one name, of which the first `in_use` are live.
  struct Variants {
    std::vector<std::string> names;
    std::size_t in_use = 0;
    int next_number = 2;
  };
  struct Taken {
    std::string name;
    Variants* variants;
  };

  bool is_forbidden(const std::string& name) const;

  const std::unordered_set<std::string>* inherited_;
  std::unordered_set<std::string> forbidden_;  // With the numbered names, which Variants own.
  std::unordered_set<std::string> expected_;
  std::unordered_set<std::string> in_use_;
  std::unordered_map<std::string, Variants> variants_;
  std::vector<Taken> live_;
  std::vector<std::size_t> block_starts_;
};

}  // namespace pk2cpp::codegen
