// Finding and running other programs. No shell interprets their arguments.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pk2cpp::runtime {

using Words = std::vector<std::string>;

inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

struct Command {
  Words words;                        // The first is the path of the program.
  Words environment = {};             // NAME=VALUE, overriding this process's own.
  std::filesystem::path folder = {};  // Empty for the current one.
};

struct Outcome {
  int status = 0;  // As a shell gives it: 128 + N after signal N.
  std::string out;
  std::string err;

  bool failed() const { return status != 0; }
  bool killed() const { return status > 128 && status < 160; }
};

/// Runs to the end with no input. Throws Error only if the program cannot be started.
Outcome run(const Command& command);

/// Later programs get a process group each, which a terminal's Ctrl-C does not reach.
void make_children_stoppable();

/// Ends those programs, and all that they have started. While it lives, `run` ends in an Error.
class ChildrenStopped {
 public:
  ChildrenStopped();
  ChildrenStopped(const ChildrenStopped&) = delete;
  ChildrenStopped& operator=(const ChildrenStopped&) = delete;
  ~ChildrenStopped();
};

/// Replaces this process with `program`. `words` begins with the name that it will see as its own.
[[noreturn]] void become(const std::filesystem::path& program, const Words& words);

/// The absolute path of an executable, looked up in PATH unless `name` has a slash.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// The value of an environment variable, empty if it is not set.
std::string environment_variable(const char* name);

/// Splits at white space, honouring a shell's quotes and backslashes. Nothing is expanded.
Words split_words(std::string_view text);

/// The inverse of split_words. Only the words that need quotes get them.
std::string join_words(const Words& words);

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);

/// Whether a shell would leave `word` as it is.
bool is_plain_word(std::string_view word);

}  // namespace pk2cpp::runtime
