// Facts that can be read off the syntax, before any type is known.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "frontend/syntax/tree.hpp"

namespace pk2cpp::frontend {

using NameSet = std::unordered_set<std::string>;

/// The names of one function or module, by Python's scoping rules.
struct Locals {
  std::unordered_map<std::string, int>
      bindings;  // How many statements bind each, parameters aside.
  NameSet parameters;
  NameSet globals;
  NameSet nonlocals;
  NameSet only_updated;   // Each statement that binds one reads it first.
  NameSet only_added_up;  // Each read is the whole of a sum or a mean, as in `x.sum()`.
  bool returns_value = false;

  bool contains(const std::string& name) const {
    return bindings.contains(name) || parameters.contains(name);
  }
};

Locals survey_locals(const syntax::Block& body);
Locals survey_locals(const syntax::Function& function);

/// Calls `visit` for each name that `stmt` itself binds, leaving out its blocks.
void for_each_bound_name(const syntax::Stmt& stmt,
                         const std::function<void(const std::string&)>& visit);
void for_each_target_name(const syntax::Expr& target,
                          const std::function<void(const std::string&)>& visit);

/// What any code in the program might do. Going by name alone, it errs on the safe side.
struct Habits {
  NameSet rebound_from_afar;  // By `global`, `nonlocal` or `:=`.
  NameSet mutated_fields;     // Assigned other than on `self` in an `__init__`.
  NameSet escaping_names;     // Used other than by reading an item, taking a length or iterating.
  NameSet filled_names;       // Stored into, or given to a call that a module makes for its effect.
  bool grows_lists = false;
  bool reinitialises = false;

  void survey(const syntax::Block& module);
};

}  // namespace pk2cpp::frontend
