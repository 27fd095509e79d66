// A failure that the user can act on: a missing tool, a full disk.
#pragma once

#include <stdexcept>

namespace pk2cpp::runtime {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pk2cpp::runtime
