#include "runtime/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "runtime/process.hpp"

namespace pk2cpp::runtime {
namespace {

void show(std::string line) {
  // A line that wraps cannot be erased.
  winsize size = {};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  if (size.ws_col > 0 && line.size() >= size.ws_col) line.resize(size.ws_col - 1);
  std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
}

}  // namespace

Progress::Progress(const std::string& activity) {
  if (!::isatty(STDERR_FILENO) || environment_variable("TERM") == "dumb") return;
  ticker_ = std::thread([activity, finished = finished_.get_future()] {
    int seconds = 0;
    while (finished.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
      show(fmt::format("pk2cpp: [{} s] {}", ++seconds, activity));
    }
    if (seconds > 0) show("");
  });
}

Progress::~Progress() {
  if (!ticker_.joinable()) return;
  finished_.set_value();
  ticker_.join();
}

}  // namespace pk2cpp::runtime
