// Constant bounds on the integers of a function, which hold wherever they are evaluated.
#pragma once

#include <map>
#include <set>

#include "ir/analysis/launches.hpp"

namespace pk2cpp::ir {

struct Interval {
  Integer low;
  Integer high;

  static Interval of(Scalar scalar);
  bool lies_in(const Interval& other) const { return low >= other.low && high <= other.high; }
};

Interval hull(const Interval& a, const Interval& b);

class Intervals {
 public:
  /// The moderate inputs of a known call become its premises.
  Intervals(const Module& module, const KnownCall* known);

  /// Of an integer or a boolean in any function that runs in a kernel or launches one.
  Interval of(const Expr& expr) const;
  Interval of(SymbolId variable) const;

 private:
  void study(FunctionId function);
  void note(const Stmt& stmt, FunctionId function);
  void note_indices(const Parallel& parallel);
  void lose(SymbolId variable);
  template <class Key>
  void include(std::map<Key, Interval>& table, Key key, const Type& type, Interval values);

  Interval of_input(const Expr& input) const;
  std::optional<Interval> of_builtin(const Expr& expr) const;

  const Module& module_;
  const KnownCall* known_;
  std::map<SymbolId, Interval> variables_;
  std::map<FunctionId, Interval> results_;
  std::set<FunctionId> studied_;
  int round_ = 0;
  bool has_grown_ = false;
};

}  // namespace pk2cpp::ir
