// What is known of the calls of each launcher: from the host code, or from an interpreter.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/strides.hpp"

namespace pk2cpp::ir {

/// The first index of a launch along one axis, and the end. Teams are numbered from a constant 0.
std::pair<Expr, Expr> bounds_of_policy(const Expr& policy, std::size_t axis);

struct LaunchSite {
  Space space = Space::Default;

  /// Those that are known of the policy's bounds, the integer parameters and the views' extents.
  std::vector<std::pair<Expr, Integer>> inputs = {};
  std::optional<Integer> team_size = {};

  /// Of an expression of the launcher's inputs.
  std::optional<Integer> value_of(const Expr& expr) const;
};

/// Sums of a few such numbers still fit 32 bits.
inline constexpr Integer largest_moderate = 1 << 28;

/// What an interpreter sees of the one call that a module is made for.
struct KnownCall {
  LaunchSite site;
  Layouts layouts;
  bool is_empty = false;        // It has no iteration, so its sizes say nothing of later calls.
  bool disjoint = true;         // No view that is written overlaps another, or itself.
  bool stores_overlap = false;  // One that is written overlaps itself, or another such.

  // The interpreter checks each of these again at later calls.

  /// Whether the kernel may take these inputs, which decide the length of one loop, for constants.
  std::function<bool(const std::vector<Expr>&)> settle = nullptr;
  std::function<void(const Expr&)> assume_not_negative = nullptr;
  /// Whether this is an input no larger than `largest_moderate`, and no negative start.
  std::function<bool(const Expr&)> is_moderate = nullptr;

  bool is_on_host() const { return site.space < Space::Cuda; }
};

/// The call, unless it says nothing of this function's arguments.
inline const KnownCall* known_to(const Function& function, const KnownCall* known) {
  return function.is_called ? nullptr : known;
}

/// None for a launcher whose callers are unknown.
using LaunchSites = std::unordered_map<FunctionId, std::vector<LaunchSite>>;
LaunchSites find_launch_sites(const Module& module, const KnownCall* known);

/// The value of an int64 or a boolean, where `known` gives all that is no arithmetic or comparison.
std::optional<Integer> evaluate(const Expr& expr, const KnownValue& known);

}  // namespace pk2cpp::ir
