// The header stands alone, and links with another unit that includes it.
#include "kernels.hpp"

std::int64_t halve_elsewhere(int number) {
  return static_cast<std::int64_t>(kernels::halve(1, number));
}
