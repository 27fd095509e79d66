// How C++ callers see one variant of an export: its names, parameters, checks and documentation.
#pragma once

#include <string>
#include <vector>

#include "codegen/names.hpp"
#include "codegen/outline.hpp"
#include "codegen/writer.hpp"

namespace pk2cpp::codegen {

/// A constant of C++ that must be true, and what to say if it is not.
struct Requirement {
  std::string test;
  std::string message;
};

class Interface {
 public:
  Interface(const ir::Module& module, const Outline& outline, const Export& owner,
            const Variant& variant);

  std::vector<std::string> names;     // Of the arguments.
  std::vector<std::string> generics;  // For each, its template parameter or nothing.

  // Of what the launchers add.
  std::string policy;
  std::string policy_type;
  std::string result;
  std::string result_type;
  std::string member_type;
  std::string misfit;
  std::string range;
  std::string body;
  std::string walk;
  std::string guard;

  /// The names of the arguments that a caller gives. The columns of records come after them.
  std::vector<std::string> given() const;
  void write_columns(Writer& out) const;

  /// The template parameters, leaving out those of numbers unless asked.
  std::vector<std::string> generic_names(bool of_numbers = true) const;
  std::vector<std::string> parameters() const;
  std::string stored_type(std::size_t argument) const;

  /// When a call gets this variant. Empty if there is no other.
  std::string condition() const;

  std::vector<Requirement> of_arguments() const;
  Requirement of_policy(const Kernel& kernel) const;
  std::vector<Requirement> of_spaces(const Kernel& kernel) const;
  Requirement of_result(const Kernel& kernel) const;

  /// Asserts only the first that fails, so that a mistake gives one message.
  void write_checks(const std::string& subject, const std::vector<Requirement>& requirements,
                    Writer& out) const;

  /// A table of the policy, if there is a kernel, and of the arguments, if asked.
  void write_table(const Kernel* kernel, bool with_arguments, Writer& out) const;

 private:
  bool decides(std::size_t argument) const;
  std::string type_test(const Argument& argument, const std::string& generic) const;
  std::string description(const Argument& argument) const;
  std::vector<std::string> choice_of(const Variant& variant) const;
  std::string space_type() const;
  std::string column_type(std::size_t argument) const;

  const ir::Module& module_;
  const Outline& outline_;
  const Export& owner_;
  const Variant& variant_;
};

}  // namespace pk2cpp::codegen
