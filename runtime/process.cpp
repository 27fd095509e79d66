#include "runtime/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <thread>

#include "runtime/error.hpp"
#include "runtime/files.hpp"

namespace pk2cpp::runtime {
namespace {

[[noreturn]] void fail_to_run(const std::string& program, int cause) {
  throw Error(fmt::format("cannot run '{}': {}", program, std::strerror(cause)));
}

std::vector<char*> c_strings(const Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(const Words& overrides) {
  Words all = overrides;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto sets_it = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(overrides, sets_it)) all.emplace_back(*entry);
  }
  return all;
}

/// A file in memory. Unlike a pipe it needs no reader while the child runs, and unlike a file on
/// disk it can hold the news that the disk is full.
class Capture {
 public:
  Capture() : file_(::memfd_create("output", MFD_CLOEXEC)) {}
  int number() const { return file_.number(); }
  std::string text() const { return read_file(fmt::format("/proc/self/fd/{}", number())); }

 private:
  Descriptor file_;
};

/// It has no lock, which a fork could leave held.
struct Children {
  std::atomic<bool> have_groups = false;
  std::atomic<int> stops = 0;
} children;

/// Passes a stop on to the child's group.
void wait_for(pid_t child, bool has_group) {
  while (true) {
    const pid_t ended = ::waitpid(child, nullptr, has_group ? WNOHANG : 0);
    if (ended > 0 || (ended < 0 && errno != EINTR)) return;
    if (has_group && children.stops > 0) ::kill(-child, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

Outcome run(const Command& command) {
  const std::string& program = command.words.front();
  if (::access(program.c_str(), X_OK) != 0) fail_to_run(program, errno);
  const Capture out;
  const Capture err;
  const Capture report;
  const Words environment = environment_with(command.environment);

  // A process that ignores SIGCHLD, or reaps every child, cannot wait for a status. So a shell
  // does.
  Words words = {"/bin/sh", "-c", R"("$@" 3>&-; echo $? >&3)", "sh"};
  append(words, command.words);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.number(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, report.number(), 3);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  const bool has_group = children.have_groups;
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | (has_group ? POSIX_SPAWN_SETPGROUP : 0));
  pid_t child = 0;
  const int cause = ::posix_spawn(&child, words.front().c_str(), &actions, &attributes,
                                  c_strings(words).data(), c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) fail_to_run(program, cause);

  wait_for(child, has_group);
  if (children.stops > 0) fail_to_run(program, EINTR);

  int status = 128 + SIGKILL;  // Only a signal keeps the shell from reporting.
  const std::string reported = report.text();
  std::from_chars(reported.data(), reported.data() + reported.size(), status);
  return {status, out.text(), err.text()};
}

void make_children_stoppable() { children.have_groups = true; }

ChildrenStopped::ChildrenStopped() { ++children.stops; }
ChildrenStopped::~ChildrenStopped() { --children.stops; }

void become(const fs::path& program, const Words& words) {
  std::optional<LocalBinary> binary(std::in_place, program);
  if (binary->is_copy()) {
    const Descriptor copy(::open(binary->path().c_str(), O_RDONLY | O_CLOEXEC));
    binary.reset();  // Nothing could remove it later.
    ::fexecve(copy.number(), c_strings(words).data(), environ);
  }
  ::execv(program.c_str(), c_strings(words).data());
  fail_to_run(program.string(), errno);
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  std::istringstream folders(environment_variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path path = fs::path(folder) / name; is_executable(path)) {
      return fs::absolute(path);
    }
  }
  return std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Words split_words(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c))) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes = c == '\\' && at + 1 < text.size() &&
                         (quote == 0 || (quote == '"' && std::strchr("\"\\$`", text[at + 1])));
    if (escapes) {
      words.back() += text[++at];
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool is_plain_word(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) || std::strchr("+,-./:=@_%", c);
  });
}

std::string join_words(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (is_plain_word(word)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char c : word) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    text += '\'';
  }
  return text;
}

}  // namespace pk2cpp::runtime
