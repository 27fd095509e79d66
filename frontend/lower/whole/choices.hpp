// A value that depends on the path taken, and may hold arrays.
#pragma once

#include "frontend/lower/whole/array.hpp"

namespace pk2cpp::frontend::whole {

class Choice {
 public:
  /// `place` tells it from the scope's other choices.
  Choice(Context& cx, std::string name, Span place);

  /// Gives it its value on the present path. False if no variables can hold both that and `first`.
  bool assign(const Value& value);
  const std::optional<Value>& first() const { return first_; }

  /// Once the paths have met.
  Value read();

 private:
  void assign(const std::string& name, const Value& value);
  Value read(const std::string& name, const Value& model);

  Context& cx_;
  std::string name_;
  Locals& locals_;
  Scope& scope_;
  std::optional<Value> first_;
};

}  // namespace pk2cpp::frontend::whole
