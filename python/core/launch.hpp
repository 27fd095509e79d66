// One launch: finding the kernel that fits it, and running that.
#pragma once

#include "python/core/kernel.hpp"
#include "python/core/results.hpp"

namespace pk2cpp::python {

class Launch {
 public:
  /// `given` is the workunit, then a value for each keyword. It borrows all its arguments.
  Launch(Pattern pattern, nb::handle label, nb::handle policy, Target& target,
         std::span<PyObject* const> given, std::span<PyObject* const> keywords);

  const Purpose& purpose() const { return purpose_; }
  GivenPolicy policy() const;

  /// The loaded kernel that fits, or null.
  std::shared_ptr<Kernel> find();

  /// If a changed value, not a type, keeps the latest kernel from fitting: the position of what was
  /// given, then the attributes and keys that lead from there to that value. Otherwise empty.
  nb::list path_to_change();

  nb::object run(const std::shared_ptr<Kernel>& kernel);

 private:
  void read_policy(nb::handle policy);
  void refuse_overlap_with_copy(const Kernel& kernel, const Datum& copy, const ir::Symbol& of_copy);
  void raise_kernels_own(const HostedTranslation& translation, const std::string& failure) const;
  bool meets_premises(const Kernel& kernel, const Family* family);
  bool fits(const std::shared_ptr<Kernel>& kernel, Family* family);
  std::vector<ResultReader::Argument> array_arguments(const Kernel& kernel);

  Target& target_;
  std::span<PyObject* const> given_;
  std::span<PyObject* const> keywords_;
  Purpose purpose_;
  pk2cpp_call call_ = {};
  std::shared_ptr<Kernel> found_;
  std::optional<Findings> findings_;
};

/// Says where the policies that name `space` run. None stands for a plain count.
void remember_target(nb::handle space, nb::handle target);
void forget_targets();

/// pk.parallel_for and its kin, in the form of METH_FASTCALL | METH_KEYWORDS.
PyObject* dispatch(Pattern pattern, PyObject* const* arguments, Py_ssize_t count, PyObject* names);

/// In the same form, repeats a call of an array function, or gives NotImplemented. It takes the
/// names of the positional parameters, the function, and then its arguments.
PyObject* call_function(PyObject* const* arguments, Py_ssize_t count, PyObject* names);

/// Makes the exception that is being handled Python's current one.
void restore_error();

}  // namespace pk2cpp::python
