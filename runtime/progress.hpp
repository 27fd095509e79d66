// Signs of life during a long step.
#pragma once

#include <future>
#include <string>
#include <thread>

namespace pk2cpp::runtime {

/// While this lives, a terminal on standard error shows the activity and the seconds spent. A quick
/// step shows nothing, and the line is erased at the end.
class Progress {
 public:
  explicit Progress(const std::string& activity);
  ~Progress();

 private:
  std::promise<void> finished_;
  std::thread ticker_;
};

}  // namespace pk2cpp::runtime
