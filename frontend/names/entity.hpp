// A thing that exists only during translation and defines its own behaviour.
#pragma once

#include <optional>
#include <string>

#include "frontend/names/value.hpp"
#include "ir/module.hpp"

namespace pk2cpp::frontend {

class Context;

/// An object of a running interpreter, a declaration in a C++ header, or a dialect's own notion.
/// Where an operation gives nothing, lowering refuses it or does what it would for any value.
class Entity {
 public:
  virtual ~Entity() = default;

  /// For messages: "the C++ namespace 'physics'".
  virtual std::string description() const = 0;

  /// The same in every round, and different for entities that behave differently.
  virtual std::string key() const = 0;

  virtual std::optional<Value> attribute(Context& /*cx*/, const std::string& /*name*/,
                                         Span /*span*/) const {
    return std::nullopt;
  }
  virtual std::optional<Value> call(Context& /*cx*/, const Arguments& /*arguments*/) const {
    return std::nullopt;
  }

  virtual std::optional<Value> subscript(Context& /*cx*/, const Values& /*indices*/,
                                         Span /*span*/) const {
    return std::nullopt;
  }
  /// Says whether it has taken the value.
  virtual bool assign_attribute(Context& /*cx*/, const std::string& /*name*/,
                                const Value& /*value*/, Span /*span*/) const {
    return false;
  }

  /// The names of the fields of a named tuple, or of an array's records, in order.
  virtual std::vector<std::string> field_names() const { return {}; }
  /// How many axes it has, if it is an array of records.
  virtual std::optional<std::size_t> record_rank() const { return std::nullopt; }
  virtual bool has_method(const std::string& /*name*/) const { return false; }
  /// Whether the object itself holds it, rather than its class.
  virtual bool has_own_attribute(const std::string& /*name*/) const { return false; }
  virtual std::optional<ir::Module::Exception> as_exception() const { return std::nullopt; }
  /// What it means as an annotation.
  virtual std::optional<Type> as_type(Context& /*cx*/) const { return std::nullopt; }

  /// What reading a name that is bound to it gives here, if that is not the entity itself.
  virtual std::optional<Value> read(Context& /*cx*/, Span /*span*/) const { return std::nullopt; }

  /// Whether it is a member of an enumeration. Two are the same member if their keys are equal.
  virtual bool is_enumerator() const { return false; }

  /// Of such a member: all of its enumeration's, in order.
  virtual Values enumerators(Context& /*cx*/, Span /*span*/) const { return {}; }

  /// Its class, if it is an object that its declared fields describe.
  virtual const Class* declared_class(Span /*span*/) const { return nullptr; }

  // Of an object whose methods are being lowered.

  virtual std::optional<Value> as_super(Context& /*cx*/, Span /*span*/) const {
    return std::nullopt;
  }

  /// The bound method `name`, if it has one and that has the decorator.
  virtual std::optional<Value> decorated_method(const std::string& /*name*/,
                                                std::string_view /*decorator*/,
                                                Span /*span*/) const {
    return std::nullopt;
  }

  /// The field that holds a random pool, if exactly one does.
  virtual std::optional<Value> random_pool(Span /*span*/) const { return std::nullopt; }
};

template <class Subclass, class... Args>
Value make_entity(Span span, Args&&... args) {
  return {std::shared_ptr<const Entity>(std::make_shared<Subclass>(std::forward<Args>(args)...)),
          span};
}

}  // namespace pk2cpp::frontend
