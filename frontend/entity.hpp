// A thing that exists only during translation and defines its own behaviour.
#pragma once

#include <optional>
#include <string>

#include "frontend/value.hpp"

namespace pk2cpp::frontend {

class Context;
struct Arguments;

/// An object of a running interpreter, a declaration in a C++ header, or a dialect's own notion.
/// Whatever a subclass does not override is refused.
class Entity {
 public:
  virtual ~Entity() = default;

  /// For messages: "the C++ namespace 'physics'".
  virtual std::string description() const = 0;

  /// The same in every pass, and different for entities that behave differently.
  virtual std::string key() const = 0;

  virtual Value attribute(Context& cx, const std::string& name, Span span) const;
  virtual Value call(Context& cx, const Arguments& arguments) const;

  /// What it means as an annotation.
  virtual std::optional<Type> as_type(Context& /*cx*/) const { return std::nullopt; }

  /// What reading a name that is bound to it gives here, if that is not the entity itself.
  virtual std::optional<Value> read(Context& /*cx*/, Span /*span*/) const { return std::nullopt; }
};

}  // namespace pk2cpp::frontend
