// Classes, and the records that their objects become.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "frontend/names/record_type.hpp"
#include "frontend/names/value.hpp"
#include "frontend/types/inference.hpp"

namespace pk2cpp::frontend {

class Context;

struct Class {
  const syntax::Stmt* definition;
  Scope* scope = nullptr;
  const Class* base = nullptr;
  std::map<std::string, Value> members = {};

  /// From the statements `self.name: annotation = ...` in its constructor and its bases'.
  struct FieldAnnotation {
    const syntax::Expr* annotation;
    Scope* scope;
  };
  std::map<std::string, FieldAnnotation> annotated_fields = {};

  /// Python writes the constructor of all but a plain class, from the fields that it declares.
  enum class Form {
    Plain,
    Dataclass,
    Record,  // A copy of one record of a structured array.
    // The fields of the rest cannot be assigned to.
    FrozenDataclass,
    NamedTuple,
    RecordArray,  // A structured array of a program, which holds an array for each field.
    Enumeration,  // A member that is chosen at run time, which holds its position.
  };
  struct DeclaredField {
    std::string name;
    std::function<Value(Context&, Span)> fallback = nullptr;
    const syntax::Expr* annotation = nullptr;
  };
  Form form = Form::Plain;
  std::vector<DeclaredField> declared = {};

  std::shared_ptr<const RecordType> dtype = nullptr;  // Of records, if a file spells it.
  std::size_t rank = 0;                               // Of a RecordArray.
  Values enumerators = {};

  bool is_of_records() const { return form == Form::Record || form == Form::RecordArray; }
};

/// What the objects of a struct or an enumeration do, if another language defines it.
class ForeignTypes {
 public:
  virtual ~ForeignTypes() = default;

  /// Whether it acts as an integer, like a member of an IntEnum.
  virtual bool is_enumeration(Context& cx, const Type& type) const = 0;
  virtual Expr integer_in(Context& cx, const Expr& enumerator) const = 0;

  /// Whether any code changes an object of this type.
  virtual bool is_changed(Context& cx, const Type& type) const = 0;

  virtual Value attribute(Context& cx, const Expr& object, const std::string& name,
                          Span span) const = 0;
  virtual void assign_attribute(Context& cx, const Expr& object, const std::string& name,
                                const Value& value, Span span) const = 0;
};

/// The record that a class becomes, on the host or in kernels, for one kind of construction.
struct Instance {
  struct Field {
    std::string name;
    Inference inference;
    std::optional<Literal> initial = std::nullopt;  // Where C++ gives it no value.
  };
  const Class* type;
  bool is_on_host = false;
  std::deque<Field> fields = {};
  std::unordered_map<std::string, std::size_t> positions = {};
  std::map<std::string, Value> settings = {};  // Attributes known during translation: a dtype.
  const ForeignTypes* foreign = nullptr;       // Null for a class of Python.

  /// The position of the field `name`, which is added if it is new.
  std::size_t add_field(const std::string& name) {
    const auto [position, added] = positions.try_emplace(name, fields.size());
    if (added) fields.push_back({name, {}});
    return position->second;
  }
};

/// The member of the class or of one of its bases.
std::optional<Value> find_member(const Class* type, const std::string& name);

}  // namespace pk2cpp::frontend
