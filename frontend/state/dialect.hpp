// How a dialect plugs into the core, which names none of them.
#pragma once

#include "frontend/names/catalogue.hpp"

namespace pk2cpp::frontend {

/// Most of what a dialect offers goes into the catalogue. The other functions let it give a meaning
/// to what the core would refuse or take as plain Python; each does nothing unless overridden.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual void add_names(Catalogue& catalogue) const = 0;

  // ---- Names ----

  /// What a name stands for, in preference to the module's own.
  virtual std::optional<Value> overriding_name(Context& /*cx*/, const std::string& /*name*/,
                                               Span /*span*/) const {
    return std::nullopt;
  }

  /// The same, given what the module has bound it to.
  virtual std::optional<Value> replaced_global(Context& /*cx*/, const std::string& /*name*/,
                                               const Value& /*global*/) const {
    return std::nullopt;
  }

  /// What a name stands for that is neither defined nor a builtin.
  virtual std::optional<Value> unimported_name(Context& /*cx*/, const std::string& /*name*/,
                                               Span /*span*/) const {
    return std::nullopt;
  }

  /// An attribute that is not simply the entry one step along the path.
  virtual std::optional<Value> attribute(Context& /*cx*/, const Named& /*owner*/,
                                         const std::string& /*name*/, Span /*span*/) const {
    return std::nullopt;
  }

  /// What one of its objects in a running interpreter stands for, if not just that name.
  virtual std::optional<Value> live_value(Context& /*cx*/, const Named& /*object*/,
                                          Span /*span*/) const {
    return std::nullopt;
  }

  // ---- Annotations ----

  /// `items` are the types in its brackets. The type None accepts anything.
  virtual std::optional<Type> annotation_type(const Named& /*annotation*/,
                                              const std::vector<Type>& /*items*/) const {
    return std::nullopt;
  }

  /// Whether a view with this annotation decides the precision of its function.
  virtual bool sets_precision(const syntax::Expr& /*annotation*/) const { return false; }

  // ---- Functions and objects ----

  /// The result of a call by host code, if the function is not an ordinary one.
  virtual std::optional<Value> call_from_host(Context& /*cx*/, const Closure& /*function*/,
                                              const Arguments& /*arguments*/) const {
    return std::nullopt;
  }

  /// May refuse to pass a value to this parameter of a function whose annotations convert.
  virtual void check_parameter(Context& /*cx*/, const syntax::Parameter& /*parameter*/,
                               Scope* /*scope*/) const {}

  /// May report faults in a function that is complete.
  virtual void check_function(Context& /*cx*/, const ir::Function& /*function*/) const {}

  /// What reaches a field when `value` is assigned to it.
  virtual std::optional<Value> stored_in_field(Context& /*cx*/, const Value& /*value*/) const {
    return std::nullopt;
  }

  /// Whether kernels update the elements of this field atomically.
  virtual bool is_atomic_field(Context& /*cx*/, const Class& /*type*/,
                               const std::string& /*field*/) const {
    return false;
  }

  // ---- Whole files ----

  virtual void begin_round(Context& /*cx*/) const {}

  /// Lowers the functions of its own that a library of the module offers.
  virtual void add_to_library(Context& /*cx*/, const syntax::Block& /*module*/) const {}
};

/// The dialects that a translation accepts, and all that they offer.
class Language {
 public:
  explicit Language(std::vector<const Dialect*> dialects) : dialects_(std::move(dialects)) {
    for (const Dialect* dialect : dialects_) dialect->add_names(catalogue_);
  }

  const Catalogue& catalogue() const { return catalogue_; }

  /// The first answer that is true or has a value, if any.
  template <class Answer, class... Parameters, class... Args>
  Answer ask(Answer (Dialect::*question)(Parameters...) const, Args&&... arguments) const {
    for (const Dialect* dialect : dialects_) {
      if (Answer answer = (dialect->*question)(arguments...)) return answer;
    }
    return {};
  }

  template <class... Parameters, class... Args>
  void tell(void (Dialect::*event)(Parameters...) const, Args&&... arguments) const {
    for (const Dialect* dialect : dialects_) (dialect->*event)(arguments...);
  }

 private:
  std::vector<const Dialect*> dialects_;
  Catalogue catalogue_;
};

}  // namespace pk2cpp::frontend
