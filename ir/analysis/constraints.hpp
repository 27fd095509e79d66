// Systems of linear constraints over the integers.
#pragma once

#include <map>
#include <vector>

#include "ir/ir.hpp"

namespace pk2cpp::ir {

/// A constant plus multiples of unknowns.
struct Affine {
  Integer constant = 0;
  std::map<int, Integer> terms = {};  // No coefficient is 0.

  Affine operator+(const Affine& other) const;
  Affine operator-(const Affine& other) const { return *this + other * -1; }
  Affine operator*(Integer factor) const;

  /// Whether one more product of two such numbers is sure to fit an Integer.
  bool is_modest() const;
};

class Constraints {
 public:
  Affine unknown() { return {0, {{unknowns_++, 1}}}; }

  void at_most(const Affine& a, const Affine& b) { non_negative_.push_back(b - a); }
  void less(const Affine& a, const Affine& b) { at_most(a + Affine{1}, b); }
  void equal(const Affine& a, const Affine& b) { zero_.push_back(a - b); }

  /// False only if no integers satisfy them all.
  bool may_hold() const;

 private:
  int unknowns_ = 0;
  std::vector<Affine> non_negative_;
  std::vector<Affine> zero_;
};

}  // namespace pk2cpp::ir
